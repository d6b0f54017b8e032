load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:framework_and_below"])

NET = glob([
    "net.*",
    "net/*",
    "running/blob_roles.*",
    "running/explain.*",
    "running/runner.*",
])

CHECKER = glob(["finite_differences.*"])

# What a layer is written against.
doppio_library(
    name = "layer",
    srcs = glob(["*.cpp", "running/*.cpp"], exclude = NET + CHECKER),
    hdrs = glob(["*.hpp", "running/*.hpp"], exclude = NET + CHECKER + ["batch_share.hpp", "pooled_metric.hpp"]),
    copts = ["-O2"],  # A detector compiles a program for each size of image.
    deps = [
        "//base",
        "//bazel:glog",
        "//graph:program",
        "//io/text:forks",
        "//io/weights",
        "//kernels",
        "//proto",
    ],
)

doppio_library(
    name = "net",
    # net.cpp instantiates Net, so it comes after the other files that define members.
    srcs = glob(["net/*.cpp"]) + [
        "running/blob_roles.cpp",
        "running/explain.cpp",
        "running/runner.cpp",
        "net.cpp",
    ],
    hdrs = [file for file in NET if file.endswith(".hpp")],
    copts = ["-O2"],  # It visits every blob at each pass.
    deps = [
        ":layer",
        "//framework/definition",
        "//io/text:forks",
        "//io/text:prototxt",
        "//io/text:upgrade",
    ],
)

doppio_library(
    name = "finite_differences",
    srcs = ["finite_differences.cpp"],
    hdrs = ["finite_differences.hpp"],
    deps = [":layer"],
)

doppio_library(
    name = "batch_share",
    hdrs = ["batch_share.hpp"],
)

doppio_library(
    name = "pooled_metric",
    hdrs = ["pooled_metric.hpp"],
)
