load("//bazel:rules.bzl", "doppio_binary", "doppio_library", "doppio_test", "link_without")

# The C API, on the full library: without its stand-ins, and its own copies of the schemas.
link_without(
    name = "c_api",
    libraries = ["//c"],
    without = [
        "//c:caffe_schema",
        "//c:onnx_schema",
        "//c:stand_ins",
    ],
)

doppio_library(
    name = "targets",
    srcs = [
        "c_loading.hpp",
        "data_set_target.cpp",
        "folder_input.cpp",
        "folder_input.hpp",
        "model_target.cpp",
        "net_bounds.hpp",
        "net_targets.cpp",
        "reader_targets.cpp",
        "targets.cpp",
    ],
    hdrs = ["targets.hpp"],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        ":c_api",
        "//c:header",
        "//exchange/export",
        "//exchange/import",
        "//finetune:task",
        "//finetune/classification",
        "//finetune/detection",
        "//finetune/segmentation",
        "//framework:net",
        "//io/arrays",
        "//io/arrays:idx",
        "//io/databases",
        "//io/images",
        "//io/text:annotations",
        "//io/text:instances",
        "//io/text:lists",
        "//io/text:prototxt",
        "//io/weights:safetensors",
        "//layers",
        "//models:pretrained",
        "//report",
        "//solvers",
    ],
)

# What libFuzzer calls. Only linking it needs Clang.
doppio_library(
    name = "driver",
    srcs = [
        "driver.cpp",
        "mutator.cpp",
        "mutator.hpp",
        "text_mutator.cpp",
        "text_mutator.hpp",
    ],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        ":targets",
        "//bazel:glog",
        "//test/layers:rows",
    ],
)

# ./dev fuzz builds and runs it.
doppio_binary(
    name = "fuzzer",
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":driver"],
)

doppio_test(
    name = "fuzz_test",
    srcs = ["findings_test.cpp"],
    data = glob(["findings/**"]) + [
        "//test:reference",
        "//test/io:samples",
        "//test/models:samples",
    ],
    deps = [":targets"],
)
