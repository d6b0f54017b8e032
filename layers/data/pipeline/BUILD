load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:layers_and_below"])

PIXELS = glob([
    "chance.hpp",
    "colours.*",
    "normalize.*",
    "resample.*",
])

# The loops over a picture's pixels.
doppio_library(
    name = "pixels",
    srcs = [file for file in PIXELS if file.endswith(".cpp")],
    hdrs = [file for file in PIXELS if file.endswith(".hpp")],
    hot = True,
    deps = [
        "//base",
        "//io:images",
    ],
)

# From files to batches. It knows nothing of layers, blobs or nets.
doppio_library(
    name = "pipeline",
    srcs = glob(["*.cpp"], exclude = PIXELS),
    hdrs = glob(["*.hpp"], exclude = PIXELS),
    deps = [
        ":pixels",
        "//base",
        "//base:fork",
        "//bazel:glog",
        "//io:arrays",
        "//io:database",
        "//io:files",
        "//io:hdf5",
        "//io:images",
        "//io:lists",
        "//io:weights",
        "//proto",
    ],
)
