load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(name = "activation")

# "Add a layer" quotes these.
exports_files([
    "function_layers.cpp",
    "function_layers.hpp",
])
