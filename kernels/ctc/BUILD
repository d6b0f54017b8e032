load("//bazel:rules.bzl", "doppio_library")

# What the back ends implement.
doppio_library(
    name = "declarations",
    hdrs = ["ctc.hpp"],
    visibility = ["//kernels:__subpackages__"],
    deps = ["//kernels:declarations"],
)

# The kernels that only readers of text and speech need.
doppio_library(
    name = "ctc",
    visibility = ["//bazel:kernels_and_below"],
    deps = [
        ":declarations",
        "//kernels/reference/ctc",
    ],
)
