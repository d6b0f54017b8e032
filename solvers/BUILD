load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "solvers",
    # solver.cpp instantiates Solver, so it comes after the other files that define members.
    srcs = glob(["*.cpp", "checks/*.cpp"], exclude = ["solver.cpp"]) + ["solver.cpp"],
    hdrs = glob(["*.hpp", "checks/*.hpp"]),
    visibility = ["//bazel:solvers_and_below"],
    deps = [
        "//base",
        "//bazel:glog",
        "//bazel:zlib",
        "//framework:net",
        "//framework/definition",
        "//io:files",
        "//io:forks",
        "//io:hdf5",
        "//io:prototxt",
        "//io:upgrade",
        "//io:weights",
        "//kernels",
        "//layers/data",
        "//proto",
        "//solvers/parallel",
    ],
)
