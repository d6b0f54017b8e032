"""Blobs, and NumPy's views of them."""

import math
import operator
from collections.abc import Iterable
from typing import Any, Self, SupportsIndex

import numpy as np

from caffe import _native
from caffe._arrays import Array, ArraySource, as_array, is_read_only
from caffe._locks import NO_LOCK, Lock

Sizes = SupportsIndex | Iterable[SupportsIndex]

DLPACK_CPU = (1, 0)


class Blob:
    """A value and its gradient, `data` and `diff`, under one shape.

    Each is a view: NumPy and the net see each other's writes. A view keeps its memory alive, so it
    is safe after the net is gone. Once the blob has grown, an earlier view shows the old memory.

    The views are float32 even where the blob holds another `dtype`. `value` has that exactly.
    """

    _handle: _native.Blob
    _lock = NO_LOCK

    def __init__(self, *sizes: Sizes) -> None:
        """A blob of zeros, outside any net."""
        self._handle = _native.Blob(False)
        self.reshape(*sizes)

    @classmethod
    def _of(cls, handle: _native.Blob, lock: Lock = NO_LOCK) -> Self:
        blob = cls.__new__(cls)
        blob._handle = handle
        blob._lock = lock
        return blob

    @classmethod
    def from_dlpack(cls, tensor: ArraySource) -> Self:
        """A blob whose data is the memory of `tensor`: see `share`."""
        blob = cls()
        blob.share(tensor)
        return blob

    @property
    def data(self) -> Array:
        """A view of the value. Assigning to it copies into the blob."""
        return self._view(diff=False)

    @data.setter
    def data(self, values: ArraySource) -> None:
        if self._has_own_type():
            elements = np.empty(self.shape, self.dtype)
            elements[...] = as_array(values)
            self.value = elements
        else:
            self.data[...] = as_array(values)

    @property
    def value(self) -> Array:
        """A copy of the data, in `dtype`. Assigning to it sets the blob's shape too."""
        with self._lock:
            if self.count == 0:
                return np.empty(self.shape, self.dtype)
            memory: Any = self._handle.copy_of_elements()
            return np.ndarray(self.shape, self.dtype, memory)

    @value.setter
    def value(self, values: ArraySource) -> None:
        with self._lock:
            self._handle.set_elements(as_array(values).astype(self.dtype, "C", copy=False))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements, such as int64 for token ids. bfloat16 shows as float32."""
        with self._lock:
            return np.dtype(self._handle.dtype())

    @property
    def diff(self) -> Array:
        """A view of the gradient. Assigning to it copies into the blob."""
        return self._view(diff=True)

    @diff.setter
    def diff(self, values: ArraySource) -> None:
        self.diff[...] = as_array(values)

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
        with self._lock:
            return tuple(self._handle.shape())

    @property
    def count(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def num(self) -> int:
        """The size of axis 0 of at most four, or 1 if there is none."""
        return self._legacy_size(0)

    @property
    def channels(self) -> int:
        """The size of axis 1 of at most four, or 1 if there is none."""
        return self._legacy_size(1)

    @property
    def height(self) -> int:
        """The size of axis 2 of at most four, or 1 if there is none."""
        return self._legacy_size(2)

    @property
    def width(self) -> int:
        """The size of axis 3 of at most four, or 1 if there is none."""
        return self._legacy_size(3)

    def reshape(self, *sizes: Sizes) -> None:
        """Takes sizes, or one sequence of them. Growing past every earlier size gives zeros."""
        given: Any = sizes[0] if len(sizes) == 1 and np.iterable(sizes[0]) else sizes
        with self._lock:
            self._handle.reshape([operator.index(size) for size in given])

    def share(self, tensor: ArraySource) -> None:
        """Takes the shape of a row-major float32 array or tensor, and uses its memory as data."""
        array = as_array(tensor)
        if is_read_only(tensor):
            raise ValueError("a blob cannot use a read-only array. Assign it to `data` instead.")
        with self._lock:
            self._handle.share(array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        view = self.data
        return view.astype(view.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack__(self, **options: Any) -> Any:
        return self.data.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU

    def __repr__(self) -> str:
        return f"<caffe.Blob of shape {self.shape}>"

    def _has_own_type(self) -> bool:
        return self.dtype != self._view_type()

    def _view_type(self) -> np.dtype[Any]:
        return np.dtype(np.float64 if self._handle.is_double() else np.float32)

    def _result(self) -> Array:
        """A view of the data where that is exact, and otherwise a copy."""
        return self.value if self._has_own_type() else self.data

    def _view(self, diff: bool) -> Array:
        with self._lock:
            memory: Any = self._handle.pin(diff)
            return np.ndarray(self._handle.shape(), self._view_type(), memory)

    def _legacy_size(self, axis: int) -> int:
        shape = self.shape
        if len(shape) > 4:
            raise _native.Error(
                f"num, channels, height and width cannot describe {shape}. Use shape."
            )
        return shape[axis] if axis < len(shape) else 1


class BlobVec(list[Blob]):
    """A layer's weights, bottoms or tops."""

    def __init__(self, blobs: Iterable[Blob] = (), *, is_double: bool = False) -> None:
        super().__init__(blobs)
        self._is_double = is_double

    def __setitem__(self, index: SupportsIndex | slice, value: Any) -> None:
        """Has the blob at `index` take the shape of another, and share its data from now on."""
        pairs = (
            zip(self[index], value, strict=True)
            if isinstance(index, slice)
            else [(self[index], value)]
        )
        for blob, source in pairs:
            if not isinstance(source, Blob):
                raise TypeError(
                    f"only a Blob can replace a blob, not {type(source).__name__}. To write "
                    "values, assign to its .data[...]."
                )
            with blob._lock:
                blob._handle.share_blob(source._handle)

    def add_blob(self, *sizes: Sizes) -> None:
        """Appends a blob of zeros. A Python layer declares its weights so, in `setup`."""
        blob = Blob._of(_native.Blob(self._is_double))
        blob.reshape(*sizes)
        self.append(blob)
