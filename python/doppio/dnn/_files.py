"""A model's two files, each given as a path or as its contents."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from caffe import Error
from caffe._arrays import Array, PathLike

Source: TypeAlias = PathLike | bytearray | memoryview | Array
Result = TypeVar("Result")

LONGEST_PATH = 4096


@dataclass(frozen=True)
class File:
    name: str  # The path, or for a buffer what messages call it.
    contents: bytes | None = None

    def read_bytes(self) -> bytes:
        return Path(self.name).read_bytes() if self.contents is None else self.contents

    def read_with(self, reader: Callable[[bytes], Result]) -> Result:
        """Calls one of the library's readers, which take a path."""
        if self.contents is None:
            return reader(os.fsencode(self.name))
        with _in_memory(self.contents) as path:
            try:
                return reader(os.fsencode(path))
            except Error as error:
                raise Error(str(error).replace(path, self.name)) from None


def file_of(source: Source | None, buffer_name: str) -> File | None:
    """None for an empty path or buffer. Bytes are a path only if there is such a file."""
    if source is None:
        return None
    if isinstance(source, str | os.PathLike) or _names_a_file(source):
        path = os.fsdecode(source)  # type: ignore[arg-type]
        return File(path) if path else None
    if not isinstance(source, bytes | bytearray | memoryview | np.ndarray):
        raise Error(f"a model's file is a path or a buffer, not a {type(source).__name__}.")
    contents = source.tobytes() if isinstance(source, np.ndarray) else bytes(source)
    return File(buffer_name, contents) if contents else None


def _names_a_file(source: object) -> bool:
    is_short = isinstance(source, bytes) and len(source) < LONGEST_PATH
    return is_short and os.path.isfile(source)  # type: ignore[arg-type]  # noqa: PTH113


@contextmanager
def _in_memory(contents: bytes) -> Iterator[str]:
    with os.fdopen(os.memfd_create("model"), "wb") as file:
        file.write(contents)
        file.flush()
        yield f"/proc/self/fd/{file.fileno()}"
