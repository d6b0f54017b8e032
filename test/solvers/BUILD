load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "solvers_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = [
        "run_in_opencv.py",
        "//test:reference",
    ],
    visibility = ["//test/cuda:__pkg__"],
    deps = [
        "//io/arrays",
        "//io/databases",
        "//io/images",
        "//solvers",
        "//test:nets",
        "//test/cuda:gpu_mode",
        "//test/io:scratch",
    ],
)

exports_files(["run_in_opencv.py"])
