load("//bazel:rules.bzl", "doppio_library")

# Every built-in layer.
doppio_library(
    name = "layers",
    visibility = ["//visibility:public"],
    deps = [
        "//layers/activation",
        "//layers/data",
        "//layers/linear",
        "//layers/loss",
        "//layers/normalization",
        "//layers/recurrent",
        "//layers/shape",
        "//layers/vision",
    ],
)
