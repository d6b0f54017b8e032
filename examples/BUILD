load("//bazel:rules.bzl", "doppio_binary")

filegroup(
    name = "definitions",
    srcs = glob(["*/*.prototxt"]),
    visibility = ["//test/examples:__pkg__"],
)

exports_files(
    ["c/finetune.c"],
    visibility = ["//test/c:__pkg__"],
)

# Each example's run.sh builds the programs that it needs.

NETS = [
    "//bazel:glog",
    "//framework:net",
    "//layers",
]

doppio_binary(
    name = "autoencoder/draw",
    srcs = ["autoencoder/draw.cpp"],
    deps = NETS + ["//io/images"],
)

doppio_binary(
    name = "char_lstm/make_sequences",
    srcs = ["char_lstm/make_sequences.cpp"],
    deps = [
        "//io:files",
        "//io/arrays:hdf5",
    ],
)

doppio_binary(
    name = "char_lstm/write_text",
    srcs = [
        "char_lstm/write_text.cpp",
        "draw_character.hpp",
    ],
    deps = NETS,
)

doppio_binary(
    name = "siamese/distances",
    srcs = ["siamese/distances.cpp"],
    deps = NETS + ["//bazel:fmt"],
)

filegroup(
    name = "python",
    srcs = glob([
        "python/*.py",
        "table/*.py",
    ]),
    visibility = ["//test/python:__pkg__"],
)

doppio_binary(
    name = "squeezenet/squeezenet",
    srcs = ["squeezenet/squeezenet.cpp"],
    visibility = ["//test/builder:__pkg__"],
    deps = ["//builder"],
)

doppio_binary(
    name = "ssd/make_scenes",
    srcs = ["ssd/make_scenes.cpp"],
    deps = [
        "//io/arrays:idx",
        "//io/images",
        "//io/text:annotations",
        "//kernels/detection:box",
    ],
)

doppio_binary(
    name = "transformer/make_windows",
    srcs = ["transformer/make_windows.cpp"],
    deps = [
        "//io:files",
        "//io/arrays:hdf5",
    ],
)

doppio_binary(
    name = "transformer/write_text",
    srcs = [
        "draw_character.hpp",
        "transformer/write_text.cpp",
    ],
    deps = NETS,
)
