load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:compat_and_below"])

exports_files(["headers.txt"])

# The whole library. What it depends on is installed, headers too.
doppio_library(
    name = "caffe",
    deps = [
        "//framework:finite_differences",
        "//framework:net",
        "//io:idx",
        "//layers",
        "//solvers",
    ],
)

cc_binary(
    name = "libcaffe.so",
    linkopts = [
        "-Wl,-soname,libcaffe.so",
        "-Wl,--no-undefined",
    ],
    linkshared = True,
    deps = [":caffe"],
)

# For users' own tests of their layers.
doppio_library(
    name = "testing",
    hdrs = glob(["testing/*.hpp"]),
    deps = [
        ":caffe",
        "//bazel:gtest",
    ],
)

doppio_library(
    name = "test_main",
    srcs = ["testing/main.cpp"],
)
