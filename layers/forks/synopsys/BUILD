load("//bazel:rules.bzl", "doppio_layers")

# Synopsys's fork, whose nets are mostly converted from TensorFlow.
doppio_layers(
    name = "synopsys",
    deps = [
        "//graph/ops/indexing",
        "//graph/ops/vision",
        "//layers/shape",
    ],
)
