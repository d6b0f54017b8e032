"""The text of the installed headers.

Doppio's own go under doppio/, so that no folder such as base/ or io/ can clash with a user's.
Caffe's names go under caffe/, and do nothing but include those, as doppio.hpp does.
"""

import re
from pathlib import PurePath

Headers = dict[str, str]
"""Texts, by path."""

INCLUDE = re.compile(r'^(#include ")([^"]+)"', re.MULTILINE)
# A class template, or one that a macro declares.
LAYER_CLASS = re.compile(r"^class (\w+)Layer\b[^;]*?\{|^DOPPIO_\w+_LAYER\((\w+)", re.MULTILINE)


def installed_headers(sources: Headers, table: str) -> Headers:
    """Returns all that goes under include/."""
    includes = layer_headers(sources)
    for name, listed in parse_table(table).items():
        includes[name] = includes.get(name, []) + listed
    headers = {f"doppio/{path}": text for path, text in sources.items()}
    headers["doppio.hpp"] = '#pragma once\n\n#include "builder/doppio.hpp"\n'
    for name, paths in includes.items():
        lines = "".join(f'#include "{path}"\n' for path in dict.fromkeys(paths))
        headers[f"caffe/{name}"] = f"#pragma once\n\n{lines}"
    return {path: relocated(text, sources) for path, text in headers.items()}


def relocated(text: str, sources: Headers) -> str:
    def moved(line: re.Match[str]) -> str:
        return f'{line[1]}doppio/{line[2]}"' if line[2] in sources else line[0]

    return INCLUDE.sub(moved, text)


def parse_table(table: str) -> dict[str, list[str]]:
    """Reads rows of `NAME: INCLUDE...`. An indented line continues the row above it."""
    rows = re.sub(r"\n +", " ", re.sub(r"#.*", "", table)).splitlines()
    pairs = (row.split(":") for row in rows if row.strip())
    return {name: paths.split() for name, paths in pairs}


def layer_headers(sources: Headers) -> dict[str, list[str]]:
    """Names a file of one layer as it is named, and one of several after each of its classes."""
    includes = {}
    for path, text in sorted(sources.items()):
        if not path.startswith("layers/"):
            continue
        if path.endswith("_layer.hpp"):
            names = [PurePath(path).name]
        else:
            names = [f"{snake_case(a or b)}_layer.hpp" for a, b in LAYER_CLASS.findall(text)]
        for name in names:
            includes[f"layers/{name}"] = ["caffe/layer.hpp", path]
    return includes


def snake_case(name: str) -> str:
    """ShuffleChannel is shuffle_channel, ROIPooling roi_pooling, ReLU6 relu6 and TanH tanh."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])", "_", name.replace("ReLU", "Relu")).lower()
