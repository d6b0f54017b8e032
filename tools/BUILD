load("//bazel:rules.bzl", "doppio_binary", "doppio_library")

COMMAND_LINE = glob([
    "command.*",
    "command_line.*",
    "terminal/help.*",
    "terminal/progress_bar.*",
    "terminal/table.*",
])

# What every command is written against.
doppio_library(
    name = "command_line",
    srcs = [file for file in COMMAND_LINE if file.endswith(".cpp")],
    hdrs = [file for file in COMMAND_LINE if file.endswith(".hpp")],
    visibility = [
        "//python:__pkg__",
        "//test/tools:__pkg__",
    ],
    deps = [
        "//base",
        "//bazel:gflags",
    ],
)

# Commands register themselves, so a new one is a new file in commands/.
doppio_library(
    name = "program",
    srcs = glob(
        [
            "**/*.cpp",
            "**/*.hpp",
        ],
        exclude = COMMAND_LINE + [
            "main.cpp",
            "mpi/*",
            "nets/onnx_models.hpp",
            "nets/quantization.hpp",
            "program.hpp",
            "terminal/training_report.hpp",
        ],
    ),
    hdrs = [
        "nets/onnx_models.hpp",
        "nets/quantization.hpp",
        "program.hpp",
        "terminal/training_report.hpp",
    ],
    visibility = ["//bazel:tools_and_below"],
    deps = [
        ":command_line",
        "//bazel:glog",
        "//bazel:highway",
        "//compat:caffe",
        "//data",
        "//data/annotated",
        "//exchange/export",
        "//exchange/import",
        "//exchange/strict",
        "//finetune",
        "//framework:finite_differences",
        "//framework:net",
        "//framework/int8:calibration",
        "//graph/ops/algebra",
        "//io/arrays",
        "//io/arrays:idx",
        "//io/databases",
        "//io/images",
        "//io/text:annotations",
        "//io/text:json",
        "//io/text:lists",
        "//io/text:prototxt",
        "//kernels/detection",
        "//layers",
        "//models:pretrained",
        "//report",
        "//solvers",
    ],
)

# Nothing links it, so the command runs where there is no MPI. The library is named by its version,
# which is Open MPI's even where libmpi.so is another's.
doppio_binary(
    name = "libdoppio_mpi.so",
    srcs = ["mpi/mpi_transport.cpp"],
    linkopts = [
        "-l:libmpi.so.40",
        "-Wl,-soname,libdoppio_mpi.so",
    ],
    linkshared = True,
    visibility = ["//bazel:tools_and_below"],
    deps = ["//solvers/parallel:transport"],
)

doppio_binary(
    name = "doppio",
    srcs = ["main.cpp"],
    additional_linker_inputs = [
        "exports.lds",
        "text_order.lds",
    ],
    data = [":libdoppio_mpi.so"],
    # The program holds the whole library, and goes by its name. So a plugin that needs libcaffe.so
    # finds it loaded already, and shares its registry. Gold gives a program no soname.
    linkopts = [
        "-fuse-ld=bfd",
        "-rdynamic",
        "-Wl,-soname,libcaffe.so",
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,-T,$(location text_order.lds)",
        "-Wl,-z,pack-relative-relocs",
    ],
    visibility = ["//bazel:tools_and_below"],
    deps = [":program"],
)
