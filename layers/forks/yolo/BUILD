load("//bazel:rules.bzl", "doppio_layers")

# MobileNet-YOLO's fork, whose Reorg other ports of YOLO v2 share.
doppio_layers(
    name = "yolo",
    deps = [
        "//graph/ops/detection",
        "//kernels/detection",
        "//layers/detection",
    ],
)
