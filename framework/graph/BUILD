load("//bazel:rules.bzl", "doppio_library")

# From a definition to a plan, as functions on values. Nothing here touches a layer or a tensor.
doppio_library(
    name = "graph",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    visibility = ["//bazel:framework_and_below"],
    deps = [
        "//base",
        "//bazel:glog",
        "//bazel:yaml",
        "//io:prototxt",
        "//proto",
    ],
)
