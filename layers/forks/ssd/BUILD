load("//bazel:rules.bzl", "doppio_layers")

# SSD's fork.
doppio_layers(
    name = "ssd",
    file_deps = [
        "//data/annotated",
        "//layers/data",
    ],
    file_layers = [
        "annotated_data_layer.*",
        "detection_evaluate_layer.*",
    ],
    deps = [
        "//graph/ops/detection",
        "//graph/ops/vision",
        "//kernels/detection",
        "//layers/detection",
        "//layers/loss",
    ],
)
