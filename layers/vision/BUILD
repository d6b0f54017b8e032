load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "vision",
    deps = [
        "//framework/int8:rounding",
        "//graph/ops/spatial",
        "//graph/ops/vision",
    ],
)
