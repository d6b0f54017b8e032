load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "tools_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = [
        "//test:reference",
        "//test:released",
        "//tools:doppio",
    ],
    deps = [
        "//io:arrays",
        "//io:database",
        "//io:files",
        "//io:images",
        "//io:weights",
    ],
)
