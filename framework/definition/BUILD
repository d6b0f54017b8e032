load("//bazel:rules.bzl", "doppio_library")

# Upgrading, filtering and wiring a definition, as functions on values. Nothing here touches a layer
# or a tensor.
doppio_library(
    name = "definition",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    visibility = ["//bazel:framework_and_below"],
    deps = [
        "//base",
        "//bazel:glog",
        "//bazel:yaml",
        "//io/text:prototxt",
        "//proto",
    ],
)
