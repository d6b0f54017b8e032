load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "passes",
    srcs = glob(["**/*.cpp"]),
    hdrs = glob(["**/*.hpp"]),
    copts = [
        "-O2",  # A detector compiles a program for each size of image.
        "-Wno-stringop-overread",  # GCC 12 misreads Boost's small_vector.
    ],
    visibility = ["//bazel:graph_and_below"],
    deps = [
        "//graph/ops",
        "//graph/ops/losses",
        "//graph/ops/sequence",
        "//graph/ops/vision",
    ],
)

# "Add a layer" quotes this.
exports_files(["fuse.cpp"])
