"""What a drawing of a net shows: a box for each layer, with those that follow it in place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from caffe.proto import caffe_pb2

# By a part of the type's name; the first that matches.
_COLOURS = {
    "Loss": "#f9d5d3",
    "Accuracy": "#f9d5d3",
    "Data": "#e4e4e4",
    "Input": "#e4e4e4",
    "onvolution": "#cfe2f8",
    "Pooling": "#fde6c4",
    "InnerProduct": "#e3d7f4",
}
_OTHER_COLOUR = "#d8efd9"


@dataclass(eq=False)
class Node:
    lines: list[str]  # The first is the title.
    colour: str
    sources: list["Node"] = field(default_factory=list)


def graph_of(
    net: caffe_pb2.NetParameter,
    phase: int | None,
    show_rates: bool,
    shapes: Mapping[str, Sequence[int]],
) -> list[Node]:
    """The boxes, each after its sources."""
    nodes = [Node([name, "Input"], _COLOURS["Input"]) for name in net.input]
    # A blob has several makers where each phase has its own data layer.
    makers = {name: [node] for name, node in zip(net.input, nodes, strict=True)}
    for layer in net.layer or net.layers:
        if not _is_in_phase(layer, phase):
            continue
        kind = _type_of(layer)
        sources = list(
            dict.fromkeys(node for name in layer.bottom for node in makers.get(name, ()))
        )
        in_place = layer.top and layer.top == layer.bottom
        if kind == "Split" and sources:
            makers.update(dict.fromkeys(layer.top, sources))
        elif in_place and len(sources) == 1:
            sources[0].lines.append(f"+ {kind}")
        else:
            colour = next(
                (c for part, c in _COLOURS.items() if part.lower() in kind.lower()), _OTHER_COLOUR
            )
            nodes.append(Node(_describe(layer, kind, show_rates, shapes), colour, sources))
            for name in layer.top:
                makers[name] = [nodes[-1], *([] if name in layer.bottom else makers.get(name, []))]
    return nodes


def _is_in_phase(layer: Any, phase: int | None) -> bool:
    def names_it(rule: Any) -> bool:
        return not rule.HasField("phase") or rule.phase == phase

    excluded = any(rule.HasField("phase") and rule.phase == phase for rule in layer.exclude)
    return phase is None or (
        not excluded and (not layer.include or any(map(names_it, layer.include)))
    )


def _type_of(layer: Any) -> str:
    if isinstance(layer.type, str):
        return layer.type
    return str(layer.LayerType.Name(layer.type)).title().replace("_", "")


def _describe(
    layer: Any, kind: str, show_rates: bool, shapes: Mapping[str, Sequence[int]]
) -> list[str]:
    lines = [layer.name or kind, kind]
    if layer.HasField("convolution_param"):
        lines.append(f"{layer.convolution_param.num_output} of {_window(layer.convolution_param)}")
    elif layer.HasField("pooling_param"):
        pooling = layer.pooling_param
        extent = "global" if pooling.global_pooling else _window(pooling)
        lines.append(f"{pooling.PoolMethod.Name(pooling.pool)} {extent}")
    elif layer.HasField("inner_product_param"):
        lines.append(f"{layer.inner_product_param.num_output} outputs")
    elif kind == "Python":
        lines.append(layer.python_param.layer)
    if show_rates and layer.param:
        rates = getattr(layer, "blobs_lr", None)
        rates = [spec.lr_mult for spec in layer.param] if rates is None else rates
        lines.append("lr_mult " + ", ".join(f"{rate:g}" for rate in rates))
    for name in layer.top:
        parts = [name] if name != layer.name else []
        if name in shapes:
            parts.append(" x ".join(map(str, shapes[name])) or "scalar")
        if parts:
            lines.append("-> " + ": ".join(parts))
    return lines


def _window(options: Any) -> str:
    """Such as "3x3, stride 2, pad 1"."""
    given = {field.name: value for field, value in options.ListFields()}

    def sizes(name: str) -> list[int]:
        stem = name.removesuffix("_size")
        if f"{stem}_h" in given:
            return [given[f"{stem}_h"], given.get(f"{stem}_w", 0)]
        value = given.get(name, [])
        return [value] if isinstance(value, int) else list(value)

    kernel = sizes("kernel_size")
    parts = ["x".join(map(str, kernel * 2 if len(kernel) == 1 else kernel))]
    for name, usual in (("stride", 1), ("pad", 0), ("dilation", 1), ("group", 1)):
        if set(sizes(name)) - {usual}:
            parts.append(f"{name} {'x'.join(map(str, sizes(name)))}")
    return ", ".join(parts)
