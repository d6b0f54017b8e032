load("//bazel:rules.bzl", "doppio_library", "link_without")
load(":private_schema.bzl", "private_schema")

package(default_visibility = ["//bazel:c_and_below"])

exports_files(["doppio.h"])

doppio_library(
    name = "header",
    hdrs = ["doppio.h"],
)

doppio_library(
    name = "api",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    visibility = ["//visibility:private"],
    deps = [
        ":header",
        "//exchange/export",
        "//exchange/import",
        "//solvers:trainable",
    ],
)

# What takes the place of OpenBLAS, HDF5 and libzip.
doppio_library(
    name = "stand_ins",
    srcs = glob(["stand_ins/*.cpp"]),
    hot = True,
    visibility = ["//visibility:private"],
    deps = [
        "//io/arrays",
        "//io/arrays:hdf5",
    ],
)

private_schema(
    name = "caffe_schema",
    header = "proto/caffe.pb.h",
    path = "caffe/proto/caffe.proto",
    proto = "//proto:caffe.proto",
    deps = ["//proto"],
)

private_schema(
    name = "onnx_schema",
    header = "exchange/onnx.pb.h",
    path = "exchange/onnx.proto",
    proto = "//exchange:onnx.proto",
    deps = ["//exchange:onnx"],
)

link_without(
    name = "small",
    libraries = [
        ":api",
        ":caffe_schema",
        ":onnx_schema",
        ":stand_ins",
    ],
    visibility = ["//visibility:private"],
    without = [
        "//bazel:hdf5",
        "//bazel:openblas",
        "//bazel:zip",
        "//exchange:onnx",
        "//io/arrays:arrays",
        "//io/arrays:hdf5",
        "//kernels/cuda",
        "//proto:proto",
        "@cuda//",
    ],
)

doppio_library(
    name = "c",
    deps = [
        ":header",
        ":small",
    ],
)

# The number is DOPPIO_ABI_VERSION.
cc_binary(
    name = "libdoppio.so.1",
    linkopts = [
        "-Wl,-soname,libdoppio.so.1",
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,--no-undefined",
        "-Wl,--gc-sections",
        "-Wl,--strip-all",
        # Its threads, and its schemas in protobuf's registry, would outlive a dlclose.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    deps = [
        "exports.lds",
        ":c",
    ],
)
