"""The text of the installed headers.

Doppio's own go under doppio/, so that no folder such as base/ or io/ can clash with a user's.
Caffe's names go under caffe/, and do nothing but include those, as doppio.hpp does.
Of Doppio's own, only those go that these or the docs name, with all that they include.
"""

import fnmatch
import re
from pathlib import PurePath

Headers = dict[str, str]
"""Texts, by path."""

# What the docs and the examples of this release, or of an earlier one, have users include.
DOCUMENTED = [
    "base/check.hpp",
    "base/error.hpp",
    "base/limits.hpp",
    "base/random.hpp",
    "builder/doppio.hpp",
    "data/source.hpp",
    "framework/graph_layer.hpp",
    "framework/lowering.hpp",
    "framework/net.hpp",
    "framework/registry.hpp",
    "graph/ops/*.hpp",
    "io/file.hpp",
    "io/hdf5.hpp",
    "io/idx.hpp",
    "io/image.hpp",
    "io/prototxt.hpp",
    "kernels/detection/box.hpp",
    "solvers/observer.hpp",
    "solvers/ranks.hpp",
]

INCLUDE = re.compile(r'^(#include ")([^"]+)"', re.MULTILINE)
# A class template, or one that a macro declares.
LAYER_CLASS = re.compile(r"^class (\w+)Layer\b[^;]*?\{|^DOPPIO_\w+_LAYER\((\w+)", re.MULTILINE)


def installed_headers(sources: Headers, table: str) -> Headers:
    """Returns all that goes under include/."""
    includes = layer_headers(sources)
    for name, listed in parse_table(table).items():
        includes[name] = includes.get(name, []) + listed
    named = documented(sources) + [path for paths in includes.values() for path in paths]
    headers = {f"doppio/{path}": sources[path] for path in with_includes(named, sources)}
    headers["doppio.hpp"] = '#pragma once\n\n#include "builder/doppio.hpp"\n'
    for name, paths in includes.items():
        lines = "".join(f'#include "{path}"\n' for path in dict.fromkeys(paths))
        headers[f"caffe/{name}"] = f"#pragma once\n\n{lines}"
    return {path: relocated(text, sources) for path, text in headers.items()}


def documented(sources: Headers) -> list[str]:
    paths = []
    for pattern in DOCUMENTED:
        matches = fnmatch.filter(sources, pattern)
        if not matches:
            raise LookupError(f"{pattern} is not among the hdrs of //compat:caffe.")
        paths += matches
    return paths


def with_includes(paths: list[str], sources: Headers) -> set[str]:
    """Those of `paths` that are Doppio's own, and all of its own that they include."""
    found = set()
    pending = list(paths)
    while pending:
        path = pending.pop()
        if path in sources and path not in found:
            found.add(path)
            pending += [line[2] for line in INCLUDE.finditer(sources[path])]
    return found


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
