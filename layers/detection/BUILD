load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "detection",
    deps = [
        "//data/annotated",
        "//graph/ops/detection",
        "//kernels/detection",
        "//layers/data",
        "//layers/loss",
    ],
)
