load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "layers_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = ["//test:reference"],
    deps = [
        "//framework:finite_differences",
        "//io:arrays",
        "//test:nets",
    ],
)
