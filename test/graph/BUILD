load("//bazel:rules.bzl", "doppio_test")
load(":headers.bzl", "headers_under")

# Through the layers, so that a new folder of operations is found without being listed here.
headers_under(
    name = "operation_headers",
    folder = "graph/ops/",
    libraries = [
        "//layers",
        "//layers:all_operators",
    ],
)

doppio_test(
    name = "graph_test",
    srcs = glob([
        "*.cpp",
        "*.hpp",
    ]),
    data = glob(["*_rows.cpp"]) + [":operation_headers"],
    deps = [
        "//graph:program",
        "//graph/ops",
        "//graph/ops/algebra",
        "//graph/ops/centers",
        "//graph/ops/ctc",
        "//graph/ops/detection",
        "//graph/ops/draws",
        "//graph/ops/framing",
        "//graph/ops/indexing",
        "//graph/ops/losses",
        "//graph/ops/reducing",
        "//graph/ops/scattering",
        "//graph/ops/sequence",
        "//graph/ops/typed",
        "//graph/ops/spatial",
        "//graph/ops/vision",
        "//graph/passes",
        "//graph/scan",
        "//test/kernels:thread_counts",
    ],
)

# The fusions on the narrower instruction sets too.
[
    sh_test(
        name = isa + "_test",
        srcs = ["//test/kernels:with_isa.sh"],
        args = [
            isa,
            "$(rootpath :graph_test)",
            "--gtest_filter=*Fusing*:*ChoosingTypes*:*Tiling*:NarrowingImages*",
        ],
        data = [":graph_test"],
    )
    for isa in [
        "avx2",
        "baseline",
    ]
]

# "Add a layer" quotes this.
exports_files(["operation_rows.cpp"])
