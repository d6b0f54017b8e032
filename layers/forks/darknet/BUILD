load("//bazel:rules.bzl", "doppio_layers")

# What converters from darknet add, apart from YOLO's own layers.
doppio_layers(
    name = "darknet",
    deps = [
        "//graph/ops/vision",
        "//layers/activation",
    ],
)
