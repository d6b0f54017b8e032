"""The options that a custom layer gets: all that its `*_param` blocks hold, in one flat dict."""

import ast
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from google.protobuf.message import Message

from caffe.proto import caffe_pb2

Options: TypeAlias = dict[str, Any]

TOKEN = re.compile(r"""#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[{}\[\]]|[^\s{}\[\]:,;#"']+""")


def options_of(layer: caffe_pb2.LayerParameter) -> Options:
    """Those that the schema knows, and the file sets."""
    blocks = (value for each, value in layer.ListFields() if each.name.endswith("_param"))
    return {name: value for block in blocks for name, value in _fields_of(block)}


def take_own_options(text: str, schema_types: Container[str]) -> tuple[str, list[Options]]:
    """Blanks out the blocks that the schema lacks, in the layers that are not of `schema_types`.

    Returns the text, with its lines where they were, and what each layer's blocks held.
    """
    known = caffe_pb2.LayerParameter.DESCRIPTOR.fields_by_name
    tokens = (token for token in TOKEN.finditer(text) if not token[0].startswith("#"))
    taken = []
    for layer in _parse(_Block("", 0), tokens).blocks:
        if layer.name != "layer":
            continue
        taken.append(dict[str, Any]())
        if layer.values.get("type", [""])[0] in schema_types:
            continue
        for block in layer.blocks:
            if block.name.endswith("_param") and block.name not in known:
                taken[-1] |= block.flattened()
                blank = re.sub(r"[^\n]", " ", text[block.start : block.end])
                text = text[: block.start] + blank + text[block.end :]
    return text, taken


def _fields_of(message: Message) -> Iterator[tuple[str, Any]]:
    for each, value in message.ListFields():
        values = list(value) if hasattr(value, "extend") else [value]
        if each.message_type is not None:
            yield from _fields_of(values[0])
        elif each.enum_type is not None:
            yield each.name, _one_or_all([each.enum_type.values_by_number[v].name for v in values])
        else:
            yield each.name, _one_or_all([int(v) if isinstance(v, bool) else v for v in values])


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)


@dataclass
class _Block:
    name: str
    start: int
    end: int = 0
    values: dict[str, list[Any]] = field(default_factory=dict)
    blocks: list["_Block"] = field(default_factory=list)

    def flattened(self) -> Options:
        options = {name: _one_or_all(values) for name, values in self.values.items()}
        for block in self.blocks:
            options |= block.flattened()
        return options


def _parse(root: _Block, tokens: Iterator[re.Match[str]]) -> _Block:
    """Lenient, as the library's parser reports what is malformed."""
    open_blocks = [root]
    for name in tokens:
        if name[0] == "}":
            if len(open_blocks) > 1:
                open_blocks.pop().end = name.end()
            continue
        words = (token[0] for token in tokens)
        first = next(words, "")
        if first == "{":
            open_blocks[-1].blocks.append(_Block(name[0], name.start(), name.start()))
            open_blocks.append(open_blocks[-1].blocks[-1])
        else:
            given = iter(lambda: next(words, "]"), "]") if first == "[" else [first]  # noqa: B023
            open_blocks[-1].values.setdefault(name[0], []).extend(map(_value_of, given))
    return root


def _value_of(word: str) -> Any:
    try:
        return ast.literal_eval(word)
    except (SyntaxError, ValueError):
        return {"true": 1, "false": 0}.get(word, word)
