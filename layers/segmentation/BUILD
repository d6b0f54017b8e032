load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "segmentation",
    deps = [
        "//data/segmentation",
        "//framework:pooled_metric",
        "//graph/ops/indexing",
        "//graph/ops/sequence",
        "//layers/data",
        "//layers/loss",
    ],
)
