load("//bazel:rules.bzl", "doppio_library")

# SSD's records, and what is done to their pictures and boxes.
doppio_library(
    name = "annotated",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    hot = True,
    visibility = ["//bazel:layers_and_below"],
    deps = [
        "//kernels/detection:box",
        "//layers/data/pipeline",
    ],
)
