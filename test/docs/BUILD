load("//bazel:rules.bzl", "doppio_library", "doppio_test")

doppio_test(
    name = "reference_test",
    srcs = ["reference_test.cpp"],
    data = ["//docs:reference.md"],
    deps = [
        "//docs/generator",
        "//framework:layer",
        "//io:files",
    ],
)

genrule(
    name = "distance",
    srcs = [
        "//docs:adding_a_layer.md",
        "//proto:caffe.proto",
    ],
    outs = [
        "distance.pb.h",
        "distance_as_written.cpp",
        "distance_to_run.cpp",
        "distance_to_run.prototxt",
    ],
    cmd = "bash $(location extract_distance.sh) $(SRCS) $(RULEDIR)",
    tools = ["extract_distance.sh"],
)

doppio_library(
    name = "distance_as_written",
    srcs = [
        "distance.pb.h",
        "distance_as_written.cpp",
    ],
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    tags = ["generated"],
    deps = ["//framework:layer"],
)

doppio_test(
    name = "adding_a_layer_test",
    srcs = [
        "adding_a_layer_test.cpp",
        "distance_to_run.cpp",
    ],
    # That test needs the rows of all the built-in layers.
    args = ["--gtest_filter=-Registry.*"],
    data = [
        "distance_to_run.prototxt",
        ":distance_as_written",
        "//docs:adding_a_layer.md",
        "//graph/ops:random.cpp",
        "//graph/passes:fuse.cpp",
        "//layers/operators/indexing:reshaping.cpp",
        "//kernels:elementwise.hpp",
        "//kernels:functors.inc",
        "//layers/activation:function_layers.cpp",
        "//layers/activation:function_layers.hpp",
        "//test/graph:operation_rows.cpp",
        "//test/layers:activation_cases.cpp",
    ],
    deps = [
        "//io:files",
        "//test:nets",
        "//test/layers:cases",
    ],
)

sh_test(
    name = "porting_a_layer_test",
    srcs = ["porting_a_layer_test.sh"],
    data = [
        "ported_layer.py",
        "//docs:porting_a_layer.md",
        "//install",
        "//python",
    ],
)
