load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:layers_and_below"])

INPUTS = glob([
    "dummy_data_layer.*",
    "input_layer.*",
    "source_layer.hpp",
])

# The sources that need none of the data formats.
doppio_library(
    name = "inputs",
    srcs = [file for file in INPUTS if file.endswith(".cpp")],
    hdrs = [file for file in INPUTS if file.endswith(".hpp")],
    deps = ["//framework:layer"],
)

doppio_library(
    name = "data",
    srcs = glob(["*.cpp"], exclude = INPUTS),
    hdrs = glob(["*.hpp"], exclude = INPUTS),
    deps = [
        ":inputs",
        "//data",
        "//framework:batch_share",
    ],
)

filegroup(
    name = "headers",
    srcs = glob(["*.hpp"]),
    visibility = ["//layers:__pkg__"],
)
