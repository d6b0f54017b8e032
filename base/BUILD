load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "base",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    copts = ["-fopenmp"],
    hot = True,
    visibility = ["//bazel:base_and_below"],
    deps = [
        "//bazel:fmt",
        "//bazel:openmp",
    ],
)
