load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "detection",
    file_deps = [
        "//data/annotated",
        "//layers/data",
    ],
    file_layers = ["detection_data_layer.*"],
    deps = [
        "//graph/ops/detection",
        "//kernels/detection",
        "//layers/loss",
    ],
)
