"""Drawings of nets, with no need for Graphviz."""

import importlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from caffe import _native
from caffe._arrays import PathLike
from caffe.draw import _formats
from caffe.draw._graph import graph_of
from caffe.draw._graphviz_labels import choose_color_by_layertype, get_edge_label, get_layer_label
from caffe.draw._layout import lay_out
from caffe.proto import caffe_pb2

__all__ = [
    "choose_color_by_layertype",
    "draw_net",
    "draw_net_to_file",
    "get_edge_label",
    "get_layer_label",
    "get_pooling_types_dict",
    "get_pydot_graph",
]


def draw_net(
    caffe_net: caffe_pb2.NetParameter,
    rankdir: str,
    ext: str = "png",
    phase: int | None = None,
    display_lrm: bool = False,
    *,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> bytes:
    """The contents of an image file.

    Args:
        rankdir: Which way data flows: "LR", "RL", "TB" or "BT".
        ext: "svg", "dot" for Graphviz, or any format that Pillow writes.
        phase: Leaves out the layers of the other phase.
        display_lrm: Shows each weight's `lr_mult`.
        shapes: The shapes to show, by blob.
    """
    if rankdir not in ("LR", "RL", "TB", "BT"):
        raise ValueError(f'rankdir must be "LR", "RL", "TB" or "BT", not {rankdir!r}.')
    nodes = graph_of(caffe_net, phase, display_lrm, shapes or {})
    kind = ext.lower()
    if kind in ("dot", "gv", "raw"):
        return _formats.dot(nodes, rankdir).encode()
    drawing = lay_out(nodes, rankdir)
    return _formats.svg(drawing).encode() if kind == "svg" else _formats.bitmap(drawing, kind)


def draw_net_to_file(
    caffe_net: caffe_pb2.NetParameter,
    filename: PathLike,
    rankdir: str = "LR",
    phase: int | None = None,
    display_lrm: bool = False,
) -> None:
    """Writes `draw_net`'s drawing, in the format of the file's extension."""
    path = Path(os.fsdecode(filename))
    contents = draw_net(caffe_net, rankdir, path.suffix[1:], phase, display_lrm)
    _native.write_file(os.fsencode(path), contents)


def get_pydot_graph(
    caffe_net: caffe_pb2.NetParameter,
    rankdir: str,
    label_edges: bool = True,
    phase: int | None = None,
    display_lrm: bool = False,
) -> Any:
    """The net as a `pydot.Dot`, which needs that package. Blobs are named in the boxes."""
    source = draw_net(caffe_net, rankdir, "dot", phase, display_lrm).decode()
    return importlib.import_module("pydot").graph_from_dot_data(source)[0]


def get_pooling_types_dict() -> dict[int, str]:
    return {number: name for name, number in caffe_pb2.PoolingParameter.PoolMethod.items()}
