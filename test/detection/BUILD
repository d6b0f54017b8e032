load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "detection_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = glob(["samples/*"]),
    deps = [
        "//finetune",
        "//finetune/detection",
        "//finetune/detection:data_sets",
        "//solvers",
        "//test:nets",
        "//test/io:scratch",
    ],
)
