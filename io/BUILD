load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:io_and_below"])

# Users' programs include these by these paths. Their code is in the rooms.
exports_files(
    [
        "annotations.hpp",
        "hdf5.hpp",
        "idx.hpp",
        "image.hpp",
        "prototxt.hpp",
    ],
    visibility = [":__subpackages__"],
)

doppio_library(
    name = "files",
    srcs = [
        "atomic_file.cpp",
        "file.cpp",
        "file_kind.cpp",
        "input_guard.cpp",
        "partial_files.cpp",
    ],
    hdrs = [
        "atomic_file.hpp",
        "file.hpp",
        "file_kind.hpp",
        "input_guard.hpp",
        "partial_files.hpp",
    ],
    deps = [
        "//base",
        "//bazel:glog",
    ],
)
