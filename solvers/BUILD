load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "solvers",
    srcs = glob(["*.cpp", "checks/*.cpp", "snapshots/*.cpp", "testing/*.cpp"]),
    hdrs = glob(["*.hpp", "checks/*.hpp", "snapshots/*.hpp", "testing/*.hpp"]),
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
