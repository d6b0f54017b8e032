load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:io_and_below"])

doppio_library(
    name = "upgrade",
    srcs = [
        "source_location.cpp",
        "upgrade.cpp",
        "upgrade_forks.cpp",
        "upgrade_v0.cpp",
        "upgrade_v1.cpp",
    ],
    hdrs = [
        "source_location.hpp",
        "upgrade.hpp",
    ],
    deps = [
        "//base",
        "//bazel:glog",
        "//proto",
    ],
)

doppio_library(
    name = "forks",
    srcs = ["forks.cpp"],
    hdrs = ["forks.hpp"],
    deps = [
        "//base",
        "//proto",
    ],
)

doppio_library(
    name = "text",
    srcs = [
        "lines.cpp",
        "typography.cpp",
    ],
    hdrs = [
        "lines.hpp",
        "typography.hpp",
    ],
    deps = ["//io:files"],
)

doppio_library(
    name = "prototxt",
    srcs = [
        "prototxt.cpp",
        "prototxt_error.cpp",
        "prototxt_error.hpp",
        "respelling.cpp",
        "respelling.hpp",
        "unreadable_fields.cpp",
        "unreadable_fields.hpp",
        "written_fields.cpp",
        "written_fields.hpp",
    ],
    hdrs = ["//io:prototxt.hpp"],
    deps = [
        ":forks",
        ":text",
        ":upgrade",
        "//base",
        "//io:files",
        "//proto",
    ],
)

doppio_library(
    name = "json",
    hdrs = ["json.hpp"],
)

doppio_library(
    name = "json_text",
    srcs = ["json_text.cpp"],
    hdrs = ["json_text.hpp"],
    deps = [
        "//base",
        "//io:files",
    ],
)

doppio_library(
    name = "lists",
    srcs = [
        "image_folder.cpp",
        "list_table.cpp",
        "list_table.hpp",
        "lists.cpp",
        "window_file.cpp",
    ],
    hdrs = [
        "image_folder.hpp",
        "lists.hpp",
        "window_file.hpp",
    ],
    deps = [
        ":text",
        "//base",
        "//bazel:csv",
        "//io:files",
    ],
)

doppio_library(
    name = "annotations",
    srcs = ["annotations.cpp"],
    hdrs = ["//io:annotations.hpp"],
    deps = [
        ":json_text",
        ":prototxt",
        ":text",
        "//base",
        "//bazel:pugixml",
        "//io:files",
    ],
)

doppio_library(
    name = "instances",
    srcs = ["instances.cpp"],
    hdrs = ["instances.hpp"],
    deps = [
        ":annotations",
        ":json",
        ":json_text",
        ":text",
        "//base",
        "//io:files",
    ],
)
