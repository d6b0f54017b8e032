load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:io_and_below"])

doppio_library(
    name = "safetensors",
    srcs = [
        "pytorch_names.cpp",
        "safetensors.cpp",
        "shards.cpp",
    ],
    hdrs = [
        "pytorch_names.hpp",
        "safetensors.hpp",
        "shards.hpp",
    ],
    deps = [
        "//base",
        "//io:files",
    ],
)

doppio_library(
    name = "weights",
    srcs = [
        "binary_proto.cpp",
        "blob_proto.cpp",
        "caffemodel.cpp",
        "caffemodel.hpp",
        "format.cpp",
        "weights.cpp",
        "wire_reader.cpp",
        "wire_writer.cpp",
        "writer.cpp",
    ],
    hdrs = [
        "binary_proto.hpp",
        "blob_proto.hpp",
        "format.hpp",
        "weights.hpp",
        "wire_reader.hpp",
        "wire_writer.hpp",
        "writer.hpp",
    ],
    deps = [
        ":safetensors",
        "//base",
        "//io:files",
        "//io/arrays",
        "//io/arrays:hdf5",
        "//io/text:upgrade",
        "//proto",
    ],
)
