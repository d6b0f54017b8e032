exports_files([
    ".clang-tidy",
    "pyproject.toml",
    "scripts/venv.sh",
])
