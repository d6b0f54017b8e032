load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "normalization",
    deps = [
        "//graph/ops/sequence",
        "//graph/ops/vision",
    ],
)
