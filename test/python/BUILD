sh_test(
    name = "python_test",
    srcs = ["run.sh"],
    data = glob(["*.py"]) + [
        "//:pyproject.toml",
        "//examples:python",
        "//python",
        "//test:reference",
    ],
)
