"""Layers written in Python."""

import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from types import ModuleType

import numpy as np

from caffe import _native
from caffe._blob import Blob, BlobVec
from caffe.proto import caffe_pb2

Handles = Sequence[_native.Blob]


class Phase(IntEnum):
    """Equal to `caffe.TRAIN` or `caffe.TEST`. It prints its name, as in Faster R-CNN's Caffe."""

    TRAIN = caffe_pb2.TRAIN
    TEST = caffe_pb2.TEST

    def __str__(self) -> str:
        return self.name


class Layer:
    """The base of Python layers. In `Net.layers` it also stands for each built-in layer.

    Attributes:
        blobs: The weights. Add to them in `setup`, with `self.blobs.add_blob(*shape)`.
        param_str: The text of `python_param.param_str`.
        phase: `caffe.TRAIN` or `caffe.TEST`. `str` gives "TRAIN" or "TEST".
    """

    type = "Python"

    def __init__(self, definition: caffe_pb2.LayerParameter | None = None) -> None:
        definition = caffe_pb2.LayerParameter() if definition is None else definition
        self.blobs = BlobVec()
        self.phase: int = Phase(definition.phase)
        self.param_str: str = definition.python_param.param_str
        self.param_str_ = self.param_str  # Its name in Faster R-CNN's Caffe.

    def setup(self, bottom: BlobVec, top: BlobVec) -> None:
        """Once: reads the options, checks the bottoms and declares the weights."""

    def reshape(self, bottom: BlobVec, top: BlobVec) -> None:
        """Before each forward pass: sets the shapes of the tops."""

    def forward(self, bottom: BlobVec, top: BlobVec) -> None:
        """Writes the data of the tops."""
        raise NotImplementedError(f"{type(self).__name__} has no forward(bottom, top).")

    def backward(self, top: BlobVec, propagate_down: list[bool], bottom: BlobVec) -> None:
        """Sets the diffs of the bottoms that `propagate_down` names, and adds to the weights'."""
        if self.blobs or any(propagate_down):
            raise NotImplementedError(
                f"{type(self).__name__} has no backward(top, propagate_down, bottom), but the net "
                "needs its gradient."
            )


def plain_attributes(layer: Layer) -> dict[str, object]:
    """Those that a copy of the layer takes over. Its `setup` makes the others again."""
    return {name: value for name, value in vars(layer).items() if _is_plain(value)}


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple | set | dict) and not isinstance(value, BlobVec):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    if isinstance(value, np.ndarray):
        return value.base is None  # Any other may show a blob.
    return value is None or isinstance(value, str | bytes | int | float | np.generic)


class Driver:
    """What the library calls: it hands a layer its blobs, and names the layer in exceptions."""

    def __init__(self, layer: Layer, place: str) -> None:
        self.layer = layer
        self._place = place

    def setup(self, bottom: Handles, top: Handles, weights: Handles, is_double: bool) -> Handles:
        self.layer.blobs = BlobVec(_blobs(weights), is_double=is_double)
        with _noting(self._place):
            self.layer.setup(_blobs(bottom), _blobs(top))
        return self._weights()

    def reshape(self, bottom: Handles, top: Handles) -> Handles:
        with _noting(self._place):
            self.layer.reshape(_blobs(bottom), _blobs(top))
        return self._weights()

    def forward(self, bottom: Handles, top: Handles) -> None:
        with _noting(self._place):
            self.layer.forward(_blobs(bottom), _blobs(top))

    def backward(self, top: Handles, propagate_down: list[bool], bottom: Handles) -> None:
        with _noting(self._place):
            self.layer.backward(_blobs(top), propagate_down, _blobs(bottom))

    def _weights(self) -> Handles:
        return [blob._handle for blob in self.layer.blobs]


def load(serialized_definition: bytes) -> Driver:
    """Makes the layer that a definition names."""
    definition = caffe_pb2.LayerParameter.FromString(serialized_definition)
    options, location = definition.python_param, definition.source_location
    place = f'layer "{definition.name}"'
    if location.file:
        place += f" ({location.file}:{location.line})"
    with _noting(place):
        if not (options.module and options.layer):
            raise _native.Error("a Python layer needs python_param { module: ... layer: ... }.")
        module = _import(options.module, [Path(), Path(location.file).parent])
        layer_class = getattr(module, options.layer)
        if not (isinstance(layer_class, type) and issubclass(layer_class, Layer)):
            raise TypeError(f"{options.module}.{options.layer} is not a subclass of caffe.Layer.")
        return Driver(layer_class(definition), place)


def can_import(name: str) -> bool:
    """Whether a module is on Python's path. That imports its packages, but not the module."""
    package = name.rpartition(".")[0]
    if package and not (
        can_import(package) and hasattr(importlib.import_module(package), "__path__")
    ):
        return name in sys.modules
    return name in sys.modules or importlib.util.find_spec(name) is not None


def _import(name: str, folders: list[Path]) -> ModuleType:
    """Imports a module from Python's path, or else adds the folder that has it to that path."""
    package = name.partition(".")[0]
    if package not in sys.modules and importlib.util.find_spec(package) is None:
        for folder in folders:
            if (folder / f"{package}.py").is_file() or (folder / package).is_dir():
                sys.path.append(str(folder.resolve()))
                break
    return importlib.import_module(name)


def _blobs(handles: Handles) -> BlobVec:
    return BlobVec(map(Blob._of, handles))


@contextmanager
def _noting(place: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"In {place}.")
        raise
