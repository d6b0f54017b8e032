load("//bazel:rules.bzl", "doppio_library")

# What the back ends implement.
doppio_library(
    name = "declarations",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    textual_hdrs = glob(["*.inc"]),
    visibility = [":__subpackages__"],
    deps = ["//base"],
)

# The declarations, with every back end of this build behind them.
doppio_library(
    name = "kernels",
    visibility = ["//bazel:kernels_and_below"],
    deps = [
        ":declarations",
        "//kernels/cpu",
        "//kernels/cuda",
        "//kernels/reference",
    ],
)

# "Add a layer" quotes these.
exports_files([
    "elementwise.hpp",
    "functors.inc",
])
