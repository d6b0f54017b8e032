load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:layers_and_below"])

doppio_library(
    name = "normalize",
    srcs = ["normalize.cpp"],
    hdrs = ["normalize.hpp"],
    hot = True,
    deps = ["//base"],
)

# From files to batches. It knows nothing of layers, blobs or nets.
doppio_library(
    name = "pipeline",
    srcs = glob(["*.cpp"], exclude = ["normalize.cpp"]),
    hdrs = glob(["*.hpp"], exclude = ["normalize.hpp"]),
    deps = [
        ":normalize",
        "//base",
        "//bazel:glog",
        "//io:database",
        "//io:files",
        "//io:hdf5",
        "//io:images",
        "//io:lists",
        "//io:weights",
        "//proto",
    ],
)
