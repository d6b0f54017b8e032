load("//bazel:rules.bzl", "doppio_layers")

# SSD's fork.
doppio_layers(
    name = "ssd",
    deps = [
        "//data/annotated",
        "//graph/ops/detection",
        "//graph/ops/vision",
        "//kernels/detection",
        "//layers/data",
        "//layers/detection",
        "//layers/loss",
    ],
)
