load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "centers",
    srcs = ["centers.cpp"],
    hdrs = ["centers.hpp"],
    visibility = ["//bazel:graph_and_below"],
    deps = [
        "//graph/ops",
        "//graph/ops/indexing",
    ],
)
