load("//bazel:rules.bzl", "doppio_library", "link_only")

FAMILIES = [
    "//layers/activation",
    "//layers/detection",
    "//layers/forks/backbones",
    "//layers/forks/c3d",
    "//layers/forks/darknet",
    "//layers/forks/deeplab",
    "//layers/forks/face",
    "//layers/forks/rcnn",
    "//layers/forks/segnet",
    "//layers/forks/ssd",
    "//layers/forks/synopsys",
    "//layers/forks/text",
    "//layers/forks/yolo",
    "//layers/linear",
    "//layers/loss",
    "//layers/normalization",
    "//layers/operators",
    "//layers/recurrent",
    "//layers/segmentation",
    "//layers/shape",
    "//layers/vision",
]

# What the Operator layer can be.
OPERATORS = [
    "//layers/operators/arithmetic",
    "//layers/operators/attention",
    "//layers/operators/control",
    "//layers/operators/indexing",
    "//layers/operators/linear",
    "//layers/operators/losses",
    "//layers/operators/random",
    "//layers/operators/recurrent",
    "//layers/operators/signals",
    "//layers/operators/vision",
]

doppio_library(
    name = "all_operators",
    visibility = ["//test/graph:__pkg__"],
    deps = OPERATORS,
)

# So that a change to their operations or kernels does not compile all that uses the layers.
link_only(
    name = "linked_operators",
    libraries = [":all_operators"],
)

# The layers that need none of the data formats: all that a deploy net has.
doppio_library(
    name = "deploy",
    visibility = ["//bazel:layers_and_below"],
    deps = FAMILIES + [
        ":linked_operators",
        "//layers/data:inputs",
    ],
)

# Every built-in layer.
doppio_library(
    name = "layers",
    visibility = ["//bazel:layers_and_below"],
    deps = [
        ":deploy",
        "//layers/data",
        "//layers/detection:file_layers",
        "//layers/forks/segnet:file_layers",
        "//layers/forks/ssd:file_layers",
        "//layers/segmentation:file_layers",
    ],
)

# The reference quotes their comments.
filegroup(
    name = "headers",
    srcs = [family + ":headers" for family in FAMILIES + ["//layers/data"]],
    visibility = ["//docs/generator:__pkg__"],
)
