load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "segmentation",
    file_deps = [
        "//data/segmentation",
        "//layers/data",
    ],
    file_layers = ["segmentation_data_layer.*"],
    deps = [
        "//framework:pooled_metric",
        "//graph/ops/indexing",
        "//graph/ops/sequence",
        "//layers/loss",
    ],
)
