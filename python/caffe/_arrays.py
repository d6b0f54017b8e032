"""What the package takes as arrays and as paths."""

import os
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...


Array: TypeAlias = NDArray[Any]
ArraySource: TypeAlias = ArrayLike | SupportsDLPack
PathLike: TypeAlias = str | bytes | os.PathLike[str]


def as_array(source: ArraySource) -> Array:
    """The same memory as a NumPy array, if it is an array or a tensor of any library."""
    value: Any = source
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    return np.asarray(value)


def is_read_only(source: ArraySource) -> bool:
    """Whether its owner forbids writing. `as_array` says so of any tensor of DLPack before 1.0."""
    value: Any = source
    try:
        if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
            value.__dlpack__()  # That version has no flag for it, so a read-only tensor refuses.
    except BufferError:
        return True
    return not np.asarray(value).flags.writeable
