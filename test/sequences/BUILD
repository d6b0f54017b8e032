load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "sequences_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    deps = ["//test:nets"],
)
