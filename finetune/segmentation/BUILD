load("//bazel:rules.bzl", "doppio_library")

# The task "segment".
doppio_library(
    name = "segmentation",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    copts = ["-O2"],  # It looks at every pixel of every mask.
    visibility = ["//bazel:finetune_and_below"],
    deps = [
        "//data/segmentation",
        "//finetune:task",
        "//finetune/layouts",
        "//layers/segmentation",
    ],
)
