load("//bazel:rules.bzl", "doppio_library", "doppio_test")

# Turns rows into tests.
doppio_library(
    name = "cases",
    srcs = ["cases.cpp"],
    hdrs = ["cases.hpp"],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    visibility = ["//test/docs:__pkg__"],
    deps = [
        "//framework:finite_differences",
        "//test:nets",
    ],
)

# The rows alone, which also seed the fuzzer.
doppio_library(
    name = "rows",
    srcs = glob(["*_cases.cpp"]),
    hdrs = ["cases.hpp"],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    visibility = ["//test/fuzz:__pkg__"],
    deps = ["//base"],
)

doppio_test(
    name = "layers_test",
    srcs = glob(
        [
            "*.cpp",
            "*.hpp",
        ],
        exclude = ["*cases.*"],
    ),
    data = [
        "run_nets_in_opencv.py",
        "//test:reference",
        "//test/solvers:run_in_opencv.py",
    ],
    visibility = ["//test/cuda:__pkg__"],
    deps = [
        ":cases",
        ":rows",
        "//framework:finite_differences",
        "//io/arrays",
        "//test:nets",
        "//test/cuda:gpu_mode",
        "//test/io:scratch",
    ],
)

# "Add a layer" quotes this.
exports_files(["activation_cases.cpp"])
