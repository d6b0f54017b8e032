load("//bazel:rules.bzl", "doppio_layers")

# The forks that recognise faces. Their Normalize shares its name, and so its class, with SSD's.
doppio_layers(
    name = "face",
    deps = [
        "//graph/ops/centers",
        "//graph/ops/indexing",
        "//graph/ops/losses",
        "//graph/ops/scattering",
        "//layers/linear",
        "//layers/loss",
    ],
)
