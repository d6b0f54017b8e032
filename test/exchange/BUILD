sh_test(
    name = "exchange_test",
    srcs = ["run.sh"],
    data = glob(["*.py"]) + [
        "requirements.txt",
        "//:scripts/venv.sh",
        "//bench:nets",
        "//docs:onnx.md",
        "//test:reference",
        "//test/solvers:run_in_opencv.py",
        "//tools:doppio",
    ],
    # ONNX Runtime is in a Python environment under the user's home.
    env_inherit = ["HOME"],
    tags = ["no-sandbox"],
)
