load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "base_test",
    srcs = glob(["*.cpp"]),
    deps = ["//base"],
)
