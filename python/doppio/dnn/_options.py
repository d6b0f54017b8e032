"""The options that a custom layer gets: all that its `*_param` blocks hold, in one flat dict."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from google.protobuf.message import Message

from caffe.proto import caffe_pb2

Options: TypeAlias = dict[str, Any]


def options_of(layer: caffe_pb2.LayerParameter) -> Options:
    """Those that the schema knows, and the file sets."""
    blocks = (value for each, value in layer.ListFields() if each.name.endswith("_param"))
    return {name: value for block in blocks for name, value in _fields_of(block)}


def _fields_of(message: Message) -> Iterator[tuple[str, Any]]:
    for each, value in message.ListFields():
        values = list(value) if hasattr(value, "extend") else [value]
        if each.message_type is not None:
            yield from _fields_of(values[0])
        elif each.enum_type is not None:
            yield each.name, one_or_all([each.enum_type.values_by_number[v].name for v in values])
        else:
            yield each.name, one_or_all([int(v) if isinstance(v, bool) else v for v in values])


def one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)
