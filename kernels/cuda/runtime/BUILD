load("@cuda//:found.bzl", "HAS_CUDNN", "HAS_NCCL")
load("//bazel:rules.bzl", "doppio_library")

OPTIONAL = {
    "cudnn": HAS_CUDNN,
    "nccl": HAS_NCCL,
}

ABSENT = [name for name, present in OPTIONAL.items() if not present]

doppio_library(
    name = "runtime",
    srcs = glob(["*.cpp"], exclude = [name + "*" for name in ABSENT]),
    hdrs = glob(["*.hpp"]),
    linkopts = ["-l" + name for name in OPTIONAL if name not in ABSENT],
    linkstatic = True,
    tags = ["manual"],
    visibility = [
        "//kernels/cuda:__pkg__",
        "//test/cuda:__pkg__",
    ],
    deps = [
        "//kernels/cuda:gpu",
        "@cuda//:toolkit",
    ],
)
