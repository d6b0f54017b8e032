load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "segmentation_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = glob(["samples/*"]),
    deps = [
        "//finetune/segmentation",
        "//solvers",
        "//test:nets",
        "//test/io:scratch",
    ],
)
