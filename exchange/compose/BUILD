load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "compose",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    visibility = ["//bazel:exchange_and_below"],
    deps = [
        "//exchange",
        "//framework:layer",
    ],
)
