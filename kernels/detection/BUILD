load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:kernels_and_below"])

doppio_library(
    name = "box",
    hdrs = ["box.hpp"],
)

# What the back ends implement.
doppio_library(
    name = "declarations",
    hdrs = glob(
        ["*.hpp"],
        exclude = ["box.hpp"],
    ),
    visibility = ["//kernels:__subpackages__"],
    deps = [
        ":box",
        "//kernels:declarations",
    ],
)

# The kernels that only detectors need.
doppio_library(
    name = "detection",
    deps = [
        ":declarations",
        "//kernels/reference/detection",
    ],
)
