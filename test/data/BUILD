load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "data_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = [
        "//test:reference",
        "//tools:doppio",
    ],
    deps = [
        "//io/arrays",
        "//test:nets",
        "//test/io:scratch",
    ],
)
