load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "data",
    deps = [
        "//framework:batch_share",
        "//layers/data/pipeline",
    ],
)
