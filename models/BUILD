load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:models_and_below"])

doppio_library(
    name = "pretrained",
    hdrs = ["pretrained.hpp"],
    deps = ["//proto"],
)
