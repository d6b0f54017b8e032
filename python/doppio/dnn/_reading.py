"""From a model's files to a net."""

import os
from pathlib import PurePath
from typing import Any

from caffe import Error, _native, layer_type_list
from caffe.proto import caffe_pb2
from doppio.dnn._custom_layers import registered_classes
from doppio.dnn._definition import Definition
from doppio.dnn._errors import raises_cv2_error
from doppio.dnn._files import File, Source, file_of
from doppio.dnn._net import Net
from doppio.dnn._options import Options
from doppio.dnn._text import fit_to_schema
from doppio.dnn._weights import Weights


@raises_cv2_error
def readNetFromCaffe(
    prototxt: Source | None = None,
    caffeModel: Source | None = None,
    *,
    bufferProto: Source | None = None,
    bufferModel: Source | None = None,
) -> Net:
    """Reads a definition and its weights, each from a path or from a buffer of bytes."""
    text = file_of(bufferProto if prototxt is None else prototxt, "bufferProto")
    weights = file_of(bufferModel if caffeModel is None else caffeModel, "bufferModel")
    if text is None:
        raise Error("a Caffe model needs its definition, the .prototxt, beside its weights.")
    definition = _read_definition(text)
    return Net(definition, Weights(weights, definition.nodes))


@raises_cv2_error
def readNet(*arguments: Any, **named: Any) -> Net:
    """Takes the two paths in either order, or "caffe", the weights' buffer and the definition's."""
    files = caffe_files(*arguments, **named)
    if files is None:
        raise Error(
            'this reads a .caffemodel and a .prototxt, or what comes with framework="caffe". '
            "cv2.dnn.readNet reads the other formats."
        )
    return readNetFromCaffe(*files)


def caffe_files(*arguments: Any, **named: Any) -> tuple[Any, Any] | None:
    """The definition and the weights in the arguments of `readNet`, if they are a Caffe model."""
    if "bufferModel" in named or (len(arguments) > 1 and not _is_path(arguments[1])):
        given = dict(zip(("framework", "bufferModel", "bufferConfig"), arguments, strict=False))
        given |= named
        if str(given.get("framework")).lower() == "caffe":
            return given.get("bufferConfig"), given["bufferModel"]
    given = dict(zip(("model", "config", "framework"), arguments, strict=False)) | named
    model, config = given.get("model"), given.get("config")
    first, second = _extension(model), _extension(config)
    if first == ".prototxt" or second == ".caffemodel":
        return model, config
    is_named = str(given.get("framework")).lower() == "caffe"
    return (config, model) if is_named or first == ".caffemodel" or second == ".prototxt" else None


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _extension(source: Any) -> str:
    return PurePath(source).suffix.lower() if _is_path(source) else ""


def _read_definition(file: File) -> Definition:
    try:
        return _parse(file, [])
    except Error as error:
        try:
            original = file.read_bytes().decode("utf-8-sig")
        except (OSError, UnicodeDecodeError):
            raise error from None
        built_in_types = set(layer_type_list()) - registered_classes().keys()
        text, own_options = fit_to_schema(original, built_in_types)
        if text == original:
            raise
    return _parse(File(file.name, text.encode()), own_options)


def _parse(file: File, own_options: list[Options]) -> Definition:
    net = caffe_pb2.NetParameter.FromString(file.read_with(_native.read_definition))
    if file.contents is not None:
        for layer in net.layer:
            layer.source_location.file = file.name
    first = len(net.layer) - len(own_options)  # `input` fields have become a layer.
    return Definition(net, dict(enumerate(own_options, first)))
