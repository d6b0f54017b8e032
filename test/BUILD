load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//test:__subpackages__"])

doppio_library(
    name = "main",
    srcs = ["main.cpp"],
    hdrs = ["matchers.hpp"],
    deps = [
        "//base",
        "//bazel:glog",
        "//bazel:gtest",
    ],
)

filegroup(
    name = "reference",
    srcs = glob(["reference/**"]),
)
