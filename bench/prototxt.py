"""Reads the benchmark's nets for the peers, which so need neither protobuf nor Doppio's schema."""

import re
from collections.abc import Iterator
from pathlib import Path

_TOKEN = re.compile(r'#.*|"[^"]*"|[{}]|[^\s{}:"#]+')


class Message:
    """The fields between two braces. Any field may repeat; an absent one reads as empty."""

    def __init__(self, tokens: Iterator[str]) -> None:
        self._values: dict[str, list[str]] = {}
        self._children: dict[str, list[Message]] = {}
        while (name := next(tokens, "}")) != "}":
            value = next(tokens)
            if value == "{":
                self._children.setdefault(name, []).append(Message(tokens))
            else:
                self._values.setdefault(name, []).append(value.strip('"'))

    def values(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def text(self, name: str, default: str = "") -> str:
        return next(iter(self.values(name)), default)

    def integer(self, name: str, default: int = 0) -> int:
        return int(self.text(name, str(default)))

    def children(self, name: str) -> list["Message"]:
        return self._children.get(name, [])

    def child(self, name: str) -> "Message":
        return next(iter(self.children(name)), Message(iter([])))


def read_layers(path: Path) -> list[Message]:
    tokens = _TOKEN.findall(path.read_text(encoding="utf-8"))
    return Message(token for token in tokens if not token.startswith("#")).children("layer")


def input_shape(layers: list[Message]) -> list[int]:
    """The shape of the images, which the first layer makes."""
    field = "input_param" if layers[0].text("type") == "Input" else "dummy_data_param"
    return [int(size) for size in layers[0].child(field).child("shape").values("dim")]
