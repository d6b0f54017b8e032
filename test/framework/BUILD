load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "framework_test",
    srcs = glob(["*.cpp"]),
    data = ["//bench:nets"],
    deps = [
        "//framework:finite_differences",
        "//framework/graph",
        "//test:nets",
    ],
)
