load("//bazel:rules.bzl", "doppio_library")

doppio_library(
    name = "builder",
    srcs = glob(["*.cpp"]),
    hdrs = glob(["*.hpp"]),
    visibility = ["//bazel:builder_and_below"],
    deps = [
        "//base",
        "//framework:net",
        "//framework/definition",
        "//io/arrays",
        "//io/text:prototxt",
        "//io/weights",
        "//layers",
        "//proto",
        "//solvers",
    ],
)
