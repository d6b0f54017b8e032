load("//bazel:rules.bzl", "doppio_layers")

# The layer or two that MobileNet, ShuffleNet and SENet each added.
doppio_layers(
    name = "backbones",
    deps = [
        "//graph/ops/indexing",
        "//layers/vision",
    ],
)
