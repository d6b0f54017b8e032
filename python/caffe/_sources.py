"""Where a net or a solver is defined: in a file, or in a message."""

import os

from google.protobuf.message import Message

from caffe._arrays import PathLike


def encode_source(source: PathLike | Message, message_name: str) -> tuple[bytes, bool]:
    """A path or a message as the library takes it, and whether it is a path."""
    if isinstance(source, Message) and source.DESCRIPTOR.name == message_name:
        return source.SerializeToString(), False
    if not isinstance(source, str | bytes | os.PathLike):
        raise TypeError(f"this needs a path or a {message_name}, not a {type(source).__name__}.")
    path = os.fsencode(source)
    if b"\n" in path.strip() and b":" in path:
        raise ValueError(
            f"this needs a path or a {message_name}, not a file's text. Pass "
            f"google.protobuf.text_format.Parse(text, caffe_pb2.{message_name}())."
        )
    return path, True
