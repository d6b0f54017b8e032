load("//bazel:rules.bzl", "doppio_layers")

# SegNet's fork. PSPNet's BN and darknet's Upsample share its types' names, and so their classes.
doppio_layers(
    name = "segnet",
    deps = [
        "//data/segmentation",
        "//graph/ops/vision",
        "//layers/data",
        "//layers/normalization",
    ],
)
