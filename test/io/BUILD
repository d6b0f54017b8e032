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
        "//io:arrays",
        "//io:database",
        "//io:files",
        "//io:hdf5",
        "//io:idx",
        "//io:images",
        "//io:lists",
        "//io:prototxt",
        "//io:safetensors",
        "//io:text",
        "//io:upgrade",
        "//io:weights",
    ],
)
