load("//bazel:rules.bzl", "doppio_test")

filegroup(
    name = "samples",
    srcs = glob(["samples/**"]),
    visibility = ["//test:__subpackages__"],
)

doppio_test(
    name = "models_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = [":samples"],
    deps = [
        "//builder",
        "//exchange/export",
        "//io/arrays",
        "//io/text:json",
        "//io/weights:safetensors",
        "//models:pretrained",
        "//test:nets",
        "//test/io:scratch",
    ],
)
