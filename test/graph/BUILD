load("//bazel:rules.bzl", "doppio_test")

doppio_test(
    name = "graph_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    deps = [
        "//graph:program",
        "//graph/ops",
        "//graph/passes",
    ],
)

# "Add a layer" quotes this.
exports_files(["operation_rows.cpp"])
