load("//bazel:rules.bzl", "doppio_layers")

# The forks that find and read text: CTPN's and caffe_ocr.
doppio_layers(
    name = "text",
    deps = [
        "//graph/ops/ctc",
        "//graph/ops/reducing",
        "//graph/ops/scattering",
        "//graph/ops/sequence",
        "//layers/loss",
    ],
)
