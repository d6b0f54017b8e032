"""A second build of a schema, for libdoppio.

Protobuf has one registry for the whole process, and aborts if a schema is added to it twice. So
libdoppio registers its schemas in the package `libdoppio`, and can share a process with libcaffe.
"""

load("//bazel:rules.bzl", "doppio_library")

def private_schema(name, proto, path, header, deps):
    """Defines the classes of `header`, which protoc wrote from `proto` under the name `path`."""
    stem = path[:-len(".proto")]
    native.genrule(
        name = name + "_generate",
        srcs = [proto],
        outs = [name + ".pb.cc"],
        # Only the strings keep the new names. The C++ names go back to those of the header.
        cmd = """
            scratch=$$(mktemp -d)
            mkdir -p $$scratch/libdoppio/$$(dirname {path})
            sed 's/^package caffe/package libdoppio/' $< >$$scratch/libdoppio/{path}
            protoc --proto_path=$$scratch --cpp_out=$$scratch libdoppio/{path}
            sed -E 's|^#include "libdoppio/.*|#include "{header}"|; s/libdoppio_2f//g
                    s/(::|namespace )libdoppio\\b/\\1caffe/g' $$scratch/libdoppio/{stem}.pb.cc >$@
            rm -r $$scratch
        """.format(header = header, path = path, stem = stem),
    )
    doppio_library(
        name = name,
        srcs = [name + ".pb.cc"],
        tags = ["generated"],
        visibility = ["//visibility:private"],
        deps = deps,
    )
