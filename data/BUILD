load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:data_and_below"])

PIXELS = glob([
    "chance.hpp",
    "colours.*",
    "normalize.*",
    "resample.*",
])

# The loops over an image's pixels.
doppio_library(
    name = "pixels",
    srcs = [file for file in PIXELS if file.endswith(".cpp")],
    hdrs = [file for file in PIXELS if file.endswith(".hpp")],
    hot = True,
    deps = [
        "//base",
        "//io/images",
    ],
)

# From files to batches. It knows nothing of layers, blobs or nets.
doppio_library(
    name = "data",
    srcs = glob(["*.cpp"], exclude = PIXELS),
    hdrs = glob(["*.hpp"], exclude = PIXELS),
    deps = [
        ":pixels",
        "//base",
        "//base:fork",
        "//bazel:glog",
        "//io:files",
        "//io/arrays",
        "//io/arrays:hdf5",
        "//io/databases",
        "//io/images",
        "//io/text:lists",
        "//io/weights",
        "//proto",
    ],
)
