load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:models_and_below"])

PUBLIC = [
    "cutting/backbone.hpp",
    "cutting/survey.hpp",
    "deploy_net.hpp",
    "finetuned_folder.hpp",
    "hub.hpp",
    "metadata.hpp",
    "pretrained.hpp",
]

doppio_library(
    name = "pretrained",
    srcs = glob(
        [
            "**/*.cpp",
            "**/*.hpp",
        ],
        exclude = PUBLIC,
    ),
    hdrs = PUBLIC,
    deps = [
        "//base",
        "//bazel:glog",
        "//builder",
        "//data",
        "//exchange",
        "//exchange/import",
        "//framework:net",
        "//framework/definition",
        "//io:files",
        "//io/text:json_text",
        "//io/text:prototxt",
        "//io/weights",
        "//io/weights:safetensors",
        "//proto",
        "//solvers",
    ],
)
