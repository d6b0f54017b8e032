load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "examples_test",
    srcs = ["definitions_test.cpp"],
    data = ["//examples:definitions"],
    deps = [
        "//solvers",
        "//test:nets",
    ],
)
