"""A model's files. A prototxt and its weights find each other by having the same stem."""

import os
import warnings
from pathlib import Path
from typing import TypeAlias

from caffe import _native
from caffe.proto.caffe_pb2 import NetParameter

PathLike: TypeAlias = str | os.PathLike[str]

FORMATS_OF_WEIGHTS = (".caffemodel", ".safetensors", ".npz", ".h5")


def read(source: PathLike, weights: PathLike | None) -> _native.Model:
    source = os.path.expanduser(source)  # noqa: PTH111  A Path turns "./a/b" into a hub name.
    path = Path(source)
    if weights is None and path.is_file():
        if path.suffix.lower() == ".prototxt":
            weights = next(filter(Path.exists, map(path.with_suffix, FORMATS_OF_WEIGHTS)), None)
        elif path.suffix.lower() in FORMATS_OF_WEIGHTS and path.with_suffix(".prototxt").exists():
            source, weights = path.with_suffix(".prototxt"), path
    weights_file = b"" if weights is None else bytes(Path(weights).expanduser())
    return _native.read_model(os.fsencode(source), weights_file)


def write(model: _native.Model, destination: PathLike) -> None:
    """Replaces only the named file, or a prototxt together with its .caffemodel."""
    path = Path(destination).expanduser()
    extension = path.suffix.lower()
    if extension not in (".onnx", ".prototxt", *FORMATS_OF_WEIGHTS):
        raise ValueError(
            f"{path}: the extension says which format to write. End the name in .onnx, .prototxt, "
            f"{', '.join(FORMATS_OF_WEIGHTS)}."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    if extension == ".onnx":
        model.save_onnx(bytes(path))
    elif extension == ".prototxt":
        model.save_weights(bytes(path.with_suffix(".caffemodel")), not path.exists())
        model.save_prototxt(bytes(path))
    else:
        model.save_weights(bytes(path), False)
        prototxt = path.with_suffix(".prototxt")
        if not prototxt.exists():
            model.save_prototxt(bytes(prototxt))
        elif not _loads_as(model, prototxt, path):
            warnings.warn(
                f"{path} was saved, but {prototxt} was there before and describes another model. "
                "Before you load them, delete that file and save again, or save under a new name.",
                stacklevel=3,
            )


def _loads_as(model: _native.Model, prototxt: Path, weights: Path) -> bool:
    """Whether these files give the model's layers and classes back."""
    try:
        return _outline_of(read(prototxt, weights)) == _outline_of(model)
    except _native.Error:
        return False


def _outline_of(model: _native.Model) -> tuple[list[tuple[str, str]], list[str]]:
    net = NetParameter.FromString(model.definition())
    return [(layer.name, layer.type) for layer in net.layer], list(net.class_name)
