load("//bazel:rules.bzl", "doppio_library")

TRAINABLE = glob([
    "freezing.*",
    "option_place.*",
    "statistics.*",
])

# Which weights train, and how. The C library needs this too, and has no solver.
doppio_library(
    name = "trainable",
    srcs = [file for file in TRAINABLE if file.endswith(".cpp")],
    hdrs = [file for file in TRAINABLE if file.endswith(".hpp")],
    visibility = ["//bazel:solvers_and_below"],
    deps = ["//framework:net"],
)

doppio_library(
    name = "solvers",
    # solver.cpp instantiates Solver, so it comes after the other files that define members.
    srcs = glob(["solver/*.cpp"]) + glob(["*.cpp", "checks/*.cpp", "snapshots/*.cpp", "testing/*.cpp"], exclude = TRAINABLE),
    hdrs = glob(["*.hpp", "checks/*.hpp", "snapshots/*.hpp", "testing/*.hpp"], exclude = TRAINABLE),
    visibility = ["//bazel:solvers_and_below"],
    deps = [
        ":trainable",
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
