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

filegroup(
    name = "released",
    srcs = glob(["released/**"]),
)

# Nets and blobs for tests.
doppio_library(
    name = "nets",
    srcs = ["nets.cpp"],
    hdrs = ["nets.hpp"],
    deps = [
        ":main",
        "//framework:net",
        "//io/text:prototxt",
        "//layers",
    ],
)
