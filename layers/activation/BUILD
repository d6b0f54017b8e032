load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "activation",
    deps = ["//graph/ops/vision"],
)

# "Add a layer" quotes these.
exports_files([
    "function_layers.cpp",
    "function_layers.hpp",
])
