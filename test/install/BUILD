sh_test(
    name = "install_test",
    srcs = ["install_test.sh"],
    data = glob(["project/*"]) + [
        "caffe_tool.cpp",
        "embedding.cpp",
        "modern.cpp",
        "//install",
        "//tools:doppio",
    ],
)
