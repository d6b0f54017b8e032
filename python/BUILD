load("//bazel:rules.bzl", "doppio_binary")

# The packages are put together in site/, which can go on PYTHONPATH as it is.

SOURCES = glob([
    "caffe/**/*.py",
    "caffe/**/*.pyi",
    "caffe/py.typed",
    "doppio/**/*.py",
    "doppio/py.typed",
])

# Holds the whole library and the commands, from the objects that every other target uses.
doppio_binary(
    name = "site/caffe/_native.so",
    srcs = glob([
        "native/*.cpp",
        "native/*.hpp",
    ]),
    copts = ["-fvisibility=hidden"],
    # As the command does, it goes by the library's name, so a plugin finds that loaded already.
    linkopts = [
        "-Wl,-Bsymbolic",
        "-Wl,-soname,libcaffe.so",
        "-Wl,--version-script=$(location native/exports.lds)",
    ],
    linkshared = True,
    deps = [
        "native/exports.lds",
        "//base:fork",
        "//bazel:glog",
        "//exchange",
        "//exchange/export",
        "//framework:finite_differences",
        "//framework:net",
        "//io/text:prototxt",
        "//io/weights",
        "//layers",
        "//models:pretrained",
        "//report",
        "//solvers",
        "//tools:command_line",
        "//tools:program",
        "@python//:headers",
    ],
)

genrule(
    name = "mpi_plugin",
    srcs = ["//tools:libdoppio_mpi.so"],
    outs = ["site/caffe/libdoppio_mpi.so"],
    cmd = "cp $< $@",
)

genrule(
    name = "sources",
    srcs = SOURCES,
    outs = ["site/" + file for file in SOURCES],
    cmd = "for file in $(SRCS); do cp $$file $(RULEDIR)/site/$${file#python/}; done",
)

genrule(
    name = "schema_stub",
    srcs = ["//proto:caffe.proto"],
    outs = ["site/caffe/proto/caffe_pb2.pyi"],
    cmd = "protoc --proto_path=proto --pyi_out=$(@D) $<",
)

filegroup(
    name = "python",
    srcs = [
        ":mpi_plugin",
        ":schema_stub",
        ":site/caffe/_native.so",
        ":sources",
    ],
    visibility = ["//bazel:python_and_below"],
)
