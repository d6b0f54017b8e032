"""The net that runs: built for the first inputs that it gets, and reshaped for later ones."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from caffe import TEST, Error, _native
from caffe._arrays import Array
from caffe.proto import caffe_pb2
from doppio.dnn._custom_layers import LayerClass, Shape, adapter_for, providing
from doppio.dnn._definition import Definition, Output
from doppio.dnn._options import options_of
from doppio.dnn._weights import Weights


class Engine:
    """Layers are known by OpenCV's ids. It has shapes at once, and weights after `load`."""

    def __init__(
        self,
        definition: Definition,
        weights: Weights,
        classes: Mapping[str, LayerClass],
        input_shapes: Sequence[Sequence[int]],
    ) -> None:
        self._definition = definition
        self._weights = weights
        net = caffe_pb2.NetParameter()
        net.CopyFrom(definition.options)
        instances = {}
        for node in definition.nodes:
            if node.type in classes:
                options = options_of(node.definition) | node.own_options
                instances[node.name] = classes[node.type](options, weights.get(node))
            is_custom = node.name in instances
            net.layer.append(adapter_for(node.definition) if is_custom else node.definition)
        for shape in input_shapes:
            net.layer[0].input_param.shape.add(dim=shape)
        weights.fit(net)
        with providing(instances):
            self._net = _native.build_net(net.SerializeToString(), False, TEST, 0, [], b"")

        indices = {name: index for index, name in enumerate(self._net.layer_names())}
        self._indices = [indices[node.name] for node in definition.nodes]
        self._blobs = dict(zip(self._net.blob_names(), self._net.blobs(), strict=True))
        self._inputs = [self._blobs[name] for name in definition.inputs]
        self._detectors = {
            layer
            for layer, node in enumerate(definition.nodes)
            if node.type == "DetectionOutput" and node.name not in instances
        }
        self._wanted: Sequence[Output] = ()
        self._last = 0

    def load(self, on_gpu: bool) -> None:
        self._weights.load_into(self._net)
        if on_gpu:
            try:
                self._net.set_gpu(0)
            except Error:
                warnings.warn("Doppio finds no GPU, so the net runs on the CPU.", stacklevel=1)

    def run(self, inputs: Sequence[Array], wanted: Sequence[Output]) -> list[Array]:
        """Computes only what `wanted` needs. Nothing may write to `inputs` afterwards."""
        if wanted != self._wanted:
            self._net.keep([self._definition.blob_of(output) for output in wanted])
            self._last = max(self._indices[output.layer] for output in wanted)
            self._wanted = wanted
        for blob, values in zip(self._inputs, inputs, strict=True):
            blob.borrow_elements(values)
        self._net.forward(0, self._last)
        return [self._result(output) for output in wanted]

    def nanoseconds(self) -> list[int]:
        """Of each layer in the last pass. Fused layers count for the first of them."""
        times = self._net.nanoseconds()
        return [times[index] if times else 0 for index in self._indices]

    def flops(self, layer: int) -> int:
        return round(self._net.flops(self._indices[layer]))

    def bottom_shapes(self, layer: int) -> list[Shape]:
        names = self._definition.nodes[layer].definition.bottom
        return [self._shape(name) for name in names] if layer else self.top_shapes(0)

    def top_shapes(self, layer: int) -> list[Shape]:
        if rows := self._detection_rows(layer):
            return [(1, 1, rows, 7)]
        return [self._shape(name) for name in self._definition.nodes[layer].definition.top]

    def _shape(self, blob: str) -> Shape:
        return tuple(self._blobs[blob].shape())

    def _result(self, output: Output) -> Array:
        blob = self._blobs[self._definition.blob_of(output)]
        shape = blob.shape()
        memory: Any = blob.copy_of_elements() if all(shape) else None
        values: Array = np.ndarray(shape, blob.dtype(), memory)
        if output.layer in self._detectors:
            return _padded_detections(values, self._detection_rows(output.layer))
        return values if len(shape) >= 2 else values.reshape(-1, 1)

    def _detection_rows(self, layer: int) -> int:
        """The rows that OpenCV gives a DetectionOutput's results, or 0 if they have no limit."""
        if layer not in self._detectors:
            return 0
        definition = self._definition.nodes[layer].definition
        images = self._shape(definition.bottom[0])[0]
        return max(definition.detection_output_param.keep_top_k, 0) * images


def _padded_detections(detections: Array, rows: int) -> Array:
    """Caffe gives rows of -1 if it finds nothing. OpenCV fills its room with rows of zeros."""
    found = detections[0, 0] if detections[0, 0, 0, 1] >= 0 else detections[0, 0, :0]
    padded = np.zeros((1, 1, max(rows, len(found), 1), 7), np.float32)
    padded[0, 0, : len(found)] = found
    return padded
