load("//bazel:rules.bzl", "doppio_library")

FAMILIES = [
    "//layers/activation",
    "//layers/data",
    "//layers/detection",
    "//layers/linear",
    "//layers/loss",
    "//layers/normalization",
    "//layers/recurrent",
    "//layers/shape",
    "//layers/vision",
]

# Every built-in layer.
doppio_library(
    name = "layers",
    visibility = ["//bazel:layers_and_below"],
    deps = FAMILIES,
)

# The reference quotes their comments.
filegroup(
    name = "headers",
    srcs = [family + ":headers" for family in FAMILIES],
    visibility = ["//docs/generator:__pkg__"],
)
