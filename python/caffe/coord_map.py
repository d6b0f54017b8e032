"""How positions in one blob of a `NetSpec` lie in another, for the crops of segmentation nets.

A map is `(axis, scale, shift)`: position x is at `scale * x + shift`, along each axis after `axis`.
The scale and the shift are one number for all those axes, or one for each.
"""

from typing import Any, TypeAlias

import numpy as np

from caffe._arrays import Array
from caffe.net_spec import Function, Top, in_order, layers

Map: TypeAlias = tuple[int | None, Any, Any]

IDENTITY: Map = (None, 1, 0)

# The types that move nothing. Scripts add their own.
PASS_THROUGH_LAYERS = [
    "AbsVal",
    "BatchNorm",
    "Bias",
    "BNLL",
    "Clip",
    "Dropout",
    "Eltwise",
    "ELU",
    "Exp",
    "Log",
    "LRN",
    "MVN",
    "Power",
    "PReLU",
    "ReLU",
    "Scale",
    "Sigmoid",
    "Split",
    "Swish",
    "TanH",
    "Threshold",
]


class UndefinedMapException(Exception):  # noqa: N818
    """A layer does not keep positions."""


class AxisMismatchException(Exception):  # noqa: N818
    """Two maps start at different axes."""


def conv_params(fn: Function) -> tuple[int, Array, Array, Array]:
    """The channel axis, stride, extent with dilation, and padding of a convolution or a pooling."""
    layer = fn.options()
    options = layer.pooling_param if fn.type_name == "Pooling" else layer.convolution_param
    if getattr(options, "global_pooling", False):
        raise UndefinedMapException("global pooling keeps no positions.")
    given = {field.name: value for field, value in options.ListFields()}

    def sizes(name: str, default: int) -> Array:
        stem = name.removesuffix("_size")
        if f"{stem}_h" in given or f"{stem}_w" in given:
            return np.array([given.get(f"{stem}_{side}", default) for side in "hw"])
        return np.array(given.get(name, default), ndmin=1)

    extent = (sizes("kernel_size", 1) - 1) * sizes("dilation", 1) + 1
    return given.get("axis", 1), sizes("stride", 1), extent, sizes("pad", 0)


def crop_params(fn: Function) -> tuple[int, Array]:
    """The first axis that a Crop layer cuts, and its offsets."""
    options = fn.options().crop_param
    return options.axis, np.array(list(options.offset) or [0])


def coord_map(fn: Function) -> Map:
    """The map from a layer's bottom to its top."""
    if fn.type_name in PASS_THROUGH_LAYERS:
        return IDENTITY
    if fn.type_name == "Concat":
        # The axes after the joined one stay as they are.
        options = fn.options().concat_param
        axis = options.concat_dim if options.HasField("concat_dim") else options.axis
        if axis not in (0, 1):
            raise UndefinedMapException(f"a Concat along axis {axis} keeps no positions.")
        return IDENTITY
    if fn.type_name == "Crop":
        first_axis, offset = crop_params(fn)
        return first_axis - 1, 1, -offset
    if fn.type_name not in ("Convolution", "Pooling", "Im2col", "Deconvolution"):
        raise UndefinedMapException(f"a {fn.type_name} layer keeps no positions.")
    axis, stride, extent, pad = conv_params(fn)
    # Where the middle of the first window lies.
    middle = (extent - 1) / 2 - pad
    if fn.type_name == "Deconvolution":
        return axis, stride, middle
    return axis, 1 / stride, -middle / stride


def compose(base_map: Map, next_map: Map) -> Map:
    """The map that applies `next_map`, and then `base_map`."""
    (base_axis, base_scale, base_shift), (axis, scale, shift) = base_map, next_map
    if None not in (base_axis, axis) and base_axis != axis:
        raise AxisMismatchException(f"one map follows axis {base_axis}, and the other {axis}.")
    return (
        axis if base_axis is None else base_axis,
        base_scale * scale,
        base_scale * shift + base_shift,
    )


def inverse(coord_map: Map) -> Map:
    axis, scale, shift = coord_map
    return axis, 1 / scale, -shift / scale


def coord_map_from_to(top_from: Top, top_to: Top) -> Map:
    """The map between two blobs, through the nearest blob that both are made from."""
    into_from = _maps_into(top_from)
    for ancestor, into_to in _maps_into(top_to).items():
        if ancestor in into_from:
            return compose(into_to, inverse(into_from[ancestor]))
    raise RuntimeError("no layers that keep positions connect the two tops.")


def crop(top_from: Top, top_to: Top) -> Any:
    """A Crop layer that cuts from `top_from` the part that lies over `top_to`."""
    axis, scale, shift = coord_map_from_to(top_from, top_to)
    offset = -np.array(shift, ndmin=1)
    if not np.allclose(scale, 1):
        raise AssertionError(f"the two tops differ in scale, by {scale}.")
    if np.any(offset < 0) or not np.allclose(offset, np.round(offset)):
        raise AssertionError(f"the offsets would be {offset}, but must be whole, from 0 up.")
    first_axis = 2 if axis is None else axis + 1
    return layers.Crop(
        top_from, top_to, crop_param={"axis": first_axis, "offset": np.round(offset).astype(int)}
    )


def _maps_into(top: Top) -> dict[Top, Map]:
    """The map into `top` from each blob that has one, the nearest first."""
    maps = {top: IDENTITY}
    for layer in reversed(in_order([top])):
        reached = [maps[each] for each in layer.tops if each in maps]
        if not reached:
            continue
        try:
            through = compose(reached[0], coord_map(layer))
        except UndefinedMapException:
            continue
        # A Crop's second bottom gives only the size.
        for bottom in layer.inputs[:1] if layer.type_name == "Crop" else layer.inputs:
            maps.setdefault(bottom, through)
    return maps
