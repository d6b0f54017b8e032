load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "detection",
    deps = [
        "//graph/ops/detection",
        "//kernels/detection",
        "//layers/data",
        "//layers/data/pipeline/annotated",
        "//layers/loss",
    ],
)
