load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:exchange_and_below"])

# ONNX's schema, in a package of our own, so that it cannot clash with another copy in the process.
genrule(
    name = "generate",
    outs = [
        "onnx.pb.cc",
        "onnx.pb.h",
        "onnx.proto",
    ],
    cmd = """
        sed 's/^package onnx;/package caffe.onnx;/; s/= LITE_RUNTIME;/= CODE_SIZE;/' \\
            /usr/include/onnx/onnx.proto > $(@D)/onnx.proto
        protoc --proto_path=$(GENDIR) --cpp_out=$(GENDIR) $(@D)/onnx.proto
    """,
)

doppio_library(
    name = "onnx",
    srcs = ["onnx.pb.cc"],
    hdrs = ["onnx.pb.h"],
    tags = ["generated"],
    deps = ["//bazel:protobuf"],
)

# What the conversions share.
doppio_library(
    name = "exchange",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    deps = [
        ":onnx",
        "//framework:net",
        "//framework/int8:rounding",
        "//io/text:json",
        "//layers:deploy",
    ],
)
