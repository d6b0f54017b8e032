load("//bazel:rules.bzl", "doppio_binary", "doppio_library", "doppio_test")

doppio_library(
    name = "targets",
    srcs = [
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
        "//exchange/export",
        "//exchange/import",
        "//framework:net",
        "//io/arrays",
        "//io/arrays:idx",
        "//io/images",
        "//io/text:annotations",
        "//io/text:lists",
        "//io/text:prototxt",
        "//layers",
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
    ],
    deps = [":targets"],
)
