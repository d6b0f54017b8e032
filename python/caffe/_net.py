"""Nets."""

import os
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, SupportsIndex, TypeAlias, overload

from google.protobuf.message import Message

from caffe import _batches, _native, draw
from caffe._arrays import Array, ArraySource, PathLike, as_array
from caffe._blob import Blob, BlobVec
from caffe._layer import Layer, plain_attributes
from caffe._locks import Lock, new_lock
from caffe._sources import encode_source
from caffe._spelling import suggestion
from caffe.net_spec import NetSpec
from caffe.proto import caffe_pb2

Definition: TypeAlias = PathLike | NetSpec | Message
LayerCallback: TypeAlias = Callable[[int], object]
Names: TypeAlias = Iterable[str] | None


class Net:
    """The layers of a definition, joined by blobs. Threads that share a net take turns.

    Args:
        network_file: A prototxt file, an .onnx file with its weights, a `NetSpec` or a
            `NetParameter`.
        phase: `caffe.TRAIN` or `caffe.TEST`. With `level` and `stages`, it chooses the layers.
        weights: A file for `copy_from`.
        outputs: The only blobs, beside the inputs, that will be read. The others then share memory,
            more layers are fused, and a TEST net runs only forward.

    Attributes:
        blobs: Each blob by name, in the order of the layers.
        params: The weights of each layer that has any.
        inputs: The names of the tops of Input layers.
        outputs: The names of the blobs that no layer reads.
    """

    # The sorted names of the blobs to keep, or None for all: by default, and in the present plan.
    _promised: list[str] | None
    _kept: list[str] | None

    @overload
    def __init__(
        self,
        network_file: Definition,
        phase: int,
        level: int = 0,
        stages: Names = None,
        weights: PathLike | None = None,
        *,
        outputs: Names = None,
    ) -> None: ...

    @overload
    def __init__(
        self, network_file: Definition, weights: PathLike, /, phase: int, *, outputs: Names = None
    ) -> None: ...

    def __init__(self, *arguments: Any, **options: Any) -> None:
        if len(arguments) > 1 and isinstance(arguments[1], str | bytes | os.PathLike):
            options["weights"] = arguments[1]
            arguments = (arguments[0], *arguments[2:])
        self._build(*arguments, **options)

    def _build(
        self,
        network_file: Definition,
        phase: int | None = None,
        level: int = 0,
        stages: Names = None,
        weights: PathLike | None = None,
        *,
        outputs: Names = None,
    ) -> None:
        if not (isinstance(phase, SupportsIndex) and isinstance(level, SupportsIndex)):
            raise TypeError(
                "a net needs its phase, and takes its weights by name: "
                "caffe.Net(model, caffe.TEST, weights=...)."
            )
        source = network_file.to_proto() if isinstance(network_file, NetSpec) else network_file
        handle = _native.build_net(
            *encode_source(source, "NetParameter"),
            phase,
            level,
            _listed(stages),
            os.fsencode(weights or ""),
        )
        self._attach(handle, new_lock())
        if outputs is not None:
            self._promised = sorted(set(_listed(outputs)))
            self._keep(self._promised)
        if weights is not None:
            self.copy_from(weights)

    @classmethod
    def _of(cls, handle: _native.Net, lock: Lock) -> Self:
        net = cls.__new__(cls)
        net._attach(handle, lock)
        return net

    def _attach(self, handle: _native.Net, lock: Lock) -> None:
        earlier = set(vars(self))
        self._handle = handle
        self._lock = lock
        self._callbacks: list[LayerCallback] = []
        self._promised = None
        self._kept = None

        # Scripts read these too, as pycaffe has them.
        self._blob_names = handle.blob_names()
        self._layer_names = handle.layer_names()
        self._blobs = [Blob._of(blob, lock) for blob in handle.blobs()]
        self._top_ids = handle.top_ids
        self._bottom_ids = handle.bottom_ids
        self._blob_loss_weights = handle.blob_loss_weights()
        self._inputs = handle.input_ids()
        self._outputs = handle.output_ids()

        self._drivers = [handle.take_driver(index) for index in range(len(self._layer_names))]

        self.name = handle.name()
        self.blobs = OrderedDict(zip(self._blob_names, self._blobs, strict=True))
        self.blob_loss_weights = OrderedDict(
            zip(self._blob_names, self._blob_loss_weights, strict=True)
        )
        self.inputs = self._names_of(self._inputs)
        self.outputs = self._names_of(self._outputs)
        self._attached: set[str] = {"_attached", *vars(self)} - earlier

    # Structure, with the splits that were inserted.

    @cached_property
    def layers(self) -> list[Layer]:
        return [self._layer(index) for index in range(len(self._layer_names))]

    @cached_property
    def layer_dict(self) -> OrderedDict[str, Layer]:
        return OrderedDict(zip(self._layer_names, self.layers, strict=True))

    @cached_property
    def params(self) -> OrderedDict[str, BlobVec]:
        named = zip(self._layer_names, self.layers, strict=True)
        return OrderedDict((name, layer.blobs) for name, layer in named if layer.blobs)

    @cached_property
    def top_names(self) -> OrderedDict[str, list[str]]:
        return self._names_by_layer(self._top_ids)

    @cached_property
    def bottom_names(self) -> OrderedDict[str, list[str]]:
        return self._names_by_layer(self._bottom_ids)

    # Running.

    def forward(
        self,
        blobs: Names = None,
        start: str | None = None,
        end: str | None = None,
        *,
        outputs: Names = None,
        **inputs: ArraySource,
    ) -> dict[str, Array]:
        """Runs the layers from `start` to `end`, both included.

        Args:
            blobs: Blobs to return beside the outputs, or beside the tops of `end`.
            outputs: Blobs to return in their place, and the only ones that will be read: as in the
                constructor, but for this call.
            inputs: Values for every input blob, or for none. A net from ONNX takes their shapes.

        Returns:
            Views of the blobs' data, which the next pass overwrites. A blob of another type than
            float32 gives a copy in that type.
        """
        first = self._layer_index(start, 0)
        last = self._layer_index(end, len(self._layer_names) - 1)
        kept = self._promised if outputs is None else _listed(outputs)
        if outputs is None and end is not None:
            returned = self.top_names[end] + _listed(blobs)
        else:
            returned = (self.outputs if kept is None else kept) + _listed(blobs)
        with self._lock:
            self._keep(None if kept is None else sorted({*kept, *returned}))
            self._assign(inputs, self.inputs, "data")
            self._handle.forward(first, last)
            return {name: self._blob(name)._result() for name in returned}

    def backward(
        self,
        diffs: Names = None,
        start: str | None = None,
        end: str | None = None,
        **output_diffs: ArraySource,
    ) -> dict[str, Array]:
        """Runs the layers from `start` down to `end`, and adds to the diffs of their weights.

        Args:
            diffs: Blobs to return beside the inputs, or beside the bottoms of `end`.
            output_diffs: Diffs for every output blob, or for none.

        Returns:
            Views of the blobs' diffs.
        """
        first = self._layer_index(start, len(self._layer_names) - 1)
        last = self._layer_index(end, 0)
        returned = (self.inputs if end is None else self.bottom_names[end]) + _listed(diffs)
        with self._lock:
            self._assign(output_diffs, self.outputs, "diff")
            self._handle.backward(first, last)
            return {name: self._blob(name).diff for name in returned}

    def forward_all(self, blobs: Names = None, **inputs: ArraySource) -> dict[str, Array]:
        """Runs `forward` over any number of items, a batch at a time. Returns copies."""
        names = _listed(blobs)

        def run(batch: Mapping[str, Any]) -> list[dict[str, Array]]:
            return [self.forward(names, **batch)]

        with self._lock:
            return _batches.run_batches(run, inputs, self.blobs)[0]

    def forward_backward_all(
        self, blobs: Names = None, diffs: Names = None, **arrays: ArraySource
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        """Like `forward_all` for both passes. `arrays` are the inputs and the outputs' diffs."""
        blob_names, diff_names = _listed(blobs), _listed(diffs)

        def run(batch: Mapping[str, Any]) -> list[dict[str, Array]]:
            inputs = {name: batch[name] for name in batch if name in self.inputs}
            output_diffs = {name: batch[name] for name in batch if name not in inputs}
            return [self.forward(blob_names, **inputs), self.backward(diff_names, **output_diffs)]

        with self._lock:
            values, gradients = _batches.run_batches(run, arrays, self.blobs)
        return values, gradients

    def reshape(self) -> None:
        """Carries a change of an input's shape through the net. `forward` does that too."""
        with self._lock:
            self._handle.reshape()

    def set_input_arrays(self, data: ArraySource, labels: ArraySource) -> None:
        """Has the MemoryData layer serve these row-major float32 arrays, with no copy."""
        with self._lock:
            self._handle.set_input_arrays(as_array(data), as_array(labels))

    _set_input_arrays = set_input_arrays

    def _forward(self, start: int, end: int) -> float:
        with self._lock:
            return self._handle.forward(start, end)

    def _backward(self, start: int, end: int) -> None:
        with self._lock:
            self._handle.backward(start, end)

    def _batch(self, blobs: Mapping[str, ArraySource]) -> Iterator[dict[str, Array]]:
        arrays = {name: as_array(source) for name, source in blobs.items()}
        return _batches.batches_of(arrays, self._blobs[0].shape[0])

    # Weights. Layers are matched by name.

    def copy_from(self, weights: PathLike) -> None:
        """Loads any file of weights, or several with commas, that the command's --weights takes."""
        with self._lock:
            self._handle.load(os.fsencode(weights))

    load_hdf5 = copy_from

    def share_with(self, other: "Net") -> None:
        """From now on this net uses the other's weights, with no copy."""
        with self._lock:
            self._handle.share_with(other._handle)

    def save(self, filename: PathLike) -> None:
        """Writes the weights as a .caffemodel, unless the name is that of another format."""
        with self._lock:
            self._handle.save(os.fsencode(filename))

    def save_hdf5(self, filename: PathLike) -> None:
        """Writes the weights in Caffe's HDF5 layout, unless the name is that of another format."""
        with self._lock:
            self._handle.save_hdf5(os.fsencode(filename))

    def clear_param_diffs(self) -> None:
        """Zeroes the weights' gradients, to which `backward` adds."""
        with self._lock:
            self._handle.clear_param_diffs()

    # Watching. With a callback, the net runs layer by layer.

    def before_forward(self, callback: LayerCallback) -> None:
        """Calls `callback` with each layer's index, before its forward pass."""
        self._watch(self._handle.before_forward, callback)

    def after_forward(self, callback: LayerCallback) -> None:
        """Calls `callback` with each layer's index, after its forward pass."""
        self._watch(self._handle.after_forward, callback)

    def before_backward(self, callback: LayerCallback) -> None:
        """Calls `callback` with each layer's index, before its backward pass."""
        self._watch(self._handle.before_backward, callback)

    def after_backward(self, callback: LayerCallback) -> None:
        """Calls `callback` with each layer's index, after its backward pass."""
        self._watch(self._handle.after_backward, callback)

    def __getstate__(self) -> dict[str, Any]:
        """The layers, the weights, the inputs, and what a subclass or a script has added."""
        with self._lock:
            own = self._attached | vars(Net).keys()
            return {
                "layers": self._handle.serialize(),
                "inputs": {name: self.blobs[name].value for name in self.inputs},
                "outputs": self._promised,
                "python_layers": [each and plain_attributes(each.layer) for each in self._drivers],
                "attributes": {key: value for key, value in vars(self).items() if key not in own},
            }

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self._attach(_native.deserialize_net(state["layers"]), new_lock())
        for driver, attributes in zip(self._drivers, state["python_layers"], strict=True):
            if driver is not None:
                vars(driver.layer).update(attributes)
        for name, values in state["inputs"].items():
            self.blobs[name].value = values
        self.reshape()
        self._promised = state["outputs"]
        self._keep(self._promised)
        vars(self).update(state["attributes"])

    def __repr__(self) -> str:
        return f"<caffe.Net {self.name!r}: {self.inputs} -> {self.outputs}>"

    def _repr_svg_(self) -> str:
        layers = map(caffe_pb2.LayerParameter.FromString, self._handle.layer_definitions())
        shapes = {name: blob.shape for name, blob in self.blobs.items()}
        return draw.draw_net(
            caffe_pb2.NetParameter(layer=layers), "TB", "svg", shapes=shapes
        ).decode()

    def _watch(self, add: Callable[[LayerCallback], None], callback: LayerCallback) -> None:
        with self._lock:
            self._callbacks.append(callback)
            add(callback)

    def _keep(self, names: list[str] | None) -> None:
        if names != self._kept:
            self._handle.keep(names)
            self._kept = names

    def _assign(self, arrays: Mapping[str, ArraySource], expected: list[str], part: str) -> None:
        if arrays and arrays.keys() != set(expected):
            raise ValueError(f"the net takes {expected}, but was given {list(arrays)}.")
        for name, source in arrays.items():
            values, blob = as_array(source), self.blobs[name]
            shape = blob.shape
            if values.shape != shape and part == "data" and self._handle.is_imported():
                if values.ndim != len(shape):
                    raise ValueError(
                        f'"{name}" has {len(shape)} axes, as in {shape}, but was given '
                        f"{values.shape}."
                    )
                blob.reshape(values.shape)
            elif values.shape != shape and not _fills_batch(values.shape, shape):
                raise ValueError(
                    f'"{name}" is {shape}, but was given {values.shape}. Reshape the blob '
                    "first, or use forward_all for any number of items."
                )
            setattr(blob, part, values)

    def _blob(self, name: str) -> Blob:
        if name not in self.blobs:
            raise KeyError(f'the net has no blob "{name}".{suggestion(name, self.blobs)}')
        return self.blobs[name]

    def _layer(self, index: int) -> Layer:
        if driver := self._drivers[index]:
            return driver.layer
        layer = Layer()
        layer.type = self._handle.layer_type(index)
        layer.blobs.extend(Blob._of(blob, self._lock) for blob in self._handle.weights(index))
        return layer

    def _layer_index(self, name: str | None, default: int) -> int:
        if name is None:
            return default
        if name not in self._layer_names:
            hint = suggestion(name, self._layer_names) or " Its layers are in layer_dict."
            raise ValueError(f'the net has no layer "{name}".{hint}')
        return self._layer_names.index(name)

    def _names_of(self, blob_ids: Iterable[int]) -> list[str]:
        return [self._blob_names[index] for index in blob_ids]

    def _names_by_layer(self, ids_of: Callable[[int], list[int]]) -> OrderedDict[str, list[str]]:
        names = enumerate(self._layer_names)
        return OrderedDict((name, self._names_of(ids_of(index))) for index, name in names)


def _listed(names: Names) -> list[str]:
    listed = [names] if isinstance(names, str) else list(() if names is None else names)
    if not all(isinstance(name, str) for name in listed):
        raise TypeError("this takes names. Pass an array by its blob's name: forward(data=array).")
    return listed


def _fills_batch(given: Sequence[int], wanted: Sequence[int]) -> bool:
    """Whether an array has the blob's number of items, and NumPy can broadcast it to the blob."""
    pairs = zip(reversed(given), reversed(wanted), strict=False)
    surplus = given[: max(len(given) - len(wanted), 0)]
    broadcasts = all(size in (1, goal) for size, goal in pairs) and set(surplus) <= {1}
    return broadcasts and (given[:1] or (1,)) == (wanted[:1] or (1,))
