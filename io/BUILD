load("//bazel:rules.bzl", "doppio_library")

package(default_visibility = ["//bazel:io_and_below"])

doppio_library(
    name = "files",
    srcs = [
        "atomic_file.cpp",
        "file.cpp",
        "file_kind.cpp",
        "input_guard.cpp",
        "partial_files.cpp",
    ],
    hdrs = [
        "atomic_file.hpp",
        "file.hpp",
        "file_kind.hpp",
        "input_guard.hpp",
        "partial_files.hpp",
    ],
    deps = [
        "//base",
        "//bazel:glog",
    ],
)

doppio_library(
    name = "upgrade",
    srcs = [
        "source_location.cpp",
        "upgrade.cpp",
        "upgrade_v0.cpp",
        "upgrade_v1.cpp",
    ],
    hdrs = [
        "source_location.hpp",
        "upgrade.hpp",
    ],
    deps = [
        "//base",
        "//bazel:glog",
        "//proto",
    ],
)

doppio_library(
    name = "forks",
    srcs = ["forks.cpp"],
    hdrs = ["forks.hpp"],
    deps = [
        "//base",
        "//proto",
    ],
)

doppio_library(
    name = "text",
    srcs = [
        "text_lines.cpp",
        "typography.cpp",
    ],
    hdrs = [
        "text_lines.hpp",
        "typography.hpp",
    ],
    deps = [":files"],
)

doppio_library(
    name = "prototxt",
    srcs = [
        "prototxt.cpp",
        "prototxt_error.cpp",
        "prototxt_error.hpp",
    ],
    hdrs = ["prototxt.hpp"],
    deps = [
        ":files",
        ":forks",
        ":text",
        ":upgrade",
        "//base",
        "//proto",
    ],
)

doppio_library(
    name = "elements",
    srcs = ["elements.cpp"],
    hdrs = ["elements.hpp"],
    deps = ["//base"],
)

doppio_library(
    name = "arrays",
    srcs = [
        "npy.cpp",
        "npz.cpp",
    ],
    hdrs = [
        "npy.hpp",
        "npz.hpp",
    ],
    deps = [
        ":elements",
        ":files",
        "//base",
        "//bazel:zip",
    ],
)

doppio_library(
    name = "safetensors",
    srcs = [
        "pytorch_names.cpp",
        "safetensors.cpp",
        "shards.cpp",
    ],
    hdrs = [
        "pytorch_names.hpp",
        "safetensors.hpp",
        "shards.hpp",
    ],
    deps = [
        ":files",
        "//base",
    ],
)

doppio_library(
    name = "hdf5",
    srcs = [
        "hdf5_library.cpp",
        "hdf5_reader.cpp",
        "hdf5_sources.cpp",
        "hdf5_writer.cpp",
    ],
    hdrs = [
        "hdf5.hpp",
        "hdf5_library.hpp",
    ],
    deps = [
        ":files",
        "//base",
        "//base:fork",
        "//bazel:hdf5",
    ],
)

doppio_library(
    name = "weights",
    srcs = [
        "binary_proto.cpp",
        "blob_proto.cpp",
        "caffemodel.cpp",
        "caffemodel.hpp",
        "weights.cpp",
        "weights_format.cpp",
        "weights_writer.cpp",
        "wire_reader.cpp",
        "wire_writer.cpp",
    ],
    hdrs = [
        "binary_proto.hpp",
        "blob_proto.hpp",
        "weights.hpp",
        "weights_format.hpp",
        "weights_writer.hpp",
        "wire_reader.hpp",
        "wire_writer.hpp",
    ],
    deps = [
        ":arrays",
        ":files",
        ":hdf5",
        ":safetensors",
        ":upgrade",
        "//base",
        "//proto",
    ],
)

doppio_library(
    name = "idx",
    srcs = ["idx.cpp"],
    hdrs = ["idx.hpp"],
    deps = [
        ":elements",
        ":files",
        "//base",
        "//bazel:zlib",
    ],
)

doppio_library(
    name = "json",
    hdrs = ["json.hpp"],
)

doppio_library(
    name = "lists",
    srcs = [
        "image_folder.cpp",
        "list_table.cpp",
        "list_table.hpp",
        "lists.cpp",
        "window_file.cpp",
    ],
    hdrs = [
        "image_folder.hpp",
        "lists.hpp",
        "window_file.hpp",
    ],
    deps = [
        ":files",
        ":text",
        "//base",
        "//bazel:csv",
    ],
)

doppio_library(
    name = "annotations",
    srcs = ["annotations.cpp"],
    hdrs = ["annotations.hpp"],
    deps = [
        ":files",
        ":prototxt",
        ":text",
        "//base",
        "//bazel:pugixml",
    ],
)

doppio_library(
    name = "database",
    srcs = [
        "database.cpp",
        "database_backends.hpp",
        "database_leveldb.cpp",
        "database_leveldb_logs.cpp",
        "database_leveldb_logs.hpp",
        "database_lmdb.cpp",
        "database_lmdb_lock.cpp",
        "database_lmdb_lock.hpp",
        "database_lmdb_pages.cpp",
        "database_lmdb_pages.hpp",
        "database_writer.cpp",
    ],
    hdrs = [
        "database.hpp",
        "database_writer.hpp",
    ],
    deps = [
        ":files",
        "//base",
        "//bazel:leveldb",
        "//bazel:lmdb",
        "//proto",
    ],
)

doppio_library(
    name = "images",
    srcs = [
        "image.cpp",
        "image_bmp.cpp",
        "image_codecs.hpp",
        "image_datum.cpp",
        "image_file.cpp",
        "image_gif.cpp",
        "image_heif.cpp",
        "image_jpeg.cpp",
        "image_orientation.cpp",
        "image_png.cpp",
        "image_pnm.cpp",
        "image_resize.cpp",
        "image_tiff.cpp",
        "image_webp.cpp",
    ],
    hdrs = [
        "image.hpp",
        "image_file.hpp",
    ],
    hot = True,
    deps = [
        ":files",
        "//base",
        "//bazel:exif",
        "//bazel:gif",
        "//bazel:png",
        "//bazel:tiff",
        "//bazel:turbojpeg",
        "//bazel:webp",
        "//proto",
    ],
)
