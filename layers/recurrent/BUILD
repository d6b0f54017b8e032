load("//bazel:rules.bzl", "doppio_layers")

doppio_layers(
    name = "recurrent",
    deps = [
        "//framework:net",
        "//graph/ops/sequence",
    ],
)
