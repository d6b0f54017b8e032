load("//bazel:rules.bzl", "doppio_binary", "doppio_library")

# The compiled-in descriptors have no comments. These do.
genrule(
    name = "schema",
    srcs = ["//proto:caffe.proto"],
    outs = ["schema.pb"],
    cmd = "protoc --include_source_info --descriptor_set_out=$@ $<",
)

doppio_library(
    name = "generator",
    srcs = glob(
        ["*.cpp"],
        exclude = ["main.cpp"],
    ),
    hdrs = glob(["*.hpp"]),
    data = [
        "schema.pb",
        "//layers:headers",
    ],
    visibility = ["//test/docs:__pkg__"],
    deps = [
        "//io:files",
        "//layers",
    ],
)

# Run by ./dev docs.
doppio_binary(
    name = "write_reference",
    srcs = ["main.cpp"],
    deps = [
        ":generator",
        "//io:files",
    ],
)
