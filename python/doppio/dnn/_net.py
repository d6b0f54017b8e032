"""OpenCV 4's `Net`."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from caffe import Error
from caffe._arrays import Array, ArraySource, as_array
from caffe._locks import new_lock
from caffe._spelling import suggestion
from doppio.dnn._backends import is_gpu
from doppio.dnn._custom_layers import LayerClass, Shape, registered_classes
from doppio.dnn._definition import Definition, Output
from doppio.dnn._engine import Engine
from doppio.dnn._errors import raises_cv2_error
from doppio.dnn._layer import Layer
from doppio.dnn._weights import Weights

LayerId: TypeAlias = SupportsIndex | str
ShapesByLayer: TypeAlias = tuple[tuple[Array, ...], ...]

FLOAT_BYTES = 4
NO_INPUT = (
    "the net has no input, as its definition reads data from files. Use the model's "
    "deploy.prototxt, or put an Input layer in place of the data layer."
)


class Net:
    """What `readNetFromCaffe` gives. Layers have ids from 1, in the order of `getLayerNames`."""

    def __init__(self, definition: Definition, weights: Weights) -> None:
        self._definition = definition
        self._weights = weights
        self._input_names = definition.inputs
        self._inputs: dict[int, Array] = {}
        self._classes: dict[str, LayerClass] = {}
        self._on_gpu = False
        self._engine: Engine | None = None  # From the first pass on.
        self._lock = new_lock()

    # Running.

    @raises_cv2_error
    def setInput(
        self, blob: ArraySource, name: str = "", scalefactor: float = 1.0, mean: ArrayLike = ()
    ) -> None:
        """Copies `(blob - mean) * scalefactor`, of any size, to the named input or the first.

        `mean` has a number for each channel. Those that it lacks are 0.
        """
        given: Any = blob
        values = np.array(
            as_array(given.get() if hasattr(given, "get") else given), np.float32, order="C"
        )
        if values.ndim == 0 or values.size == 0:
            raise Error(f"setInput needs an array such as blobFromImage gives, not {blob!r}.")
        if not (isinstance(mean, tuple) and not mean):
            _subtract_from_channels(np.ravel(0 if mean is None else mean), values)
        if scalefactor != 1:
            values *= np.float32(scalefactor)
        self._inputs[self._input_index(name)] = values

    @overload
    def forward(self, outputName: str | None = None) -> Array: ...
    @overload
    def forward(self, outBlobNames: Iterable[str]) -> tuple[Array, ...]: ...
    @overload
    def forward(self, outputBlobs: object, outputName: str) -> tuple[Array, ...]: ...

    @raises_cv2_error
    def forward(self, *arguments: Any, **named: Any) -> Array | tuple[Array, ...]:
        """The first output of the named layer or of the last; for a list, that of each layer.

        With `outputBlobs`, which is not written to, it gives all the outputs of one layer.
        """
        if unknown := named.keys() - {"outputName", "outBlobNames", "outputBlobs"}:
            raise TypeError(f"forward takes no argument {min(unknown)}.")
        first = arguments[0] if arguments else named.get("outBlobNames", named.get("outputName"))
        if first is None or isinstance(first, str):
            if len(arguments) < 2 and "outputBlobs" not in named:
                return self._run([self._definition.find(first or "")])[0]
        elif (names := list(first)) and isinstance(names[0], str):
            return tuple(self._run([self._definition.find(name) for name in names]))
        name = arguments[1] if len(arguments) > 1 else named.get("outputName")
        return self.forwardAndRetrieve([name or ""])[0]

    @raises_cv2_error
    def forwardAndRetrieve(self, outBlobNames: Iterable[str]) -> tuple[tuple[Array, ...], ...]:
        """All the outputs of each of these layers."""
        groups = [self._definition.outputs_of(self._id_of(name)) for name in outBlobNames]
        results = iter(
            self._run([output for group in groups for output in group]) if groups else ()
        )
        return tuple(tuple(next(results) for _ in group) for group in groups)

    def setInputsNames(self, inputBlobNames: Iterable[str]) -> None:
        """Gives the inputs, in their order, other names for `setInput`."""
        names = list(inputBlobNames)[: len(self._input_names)]
        self._input_names[: len(names)] = names

    @raises_cv2_error
    def setInputShape(self, inputName: str, shape: Sequence[int]) -> None:
        """Has no effect: an input takes the shape of what it is given."""
        self._input_index(inputName)

    def setPreferableBackend(self, backendId: int) -> None:
        """Has no effect: the target decides."""

    def setPreferableTarget(self, targetId: int) -> None:
        """CUDA's targets run on a GPU if there is one, and all others on the CPU."""
        if is_gpu(targetId) != self._on_gpu:
            self._on_gpu = is_gpu(targetId)
            self._drop_engine()

    def enableFusion(self, fusion: bool) -> None:
        """Has no effect: fusion never hides a layer's output."""

    def enableWinograd(self, useWinograd: bool) -> None:
        """Has no effect."""

    def getPerfProfile(self) -> tuple[int, Array]:
        """The nanoseconds, which are `cv2.getTickCount`'s, of the last pass and of each layer."""
        with self._lock:
            times = (
                self._engine.nanoseconds() if self._engine else [0] * len(self._definition.nodes)
            )
        return sum(times[1:]), np.array(times[1:], np.float64)

    # Layers.

    def empty(self) -> bool:
        return len(self._definition.nodes) == 1

    def getLayerNames(self) -> tuple[str, ...]:
        return tuple(node.name for node in self._definition.nodes[1:])

    def getLayerId(self, layer: str) -> int:
        """-1 if there is none of that name."""
        return self._definition.ids.get(layer, -1)

    @raises_cv2_error
    def getLayer(self, layerId: LayerId = -1, *, layerName: str | None = None) -> Layer:
        node = self._definition.nodes[self._id_of(layerId if layerName is None else layerName)]
        return Layer(node, self._weights, self._drop_engine)

    def getLayerTypes(self) -> tuple[str, ...]:
        return tuple(sorted({node.type for node in self._definition.nodes}))

    def getLayersCount(self, layerType: str) -> int:
        return sum(node.type == layerType for node in self._definition.nodes)

    def getUnconnectedOutLayers(self) -> Array:
        """The ids of the layers whose outputs nothing reads."""
        return np.array(self._definition.unconnected(), np.int32)

    def getUnconnectedOutLayersNames(self) -> tuple[str, ...]:
        return tuple(self._definition.nodes[layer].name for layer in self._definition.unconnected())

    @raises_cv2_error
    def getParam(self, layer: LayerId, numParam: int = 0) -> Array:
        return self._blobs_with(layer, numParam)[numParam]

    @raises_cv2_error
    def setParam(self, layer: LayerId, numParam: int, blob: ArraySource) -> None:
        blobs = self._blobs_with(layer, numParam)
        blobs[numParam] = as_array(blob)
        self.getLayer(layer).blobs = blobs

    # Sizes. Each takes the input's shape, or a list with that of each input.

    @raises_cv2_error
    def getFLOPS(self, *arguments: Any, **named: Any) -> int:
        """Of the net, or of the layer whose id comes first, as `doppio inspect` counts them."""
        layers, outline = self._outline(*arguments, **named)
        return sum(map(outline.flops, layers))

    @raises_cv2_error
    def getMemoryConsumption(self, *arguments: Any, **named: Any) -> tuple[int, int]:
        """The bytes of the weights and of the outputs of all layers, or of the one named first."""
        layers, outline = self._outline(*arguments, **named)
        weights = sum(blob.nbytes for layer in layers for blob in self.getLayer(layer).blobs)
        outputs = sum(math.prod(shape) for layer in layers for shape in outline.top_shapes(layer))
        return weights, outputs * FLOAT_BYTES

    @raises_cv2_error
    def getLayersShapes(
        self, *arguments: Any, **named: Any
    ) -> tuple[Array, ShapesByLayer, ShapesByLayer]:
        """The ids from 0, and for each the shapes of its inputs and of its outputs."""
        layers, outline = self._outline(*arguments, **named)
        bottoms = tuple(_as_arrays(outline.bottom_shapes(layer)) for layer in layers)
        tops = tuple(_as_arrays(outline.top_shapes(layer)) for layer in layers)
        return np.array(layers, np.int32), bottoms, tops

    def __repr__(self) -> str:
        outputs = list(self.getUnconnectedOutLayersNames())
        return f"<doppio.dnn.Net {self._input_names} -> {outputs}>"

    def _run(self, wanted: list[Output]) -> list[Array]:
        with self._lock:
            if len(self._inputs) < len(self._input_names):
                unset = [name for i, name in enumerate(self._input_names) if i not in self._inputs]
                raise Error(f'the input "{unset[0]}" has no value. Call setInput before forward.')
            inputs = [self._inputs[i] for i in range(len(self._inputs))]
            if self._engine is None:
                self._engine = self._loaded_engine([values.shape for values in inputs])
            try:
                return self._engine.run(inputs, wanted)
            except Error as error:
                raise Error(f"{error}{self._note_on_shapes(inputs)}") from None

    def _note_on_shapes(self, inputs: list[Array]) -> str:
        """A pass mostly fails because an input is not the blob that the net was made for."""
        for values, declared in zip(inputs, self._definition.input_shapes, strict=False):
            if declared and values.shape != declared:
                return (
                    f" setInput was given {values.shape}, and the definition declares {declared}. "
                    "cv2.dnn.blobFromImage makes such a blob from an image."
                )
        return ""

    def _loaded_engine(self, shapes: list[Shape]) -> Engine:
        """Layers past those that are asked for, such as a classifier's, may fit only the shapes
        that the definition declares. The engine then starts from those."""
        declared = self._definition.input_shapes
        try:
            engine = self._new_engine(shapes)
            engine.load(self._on_gpu)
        except Error:
            if shapes == declared or len(declared) != len(shapes) or not all(declared):
                raise
            return self._loaded_engine(declared)
        return engine

    def _new_engine(self, shapes: Sequence[Sequence[int]]) -> Engine:
        if not self._input_names:
            raise Error(NO_INPUT)
        self._classes |= registered_classes()  # Those that it has run with stay.
        return Engine(self._definition, self._weights, self._classes, shapes)

    def _drop_engine(self) -> None:
        with self._lock:
            self._engine = None

    def _outline(self, *arguments: Any, **named: Any) -> tuple[list[int], Engine]:
        """The layers that the arguments ask about, and a net of their shapes with no weights."""
        *layer, shapes = *arguments, *(named[key] for key in sorted(named))
        shapes = [shapes] if np.ndim(shapes[0]) == 0 else shapes
        if len(shapes) != len(self._input_names):
            raise Error(f"the net takes {self._input_names}, but was given {len(shapes)} shapes.")
        layers = [self._id_of(layer[0])] if layer else list(range(len(self._definition.nodes)))
        return layers, self._new_engine([list(map(int, shape)) for shape in shapes])

    def _id_of(self, layer: LayerId) -> int:
        if isinstance(layer, str):
            return self._definition.find(layer).layer
        if not 0 <= operator.index(layer) < len(self._definition.nodes):
            raise Error(
                f"the net has no layer with the id {layer}. Its ids go from 0 to "
                f"{len(self._definition.nodes) - 1}, and getLayerId gives -1 for an unknown name."
            )
        return operator.index(layer)

    def _input_index(self, name: str | None) -> int:
        if name in self._input_names:
            return self._input_names.index(name)
        if not self._input_names:
            raise Error(NO_INPUT)
        if name:
            hint = suggestion(name, self._input_names) or f" It has {self._input_names}."
            raise Error(f'the net has no input "{name}".{hint}')
        return 0

    def _blobs_with(self, layer: LayerId, index: int) -> list[Array]:
        found = self.getLayer(layer)
        blobs = list(found.blobs)
        if not 0 <= index < len(blobs):
            raise Error(f'layer "{found.name}" has {len(blobs)} blobs, so none is number {index}.')
        return blobs


def _subtract_from_channels(mean: Array, values: Array) -> None:
    if mean.any() and values.ndim < 2:
        raise Error(f"a mean needs channels, but the input is {values.shape}.")
    for channel, number in enumerate(mean[: values.shape[1]] if mean.any() else ()):
        values[:, channel] -= np.float32(number)


def _as_arrays(shapes: Iterable[Shape]) -> tuple[Array, ...]:
    return tuple(np.array(shape, np.int32) for shape in shapes)
