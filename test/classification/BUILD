load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "classification_test",
    srcs = glob(["*.cpp"]),
    deps = [
        "//finetune/classification",
        "//test/io:scratch",
    ],
)
