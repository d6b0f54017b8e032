load("//bazel:rules.bzl", "doppio_library")

# What the readers of all tasks share: folders, the parts of a data set, and its lists.
doppio_library(
    name = "layouts",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    visibility = ["//bazel:finetune_and_below"],
    deps = [
        "//bazel:glog",
        "//finetune:task",
        "//io/text:lists",
    ],
)
