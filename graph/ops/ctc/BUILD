load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "ctc",
    srcs = ["ctc.cpp"],
    hdrs = ["ctc.hpp"],
    visibility = ["//bazel:graph_and_below"],
    deps = [
        "//graph/ops",
        "//kernels/ctc",
    ],
)
