load("//bazel:rules.bzl", "doppio_layers")

# DeepLab's fork, on which PSPNet's is built.
doppio_layers(
    name = "deeplab",
    deps = ["//graph/ops/vision"],
)
