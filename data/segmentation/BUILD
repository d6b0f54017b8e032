load("//bazel:rules.bzl", "doppio_library")

# Images with their masks.
doppio_library(
    name = "segmentation",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    hot = True,
    visibility = ["//bazel:data_and_below"],
    deps = ["//data"],
)
