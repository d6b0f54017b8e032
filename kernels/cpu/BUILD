load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "cpu",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    hot = True,
    join = False,  # Highway includes a source again for each instruction set.
    textual_hdrs = glob([
        "*.cpp",
        "*.inc",
    ]),
    visibility = ["//kernels:__pkg__"],
    deps = [
        "//bazel:dnnl",
        "//bazel:highway",
        "//kernels:declarations",
        "//kernels/reference",
    ],
    alwayslink = True,
)
