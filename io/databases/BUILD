load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:io_and_below"])

doppio_library(
    name = "databases",
    srcs = [
        "backends.hpp",
        "database.cpp",
        "leveldb.cpp",
        "leveldb_logs.cpp",
        "lmdb.cpp",
        "lmdb_lock.cpp",
        "lmdb_lock.hpp",
        "lmdb_pages.cpp",
        "lmdb_pages.hpp",
        "writer.cpp",
    ],
    hdrs = [
        "database.hpp",
        "leveldb_logs.hpp",
        "writer.hpp",
    ],
    deps = [
        "//base",
        "//bazel:leveldb",
        "//bazel:lmdb",
        "//io:files",
        "//proto",
    ],
)
