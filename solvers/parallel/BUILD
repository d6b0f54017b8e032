load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:solvers_and_below"])

# All that a plugin needs.
doppio_library(
    name = "transport",
    hdrs = ["transport.hpp"],
)

doppio_library(
    name = "parallel",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"], exclude = ["transport.hpp"]),
    deps = [
        ":transport",
        "//base",
        "//bazel:glog",
        "//framework:batch_share",
        "//framework:net",
        "//kernels",
        "//kernels/cuda:gpu",
        "//solvers:trainable",
    ],
)
