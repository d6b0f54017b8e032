load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:proto_and_below"])

exports_files(["caffe.proto"])

genrule(
    name = "generate",
    srcs = ["caffe.proto"],
    outs = [
        "caffe.pb.cc",
        "caffe.pb.h",
    ],
    cmd = "protoc --cpp_out=$(GENDIR) $<",
)

doppio_library(
    name = "proto",
    srcs = ["caffe.pb.cc"],
    hdrs = ["caffe.pb.h"],
    tags = ["generated"],
    deps = ["//bazel:protobuf"],
)
