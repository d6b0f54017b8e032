load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "data",
    deps = [
        "//data",
        "//framework:batch_share",
    ],
)
