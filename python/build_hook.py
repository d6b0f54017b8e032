"""The part of `pip install` and `pip wheel` that compiles: it has Bazel build the extension."""

import importlib
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from shutil import copyfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# By their paths in Bazel's output, and in the wheel.
BUILT = {
    "caffe/_native.so": f"caffe/_native{sysconfig.get_config_var('EXT_SUFFIX')}",
    "caffe/libdoppio_mpi.so": "caffe/libdoppio_mpi.so",
    "caffe/proto/caffe_pb2.pyi": "caffe/proto/caffe_pb2.pyi",
}


def header_folders() -> list[str]:
    python = sysconfig.get_path("include")
    if not Path(python, "Python.h").exists():
        sys.exit(f"{sys.executable} has no headers in {python}. Install its -dev package.")
    if sys.version_info < (3, 12):
        return [python]
    return [python, importlib.import_module("pybind11").get_include()]


def run(root: Path, *command: str) -> None:
    if subprocess.run(command, cwd=root, check=False).returncode != 0:
        sys.exit(f"Doppio cannot be built: `{' '.join(command)}` failed, as it says above.")


class BazelHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit("Doppio has no editable install. `./dev python` runs the checkout's module.")
        self.folder = tempfile.TemporaryDirectory()
        self.compile(Path(self.root), Path(self.folder.name))
        for name in BUILT.values():
            build_data["force_include"][str(Path(self.folder.name, Path(name).name))] = name
        build_data.update(pure_python=False, infer_tag=True)
        if notices := os.environ.get("DOPPIO_NOTICES"):
            build_data["extra_metadata"][notices] = "LICENSES-OF-BUNDLED-LIBRARIES.txt"

    def compile(self, root: Path, results: Path) -> None:
        run(root, "scripts/install_packages.sh", "build", "python")
        run(root, "scripts/configure.sh")
        headers = f"--repo_env=DOPPIO_PYTHON_INCLUDES={':'.join(header_folders())}"
        is_in_use = (root / "bazel-bin").exists()
        try:
            run(root, "bazel", "build", headers, "//python")
            for built, name in BUILT.items():
                copyfile(root / "bazel-bin/python/site" / built, results / Path(name).name)
        finally:
            if not is_in_use:  # pip deletes its clone, which would leave a server and its files.
                run(root, "bazel", "clean", "--expunge")
