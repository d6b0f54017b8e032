load("//bazel:rules.bzl", "doppio_binary", "doppio_library")

filegroup(
    name = "nets",
    srcs = glob(["nets/*.prototxt"]),
    visibility = ["//test:__subpackages__"],
)

# Highway includes a source again for each instruction set.
doppio_library(
    name = "peak_source",
    textual_hdrs = ["peak.cpp"],
)

doppio_binary(
    name = "peak",
    srcs = ["peak.cpp"],
    copts = ["-O2"],
    deps = [
        ":peak_source",
        "//base",
        "//bazel:highway",
    ],
)
