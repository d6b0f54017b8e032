"""A net's weights: those of its file, and those that a script has assigned."""

import math
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

import numpy as np

from caffe import Blob, Error, _native
from caffe._arrays import Array, ArraySource, as_array
from caffe.proto import caffe_pb2
from doppio.dnn._definition import Node
from doppio.dnn._files import File

# The types that have a bias if they are given one, and the blocks that must say so.
OPTIONAL_BIAS = {
    "Convolution": "convolution_param",
    "ConvolutionDepthwise": "convolution_param",
    "Deconvolution": "convolution_param",
    "InnerProduct": "inner_product_param",
}


class Weights:
    def __init__(self, file: File | None, nodes: Sequence[Node]) -> None:
        self._source = file.name if file else ""
        self._stored = file.read_with(_native.read_weights) if file else _native.Weights()
        self._assigned: dict[str, list[Array]] = {}

        # Layers of one name pair up in order.
        listed = self._stored.layers()
        waiting: dict[str, deque[int]] = defaultdict(deque)
        for index, (name, count) in enumerate(listed):
            if count > 0:
                waiting[name].append(index)
        self._indices = {
            node.name: waiting[node.stored_name].popleft()
            for node in nodes
            if waiting[node.stored_name]
        }
        self._counts = {name: listed[index][1] for name, index in self._indices.items()}

    def get(self, node: Node) -> tuple[Array, ...]:
        """Copies, with at least two axes each."""
        if node.name in self._assigned:
            arrays = [array.copy() for array in self._assigned[node.name]]
        elif node.name in self._indices:
            arrays = [Blob._of(blob).value for blob in self._stored.blobs(self._indices[node.name])]
        else:
            return ()
        if node.type == "InnerProduct":
            arrays = [array.reshape(-1, *array.shape[-1:]) for array in arrays]
        return tuple(array.reshape(-1, 1) if array.ndim < 2 else array for array in arrays)

    def assign(self, node: Node, arrays: Iterable[ArraySource]) -> None:
        self._assigned[node.name] = [np.array(as_array(each), np.float32) for each in arrays]
        self._counts[node.name] = len(self._assigned[node.name])
        self._indices.pop(node.name, None)

    def fit(self, net: caffe_pb2.NetParameter) -> None:
        """Has each layer declare as many blobs as it will be given."""
        for layer, following in zip(net.layer, [*net.layer[1:], None], strict=True):
            count = self._counts.get(layer.name, 0)
            if count > 0 and layer.type in OPTIONAL_BIAS:
                getattr(layer, OPTIONAL_BIAS[layer.type]).bias_term = count > 1
                del layer.param[count:]
            elif count == 5 and layer.type == "BatchNorm":  # NVCaffe's.
                has_scale = following is not None and following.type == "Scale"
                if not has_scale or following.name in self._counts:  # type: ignore[union-attr]
                    layer.batch_norm_param.scale_bias = True

    def load_into(self, net: _native.Net) -> None:
        """Raises if a layer is left without its weights."""
        fresh = self._stored.load_into(net, self._indices, os.fsencode(self._source))
        ids = {name: index for index, name in enumerate(net.layer_names())}
        for name, arrays in self._assigned.items():
            if blobs := net.weights(ids[name]):
                _write(name, arrays, [Blob._of(blob) for blob in blobs])
        # A Normalize that has no factors only normalises.
        missing = [
            f'"{name}"'
            for name in fresh
            if name not in self._assigned and net.layer_type(ids[name]) != "Normalize"
        ]
        if missing:
            others = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
            cause = f"{self._source} has no weights" if self._source else "no weights were read"
            raise Error(
                f"{cause} for {', '.join(missing[:3])}{others}. Pass the model's .caffemodel to "
                "readNetFromCaffe, or assign to getLayer(name).blobs."
            )


def _write(layer: str, arrays: Sequence[Array], blobs: Sequence[Blob]) -> None:
    given, needed = [array.shape for array in arrays], [blob.shape for blob in blobs]
    if list(map(math.prod, given)) != list(map(math.prod, needed)):
        raise Error(f'layer "{layer}" was assigned blobs of {given}, but needs {needed}.')
    for array, blob in zip(arrays, blobs, strict=True):
        blob.value = array.reshape(blob.shape)
