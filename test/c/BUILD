load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "api_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = ["//test:released"],
    deps = ["//c"],
)

sh_test(
    name = "installed_test",
    srcs = ["installed_test.sh"],
    data = [
        "arrays.py",
        "project/CMakeLists.txt",
        "//examples:c/finetune.c",
        "//install",
        "//test:released",
    ],
)
