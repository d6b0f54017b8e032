load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "builder_test",
    srcs = glob(["*.cpp"]),
    data = [
        "guide_test.cpp",
        "write_squeezenet.py",
        "//docs:cpp.md",
        "//examples:squeezenet/squeezenet",
    ],
    deps = [
        "//builder",
        "//test:nets",
        "//test/io:scratch",
    ],
)
