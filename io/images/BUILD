load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:io_and_below"])

doppio_library(
    name = "images",
    srcs = [
        "bmp.cpp",
        "codecs.hpp",
        "datum.cpp",
        "gif.cpp",
        "heif.cpp",
        "image.cpp",
        "image_file.cpp",
        "jpeg.cpp",
        "mask.cpp",
        "orientation.cpp",
        "png.cpp",
        "pnm.cpp",
        "resize.cpp",
        "tiff.cpp",
        "webp.cpp",
    ],
    hdrs = [
        "image_file.hpp",
        "mask.hpp",
        "//io:image.hpp",
    ],
    hot = True,
    deps = [
        "//base",
        "//bazel:exif",
        "//bazel:gif",
        "//bazel:png",
        "//bazel:tiff",
        "//bazel:turbojpeg",
        "//bazel:webp",
        "//io:files",
        "//proto",
    ],
)
