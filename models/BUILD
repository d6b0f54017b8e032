load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:models_and_below"])

doppio_library(
    name = "pretrained",
    srcs = glob(
        [
            "**/*.cpp",
            "**/*.hpp",
        ],
        exclude = ["pretrained.hpp"],
    ),
    hdrs = ["pretrained.hpp"],
    deps = [
        "//base",
        "//bazel:glog",
        "//builder",
        "//io:files",
        "//io/weights",
        "//io/weights:safetensors",
        "//proto",
    ],
)
