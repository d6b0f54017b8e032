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
