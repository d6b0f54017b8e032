load("//bazel:rules.bzl", "doppio_library")

TASK = glob([
    "images.*",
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
