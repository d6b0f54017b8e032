"""A model's files. A prototxt and its weights find each other by having the same stem."""

import os
from pathlib import Path
from typing import TypeAlias

from caffe import _native

PathLike: TypeAlias = str | os.PathLike[str]

FORMATS_OF_WEIGHTS = (".caffemodel", ".safetensors", ".npz", ".h5")


def read(source: PathLike, weights: PathLike | None) -> _native.Model:
    source = os.path.expanduser(source)  # noqa: PTH111  A Path would make a name of "./a/b".
    path = Path(source)
    if weights is None and path.is_file():
        if path.suffix.lower() == ".prototxt":
            weights = next(filter(Path.exists, map(path.with_suffix, FORMATS_OF_WEIGHTS)), None)
        elif path.suffix.lower() in FORMATS_OF_WEIGHTS and path.with_suffix(".prototxt").exists():
            source, weights = path.with_suffix(".prototxt"), path
    weights_file = b"" if weights is None else bytes(Path(weights).expanduser())
    return _native.read_model(os.fsencode(source), weights_file)


def write(model: _native.Model, destination: PathLike) -> None:
    """No file is lost that the caller did not name, but for the other half of a pair."""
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
        if not path.with_suffix(".prototxt").exists():
            model.save_prototxt(bytes(path.with_suffix(".prototxt")))
