load("//bazel:rules.bzl", "doppio_library")

# SSD's records, and what is done to their images and boxes.
doppio_library(
    name = "annotated",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    hot = True,
    visibility = ["//bazel:data_and_below"],
    deps = [
        "//data",
        "//io/text:instances",
        "//kernels/detection:box",
    ],
)
