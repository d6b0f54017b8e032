load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "solvers",
    # solver.cpp instantiates Solver, so it comes after the other files that define members.
    srcs = glob(["solver/*.cpp"]) + glob(["*.cpp", "checks/*.cpp", "snapshots/*.cpp", "testing/*.cpp"]),
    hdrs = glob(["*.hpp", "checks/*.hpp", "snapshots/*.hpp", "testing/*.hpp"]),
    visibility = ["//bazel:solvers_and_below"],
    deps = [
        "//base",
        "//bazel:glog",
        "//bazel:zlib",
        "//framework:net",
        "//framework:pooled_metric",
        "//framework/definition",
        "//framework/int8:calibration",
        "//io:files",
        "//io/arrays:hdf5",
        "//io/text:forks",
        "//io/text:prototxt",
        "//io/text:upgrade",
        "//io/weights",
        "//kernels",
        "//layers/data",
        "//proto",
        "//solvers/parallel",
    ],
)
