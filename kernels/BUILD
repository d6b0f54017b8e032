load("//bazel:rules.bzl", "doppio_library", "link_only")

# What the back ends implement.
doppio_library(
    name = "declarations",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    textual_hdrs = glob(["*.inc"]),
    visibility = [":__subpackages__"],
    deps = ["//base"],
)

# So that tuning a kernel does not compile all that calls it.
link_only(
    name = "tuned",
    libraries = ["//kernels/cpu"],
)

# The declarations, with every back end of this build behind them.
doppio_library(
    name = "kernels",
    visibility = ["//bazel:kernels_and_below"],
    deps = [
        ":declarations",
        ":tuned",
        "//kernels/cuda",
        "//kernels/reference",
    ],
)

# "Add a layer" quotes these.
exports_files([
    "elementwise.hpp",
    "functors.inc",
])
