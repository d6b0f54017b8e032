"""From what people pass as a model's inputs to arrays by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from caffe import Net
from caffe._arrays import Array, as_array
from caffe._spelling import suggestion

Arrays = dict[str, Array]

# As in the transformers library, a model of text may be given only its input_ids.
FILLED_BESIDE_TOKENS = {"attention_mask": 1, "token_type_ids": 0}


def to_array(source: Any) -> Array:
    """Also of a PyTorch tensor that has a gradient, or is on a GPU."""
    if hasattr(source, "detach"):
        source = source.detach().cpu()
    return np.asarray(source) if hasattr(source, "__array__") else as_array(source)


def is_array(source: object) -> bool:
    return hasattr(source, "__array__") or hasattr(source, "__dlpack__")


def count_items(arrays: Arrays) -> int:
    """The length of the first axis, which they must share."""
    lengths = {name: len(array) if array.ndim else 0 for name, array in arrays.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"these must have the same number of items, but have {lengths}.")
    return next(iter(lengths.values()))


def converted(name: str, array: Array, dtype: np.dtype[Any]) -> Array:
    """In another element type. Refuses to cut off fractions."""
    try:
        with np.errstate(invalid="ignore"):
            result = array.astype(dtype, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers, but: {error}") from None
    if dtype.kind != "f" and array.dtype.kind == "f" and not np.array_equal(result, array):
        raise ValueError(f"{name} takes {dtype}, but was given numbers that it cannot hold.")
    return result


def require_finite(name: str, array: Array) -> None:
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"{name} has a NaN or an infinity. Fill in or drop the missing values.")


class Inputs:
    """The inputs that a net declares."""

    def __init__(self, net: Net) -> None:
        self.names = list(net.inputs)
        self._shapes = {name: net.blobs[name].shape for name in self.names}
        self._dtypes = {name: net.blobs[name].dtype for name in self.names}

    def named(self, x: Any, /, **more: Any) -> Arrays:
        """From a mapping, a tuple in the order of the inputs, or one array. Nothing is copied."""
        if not isinstance(x, Mapping):
            in_order = x if isinstance(x, tuple) else (x,)
            if len(in_order) > len(self.names):
                raise TypeError(f"the model takes {self.names}, but got {len(in_order)} arrays.")
            x = dict(zip(self.names, in_order, strict=False))
        if repeated := more.keys() & x.keys():
            raise TypeError(f'the model was given "{min(repeated)}" twice.')
        x = {**x, **more}
        for name in x:
            if name not in self.names:
                raise TypeError(
                    f'the model has no input "{name}". It takes {self.names}.'
                    + suggestion(name, self.names)
                )
        arrays = {name: to_array(source) for name, source in x.items()}
        for name in self.names:
            if name in FILLED_BESIDE_TOKENS and name not in arrays and "input_ids" in arrays:
                value = FILLED_BESIDE_TOKENS[name]
                arrays[name] = np.broadcast_to(value, arrays["input_ids"].shape)
            if name not in arrays:
                raise TypeError(f'the input "{name}" is missing. The model takes {self.names}.')
            self._check_rank(name, arrays[name])
        return {name: arrays[name] for name in self.names}

    def could_be(self, arrays: Sequence[Any]) -> bool:
        """Whether these have the ranks of the first inputs."""
        ranks = [len(self._shapes[name]) for name in self.names]
        return [getattr(array, "ndim", None) for array in arrays] == ranks[: len(arrays)]

    def typed(self, arrays: Arrays) -> Arrays:
        return {
            name: converted(f'the input "{name}"', array, self._dtypes[name])
            for name, array in arrays.items()
        }

    def _check_rank(self, name: str, array: Array) -> None:
        declared = self._shapes[name]
        if array.ndim == len(declared) or declared == (0,):  # That one has no shape.
            return
        advice = " For a batch of one item, pass x[None]." if array.shape == declared[1:] else ""
        raise ValueError(
            f'the input "{name}" has {len(declared)} axes, as in {declared}, but was given an '
            f"array of shape {array.shape}.{advice}"
        )
