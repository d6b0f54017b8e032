"""What OpenCV takes in a prototxt and Caffe's schema does not."""

import ast
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any

from caffe.proto import caffe_pb2
from doppio.dnn._options import Options, one_or_all

TOKEN = re.compile(r"""#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[{}\[\]]|[^\s{}\[\]:,;#"']+""")


def fit_to_schema(text: str, built_in_types: Container[str]) -> tuple[str, list[Options]]:
    """Gives inputs the shapes that they lack, and takes custom layers' own blocks of options out.

    Returns the text, with its lines where they were, and what each layer's own blocks held.
    """
    net = _parse(token for token in TOKEN.finditer(text) if not token[0].startswith("#"))
    known = caffe_pb2.LayerParameter.DESCRIPTOR.fields_by_name
    taken: list[Options] = []
    for layer in (block for block in net.blocks if block.name == "layer"):
        taken.append({})
        is_custom = not any(str(name) in built_in_types for name in layer.values.get("type", []))
        for block in layer.blocks:
            if is_custom and block.name.endswith("_param") and block.name not in known:
                taken[-1] |= block.flattened()
                blank = re.sub(r"[^\n]", " ", text[block.start : block.end])
                text = text[: block.start] + blank + text[block.end :]
    if "input_dim" not in net.values and all(block.name != "input_shape" for block in net.blocks):
        text += "\ninput_shape {}" * len(net.values.get("input", []))
    return text, taken


@dataclass
class _Block:
    name: str
    start: int
    end: int = 0
    values: dict[str, list[Any]] = field(default_factory=dict)
    blocks: list["_Block"] = field(default_factory=list)

    def flattened(self) -> Options:
        options = {name: one_or_all(values) for name, values in self.values.items()}
        for block in self.blocks:
            options |= block.flattened()
        return options


def _parse(tokens: Iterator[re.Match[str]]) -> _Block:
    """Lenient, as the library's parser reports what is malformed."""
    open_blocks = [_Block("", 0)]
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
    return open_blocks[0]


def _value_of(word: str) -> Any:
    try:
        return ast.literal_eval(word)
    except (SyntaxError, ValueError):
        return {"true": 1, "false": 0}.get(word, word)
