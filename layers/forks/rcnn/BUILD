load("//bazel:rules.bzl", "doppio_layers")

# The forks of Fast R-CNN, Faster R-CNN and R-FCN.
doppio_layers(
    name = "rcnn",
    deps = [
        "//graph/ops/detection",
        "//graph/ops/sequence",
        "//kernels/detection",
        "//layers/detection",
        "//layers/loss",
    ],
)
