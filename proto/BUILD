load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:proto_and_below"])

exports_files(["caffe.proto"])

# The schema goes by its installed name, caffe/proto/caffe.proto, so that a user's own can import it.
genrule(
    name = "generate",
    srcs = ["caffe.proto"],
    outs = [
        "caffe.pb.cc",
        "caffe.pb.h",
    ],
    cmd = """
        scratch=$$(mktemp -d)
        protoc --proto_path=caffe/proto=proto --cpp_out=$$scratch $<
        cp $$scratch/caffe/proto/caffe.pb.h $(RULEDIR)
        sed 's|^#include "caffe/|#include "|' $$scratch/caffe/proto/caffe.pb.cc >$(RULEDIR)/caffe.pb.cc
        rm -r $$scratch
    """,
)

doppio_library(
    name = "proto",
    srcs = ["caffe.pb.cc"],
    hdrs = ["caffe.pb.h"],
    tags = ["generated"],
    deps = ["//bazel:protobuf"],
)
