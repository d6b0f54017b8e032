"""Running a net over more items than its batch holds."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from caffe._arrays import Array, ArraySource, as_array
from caffe._blob import Blob

Arrays = dict[str, Array]


def run_batches(
    run: Callable[[Arrays], list[Arrays]],
    sources: Mapping[str, ArraySource],
    blobs: Mapping[str, Blob],
) -> list[Arrays]:
    """Calls `run` on each batch of `sources`, and joins what it returns along the first axis.

    The last batch is filled up with zeros, and their results are dropped. A result that is not one
    for each item, such as a loss, is kept whole for each batch.
    """
    arrays = {name: as_array(source) for name, source in sources.items()}
    counts = {name: len(array) for name, array in arrays.items()}
    if len(set(counts.values())) != 1 or 0 in counts.values():
        raise ValueError(f"each array needs the same number of items, from 1 up, not {counts}.")
    if unknown := sorted(arrays.keys() - blobs.keys()):
        raise ValueError(f"the net has no blobs {unknown}.")
    name, count = next(iter(counts.items()))
    size = blobs[name].shape[0]

    batches = [
        [_trimmed(result, size, count - index * size) for result in run(batch)]
        for index, batch in enumerate(batches_of(arrays, size))
    ]
    return [
        {key: np.concatenate([batch[key] for batch in result]) for key in result[0]}
        for result in zip(*batches, strict=True)
    ]


def batches_of(arrays: Arrays, size: int) -> Iterator[Arrays]:
    """Each `size` items of the arrays in turn. The last batch is filled up with zeros."""
    for start in range(0, max(map(len, arrays.values())), size):
        yield {name: _padded(array[start : start + size], size) for name, array in arrays.items()}


def _padded(items: Array, size: int) -> Array:
    if len(items) == size:
        return items
    return np.concatenate([items, np.zeros((size - len(items), *items.shape[1:]), items.dtype)])


def _trimmed(views: Arrays, size: int, items: int) -> Arrays:
    return {
        name: np.array(view[:items] if view.shape[:1] == (size,) else view, ndmin=1)
        for name, view in views.items()
    }
