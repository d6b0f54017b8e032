"""Layers written in Python for OpenCV, which run as Caffe's Python layers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeAlias

import numpy as np

import caffe
from caffe._arrays import Array
from caffe.proto import caffe_pb2
from doppio.dnn._options import Options

Shape: TypeAlias = tuple[int, ...]


class CustomLayer(Protocol):
    def getMemoryShapes(self, inputs: list[Shape], /) -> Sequence[Sequence[int]]: ...
    def forward(self, inputs: tuple[Array, ...], /) -> Sequence[Array]: ...


LayerClass: TypeAlias = Callable[[Options, tuple[Array, ...]], CustomLayer]

_classes: dict[str, list[LayerClass]] = defaultdict(list)
_instances: ContextVar[Mapping[str, CustomLayer]] = ContextVar("instances")


def registerLayer(type: str, layer_class: LayerClass) -> None:
    """Has `layer_class(options, blobs)` run this type of layer, in nets that have yet to run."""
    if not callable(layer_class):
        raise TypeError(f"a layer's class must be callable, unlike {layer_class!r}.")
    _classes[type].append(layer_class)


def unregisterLayer(type: str) -> None:
    """Takes back the latest class of this type."""
    del _classes[type][-1:]


def registered_classes() -> dict[str, LayerClass]:
    return {type: classes[-1] for type, classes in _classes.items() if classes}


def adapter_for(layer: caffe_pb2.LayerParameter) -> caffe_pb2.LayerParameter:
    """What takes the place of a custom layer in a net that is built under `providing`."""
    adapter = caffe_pb2.LayerParameter(
        name=layer.name, type="Python", bottom=layer.bottom, top=layer.top
    )
    adapter.source_location.CopyFrom(layer.source_location)
    adapter.python_param.module = __name__
    adapter.python_param.layer = Adapter.__name__
    return adapter


@contextmanager
def providing(instances: Mapping[str, CustomLayer]) -> Iterator[None]:
    """Hands the adapters that are built meanwhile their layers, by name."""
    token = _instances.set(instances)
    try:
        yield
    finally:
        _instances.reset(token)


class Adapter(caffe.Layer):
    def __init__(self, definition: caffe_pb2.LayerParameter) -> None:
        super().__init__(definition)
        self._layer = _instances.get()[definition.name]
        self._input_shapes: list[Shape] | None = None
        self._output_shapes: list[Shape] = []

    def reshape(self, bottom: caffe.BlobVec, top: caffe.BlobVec) -> None:
        shapes = [blob.shape for blob in bottom]
        if shapes != self._input_shapes:
            given = self._layer.getMemoryShapes(list(shapes))
            self._output_shapes = [tuple(map(int, shape)) for shape in given]
            self._require(len(given) >= len(top), f"gave {len(given)} shapes for {len(top)} tops")
            self._input_shapes = shapes
        for blob, shape in zip(top, self._output_shapes, strict=False):
            blob.reshape(shape)

    def forward(self, bottom: caffe.BlobVec, top: caffe.BlobVec) -> None:
        results: Any = self._layer.forward(tuple(blob.value for blob in bottom))
        shapes = [np.shape(result) for result in results]
        self._require(
            shapes == self._output_shapes,
            f"promised {self._output_shapes}, but forward gave {shapes}",
        )
        for blob, result in zip(top, results, strict=False):
            blob.value = result

    def _require(self, condition: bool, fault: str) -> None:
        if not condition:
            raise caffe.Error(f"{type(self._layer).__name__}.getMemoryShapes {fault}.")
