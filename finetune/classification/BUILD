load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "classification",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    visibility = ["//bazel:finetune_and_below"],
    deps = [
        "//bazel:glog",
        "//finetune:task",
        "//finetune/layouts",
        "//io/text:lists",
    ],
)
