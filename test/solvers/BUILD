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
    deps = [
        "//io:arrays",
        "//io:images",
        "//solvers",
        "//test:nets",
        "//test/io:scratch",
    ],
)

exports_files(["run_in_opencv.py"])
