load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "ctc",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    hot = True,
    visibility = ["//kernels:__subpackages__"],
    deps = ["//kernels/ctc:declarations"],
)
