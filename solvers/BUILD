load("//bazel:rules.bzl", "doppio_library")

FREEZING = glob([
    "freezing.*",
    "option_place.*",
])

# The C library freezes layers too, and has no solver.
doppio_library(
    name = "freezing",
    srcs = [file for file in FREEZING if file.endswith(".cpp")],
    hdrs = [file for file in FREEZING if file.endswith(".hpp")],
    visibility = ["//bazel:solvers_and_below"],
    deps = ["//framework:net"],
)

doppio_library(
    name = "solvers",
    # solver.cpp instantiates Solver, so it comes after the other files that define members.
    srcs = glob(["solver/*.cpp"]) + glob(["*.cpp", "checks/*.cpp", "snapshots/*.cpp", "testing/*.cpp"], exclude = FREEZING),
    hdrs = glob(["*.hpp", "checks/*.hpp", "snapshots/*.hpp", "testing/*.hpp"], exclude = FREEZING),
    visibility = ["//bazel:solvers_and_below"],
    deps = [
        ":freezing",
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
