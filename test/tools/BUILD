load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "tools_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = [
        "//test/models:samples",
        "//test:reference",
        "//test:released",
        "//tools:doppio",
    ],
    deps = [
        "//io:files",
        "//io/arrays",
        "//io/databases",
        "//io/images",
        "//io/weights",
    ],
)
