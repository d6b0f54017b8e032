load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:finetune_and_below"])

TASK = glob([
    "head.*",
    "task.*",
])

# Data sets in COCO's, YOLO's and Pascal VOC's formats.
doppio_library(
    name = "data_sets",
    srcs = glob(["*.cpp"], exclude = TASK),
    hdrs = glob(["*.hpp"], exclude = TASK),
    deps = [
        "//bazel:glog",
        "//bazel:yaml",
        "//finetune:task",
        "//finetune/layouts",
        "//io/text:instances",
        "//io/text:lists",
        "//kernels/detection:box",
    ],
)

doppio_library(
    name = "detection",
    srcs = [file for file in TASK if file.endswith(".cpp")],
    hdrs = [file for file in TASK if file.endswith(".hpp")],
    deps = [
        ":data_sets",
        "//finetune:task",
    ],
)
