load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:io_and_below"])

doppio_library(
    name = "elements",
    srcs = ["elements.cpp"],
    hdrs = ["elements.hpp"],
    deps = ["//base"],
)

doppio_library(
    name = "arrays",
    srcs = [
        "npy.cpp",
        "npz.cpp",
    ],
    hdrs = [
        "npy.hpp",
        "npz.hpp",
    ],
    deps = [
        ":elements",
        "//base",
        "//bazel:zip",
        "//io:files",
    ],
)

doppio_library(
    name = "hdf5",
    srcs = [
        "hdf5_library.cpp",
        "hdf5_reader.cpp",
        "hdf5_sources.cpp",
        "hdf5_writer.cpp",
    ],
    hdrs = [
        "hdf5_library.hpp",
        "//io:hdf5.hpp",
    ],
    deps = [
        "//base",
        "//base:fork",
        "//bazel:hdf5",
        "//io:files",
    ],
)

doppio_library(
    name = "idx",
    srcs = ["idx.cpp"],
    hdrs = ["//io:idx.hpp"],
    deps = [
        ":elements",
        "//base",
        "//bazel:zlib",
        "//io:files",
    ],
)
