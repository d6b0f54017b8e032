load("//bazel:rules.bzl", "doppio_layers")

# Facebook's C3D, for video. Each is a layer of Caffe's with other names for its options.
doppio_layers(
    name = "c3d",
    deps = ["//layers/vision"],
)
