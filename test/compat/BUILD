load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "compat_test",
    srcs = glob(["*.cpp"]),
    copts = ["-isystem/usr/include/opencv4"],
    data = ["//test/io:samples"],
    linkopts = ["-lopencv_core"],
    deps = [
        "//compat:testing",
        "//test:nets",
        "//test/io:scratch",
    ],
)
