"""Installs what Bazel has built. No file names the prefix, so the result can move."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from headers import installed_headers

TEMPLATES = {
    "caffe.pc": "lib/pkgconfig",
    "caffe-test.pc": "lib/pkgconfig",
    "doppio.pc": "lib/pkgconfig",
    "DoppioConfig.cmake": "lib/cmake/Doppio",
    "DoppioConfigVersion.cmake": "lib/cmake/Doppio",
    "CaffeConfig.cmake": "lib/cmake/Caffe",
    "CaffeConfigVersion.cmake": "lib/cmake/Caffe",
}
COMPLETIONS = {
    "bash": "share/bash-completion/completions/doppio",
    "zsh": "share/zsh/site-functions/_doppio",
    "fish": "share/fish/vendor_completions.d/doppio.fish",
}
# Caffe's own build gives its users these.
DEFINITIONS = "-DUSE_HDF5 -DUSE_LEVELDB -DUSE_LMDB"
# Caffe's headers include these libraries' headers, and base/check.hpp includes fmt's.
PUBLIC_LIBRARIES = re.compile(
    "protobuf|glog|gflags|fmt|hdf5|leveldb|lmdb|openblas|pthread|cudart|cublas"
)

# One of Caffe's header names, which does nothing but include Doppio's.
FORWARDS = re.compile(rb'#pragma once\n\n(#include "(doppio|caffe)/[^"]+"\n)+')


def vacate(path: Path) -> Path:
    """Makes room for a new file, so that a running program keeps the old one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def copy(source: Path, target: Path, mode: int = 0o644) -> None:
    shutil.copyfile(source, vacate(target))
    target.chmod(mode)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def install_programs(program: Path, folder: Path) -> None:
    copy(program, folder / "doppio", 0o755)
    with tempfile.TemporaryDirectory() as build:
        output_of(program, "link_build", build)
        names = {link.stem for link in Path(build).rglob("*") if link.is_symlink()}
    for name in names:
        vacate(folder / name).symlink_to("doppio")


def install_completions(program: Path, prefix: Path) -> None:
    for shell, path in COMPLETIONS.items():
        vacate(prefix / path).write_text(output_of(program, "completion", shell), encoding="utf-8")


def remove_older_headers(folder: Path) -> None:
    """A header that only an earlier version has would not match the library."""
    for header in [*folder.glob("doppio/**/*.h*"), *folder.glob("caffe/**/*.h*")]:
        is_ours = header.is_relative_to(folder / "doppio") or FORWARDS.fullmatch(
            header.read_bytes()
        )
        if is_ours:
            header.unlink()


def install_headers(paths: list[Path], table: Path, folder: Path) -> None:
    sources = {str(path): path.read_text(encoding="utf-8") for path in paths}
    remove_older_headers(folder)
    for path, text in installed_headers(sources, table.read_text(encoding="utf-8")).items():
        vacate(folder / path).write_text(text, encoding="utf-8")


def install_c_library(library: Path, header: Path, prefix: Path) -> None:
    """The file has the name of its SONAME. The link to it is for the linker."""
    copy(library, prefix / "lib" / library.name, 0o755)
    vacate(prefix / "lib/libdoppio.so").symlink_to(library.name)
    copy(header, prefix / "include/doppio.h")


def cuda_toolkit(link_flags: list[str]) -> Path | None:
    """The toolkit that the library was built with, if any."""
    folders = [Path(flag[2:]) for flag in link_flags if flag.startswith("-L")]
    return next((each.parent for each in folders if (each / "libcudart.so").exists()), None)


def install_build_files(program: Path, link_flags: list[str], prefix: Path) -> None:
    cuda = cuda_toolkit(link_flags)
    device = f"-DDOPPIO_CUDA -I{cuda}/include" if cuda else "-DCPU_ONLY"
    public = [
        flag for flag in link_flags if PUBLIC_LIBRARIES.search(flag) or (cuda and str(cuda) in flag)
    ]
    values = {
        "VERSION": output_of(program, "--version").split()[-1],
        "DEFINITIONS": f"{device} {DEFINITIONS}",
        "CPU_ONLY": "OFF" if cuda else "ON",
        "HAVE_CUDA": "ON" if cuda else "OFF",
        "PUBLIC_LIBRARIES": " ".join(public),
        "ALL_LIBRARIES": " ".join(link_flags),
    }
    for name, folder in TEMPLATES.items():
        text = (Path(__file__).parent / "templates" / name).read_text(encoding="utf-8")
        text = re.sub(r"@(\w+)@", lambda key: values[key[1]], text)
        vacate(prefix / folder / name).write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, fromfile_prefix_chars="@")
    parser.add_argument("prefix", type=Path)
    for part in ("program", "shared", "static", "link-flags", "test-main", "schema", "table"):
        parser.add_argument(f"--{part}", type=Path, required=True)
    for part in ("mpi-plugin", "c-library", "c-header"):
        parser.add_argument(f"--{part}", type=Path, required=True)
    parser.add_argument("--headers", type=Path, nargs="+", required=True)
    parts = parser.parse_args()
    prefix = parts.prefix
    try:
        install_programs(parts.program, prefix / "bin")
        install_completions(parts.program, prefix)
        copy(parts.shared, prefix / "lib/libcaffe.so", 0o755)
        copy(parts.mpi_plugin, prefix / "lib/libdoppio_mpi.so", 0o755)
        copy(parts.static, prefix / "lib/libcaffe.a")
        copy(parts.test_main, prefix / "lib/libcaffe_test_main.a")
        copy(parts.schema, prefix / "include/caffe/proto/caffe.proto")
        install_c_library(parts.c_library, parts.c_header, prefix)
        install_headers(parts.headers, parts.table, prefix / "include")
        install_build_files(parts.program, parts.link_flags.read_text().split(), prefix)
    except OSError as error:
        sys.exit(f"error: cannot install {error.filename}: {error.strerror}.")
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: the command to install does not run:\n{error.stderr}")
    print(f"Installed in {prefix}")


if __name__ == "__main__":
    main()
