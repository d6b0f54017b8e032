load("//bazel:rules.bzl", "doppio_library", "doppio_test")

doppio_library(
    name = "scratch",
    hdrs = ["scratch.hpp"],
    visibility = ["//test:__subpackages__"],
    deps = ["//io:files"],
)

filegroup(
    name = "samples",
    srcs = glob(["samples/**"]),
    visibility = ["//test:__subpackages__"],
)

doppio_test(
    name = "io_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = [
        ":samples",
        "//test:reference",
    ],
    deps = [
        "//base",
        "//bazel:lmdb",
        "//io:files",
        "//io/arrays",
        "//io/arrays:hdf5",
        "//io/arrays:idx",
        "//io/databases",
        "//io/images",
        "//io/text",
        "//io/text:lists",
        "//io/text:prototxt",
        "//io/text:upgrade",
        "//io/weights",
        "//io/weights:safetensors",
    ],
)
