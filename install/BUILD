load("//bazel:install.bzl", "header_set", "static_library")

header_set(
    name = "headers",
    deps = [
        "//compat:caffe",
        "//compat:testing",
    ],
)

static_library(
    name = "static",
    archive = "libcaffe.a",
    library = "//compat:caffe",
    link_flags = "link_flags.txt",
)

static_library(
    name = "test_main",
    archive = "libcaffe_test_main.a",
    library = "//compat:test_main",
)

PARTS = {
    "program": "//tools:doppio",
    "mpi-plugin": "//tools:libdoppio_mpi.so",
    "shared": "//compat:libcaffe.so",
    "c-library": "//c:libdoppio.so.1",
    "c-header": "//c:doppio.h",
    "static": ":libcaffe.a",
    "link-flags": ":link_flags.txt",
    "test-main": ":libcaffe_test_main.a",
    "schema": "//proto:caffe.proto",
    "table": "//compat:headers.txt",
    "headers": ":headers",
}

# The arguments of install.py that name its inputs, one to a line.
genrule(
    name = "list_parts",
    srcs = PARTS.values(),
    outs = ["parts.txt"],
    cmd = "printf '%s\\n' {} > $@".format(
        " ".join(["--{} $(rootpaths {})".format(name, label) for name, label in PARTS.items()]),
    ),
)

# usage: install PREFIX, from the root of its runfiles.
sh_binary(
    name = "install",
    srcs = ["install.sh"],
    data = PARTS.values() + [":parts.txt"] + glob([
        "*.py",
        "templates/*",
    ]),
    visibility = ["//bazel:install_and_below"],
)
