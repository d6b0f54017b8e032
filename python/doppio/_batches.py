"""Data as batches, whether it came as arrays or from an iterable."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from doppio._inputs import Arrays, Inputs, count_items, is_array, require_finite, to_array

# Where a batch that is a mapping has its targets.
TARGET_KEYS = ("labels", "label", "targets", "target", "y")


@dataclass
class Batch:
    x: Arrays
    y: Any  # An array, arrays by name, or None.

    def __len__(self) -> int:
        return len(next(iter(self.x.values())))


@dataclass
class Batches:
    """Each loop over it is one epoch."""

    inputs: Inputs
    start_epoch: Callable[[], Iterable[Batch]]
    length: int | None = None  # For an iterable that has a len, set when an epoch starts.
    runs_once: bool = False
    targets: Any = None  # All of them, where the data is arrays.

    def __iter__(self) -> Iterator[Batch]:
        is_empty = True
        for batch in self.start_epoch():
            is_empty = False
            x = self.inputs.typed(batch.x)
            for name, array in x.items():
                require_finite(f'the input "{name}"', array)
            yield Batch(x, batch.y)
        if is_empty:
            raise ValueError("the data has no batches, or has been used up.")


def batches_of(
    inputs: Inputs,
    x: Any,
    y: Any,
    batch_size: int,
    *,
    shuffler: np.random.Generator | None = None,
    needs_targets: bool = True,
) -> Batches:
    """Of arrays. With no `y`, `x` may also be one large batch, batches, or a function for those."""
    if y is not None:
        return _cut(inputs, Batch(inputs.named(x), _targets(y)), batch_size, shuffler)
    is_one_batch = isinstance(x, tuple) and not all(map(_is_batch, x))
    if is_one_batch or is_array(x) or isinstance(x, Mapping):
        return _cut(inputs, _split(inputs, x, needs_targets), batch_size, shuffler)
    if not (callable(x) or isinstance(x, Iterable)) or isinstance(x, str | bytes):
        raise TypeError(
            "the data must be arrays, or an iterable of batches such as a DataLoader, not a "
            f"{type(x).__name__}."
        )

    def start_epoch() -> Iterator[Batch]:
        given = x if isinstance(x, Iterable) else x()
        batches.length = _length_of(given)
        return (_split(inputs, batch, needs_targets) for batch in given)

    batches = Batches(inputs, start_epoch, runs_once=isinstance(x, Iterator))
    return batches


def validation_batches(inputs: Inputs, data: Any, batch_size: int) -> Batches:
    """They can be looped over again. A list [x, y] counts as a pair."""
    if isinstance(data, list) and len(data) == 2 and not all(map(_is_batch, data)):
        data = tuple(data)
    return batches_of(inputs, list(data) if isinstance(data, Iterator) else data, None, batch_size)


def require_batch_size(size: int) -> None:
    if size < 1:
        raise ValueError(f"batch_size is {size}, but must be at least 1.")


def _cut(
    inputs: Inputs, data: Batch, batch_size: int, shuffler: np.random.Generator | None
) -> Batches:
    require_batch_size(batch_size)
    targets = {} if data.y is None else data.y if isinstance(data.y, dict) else {"y": data.y}
    count = count_items(data.x | targets)
    starts = list(range(0, count, batch_size))
    if count % batch_size == 1 and count > 1:
        starts.pop()  # BatchNorm cannot train on one item, so that joins the batch before it.

    def start_epoch() -> Iterator[Batch]:
        order = None if shuffler is None else shuffler.permutation(count)
        for start, end in zip(starts, [*starts[1:], count], strict=False):
            rows = slice(start, end) if order is None else order[start:end]
            yield Batch(_rows_of(data.x, rows), _rows_of(data.y, rows))

    return Batches(inputs, start_epoch, len(starts), targets=data.y)


def _rows_of(arrays: Any, rows: Any) -> Any:
    if isinstance(arrays, dict):
        return {name: array[rows] for name, array in arrays.items()}
    return None if arrays is None else arrays[rows]


def _split(inputs: Inputs, batch: Any, needs_targets: bool) -> Batch:
    x, y = batch, None
    if isinstance(batch, Mapping):
        keys = (key for key in TARGET_KEYS if key in batch and key not in inputs.names)
        y = next((batch[key] for key in keys), None)
        x = {name: batch[name] for name in inputs.names if name in batch}
    elif isinstance(batch, tuple | list) and len(batch) == 1:
        x = batch[0]
    elif isinstance(batch, tuple | list) and (needs_targets or not inputs.could_be(batch)):
        x, y = batch[0] if len(batch) == 2 else tuple(batch[:-1]), batch[-1]
    # A DataLoader turns a tuple of inputs into a list. A longer list holds the items of one input.
    if isinstance(x, list) and len(x) <= len(inputs.names) and all(map(is_array, x)):
        x = tuple(x)
    return Batch(inputs.named(x), _targets(y))


def _targets(y: Any) -> Any:
    if isinstance(y, Mapping):
        return {name: to_array(source) for name, source in y.items()}
    return None if y is None else to_array(y)


def _is_batch(item: Any) -> bool:
    if isinstance(item, Mapping):
        return any(key in item for key in TARGET_KEYS)
    if not isinstance(item, tuple | list) or len(item) < 2:
        return False
    return isinstance(item[0], Mapping | tuple) or getattr(item[0], "ndim", 0) > 0


def _length_of(batches: Any) -> int | None:
    try:
        return len(batches)
    except TypeError:  # A DataLoader has __len__ even where its data set does not.
        return None
