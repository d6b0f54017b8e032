load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "vision",
    deps = ["//graph/ops/vision"],
)
