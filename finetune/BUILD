load("//bazel:rules.bzl", "doppio_library")

TASK = glob([
    "head_layers.*",
    "images.*",
    "rates.*",
    "task.*",
])

# What each kind of task is written against.
doppio_library(
    name = "task",
    srcs = [file for file in TASK if file.endswith(".cpp")],
    hdrs = [file for file in TASK if file.endswith(".hpp")],
    visibility = ["//bazel:finetune_and_below"],
    deps = [
        "//builder",
        "//data",
        "//io/images",
        "//models:pretrained",
    ],
)

# From a task to a folder of ordinary files, and from a finished run to its results.
doppio_library(
    name = "finetune",
    srcs = glob(["*.cpp"], exclude = TASK),
    hdrs = glob(["*.hpp"], exclude = TASK),
    visibility = ["//bazel:finetune_and_below"],
    deps = [
        ":task",
        "//bazel:zlib",
        "//exchange/export",
        "//exchange/import",
        "//finetune/classification",
        "//finetune/detection",
        "//finetune/segmentation",
        "//io/text:json",
        "//report",
    ],
)
