load("//bazel:rules.bzl", "doppio_layers")

# SegNet's fork. PSPNet's BN and darknet's Upsample share its types' names, and so their classes.
doppio_layers(
    name = "segnet",
    file_deps = [
        "//data/segmentation",
        "//layers/data",
    ],
    file_layers = ["dense_image_data_layer.*"],
    deps = [
        "//graph/ops/vision",
        "//layers/normalization",
    ],
)
