"""A convolution with its normalisation and activation."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from caffe.net_spec import NetSpec, layers

Sides: TypeAlias = int | Sequence[int]  # One number, or those of the height and the width.


def UnpackVariable(var: Any, num: int) -> list[Any]:
    """A list of `num` values, from that many or from one for all."""
    values = list(var) if isinstance(var, list | tuple) else [var]
    if len(values) not in (1, num):
        raise ValueError(f"this needs one value or {num}, not {var}.")
    return values * (num // len(values))


def rates(lr_mult: float, decay_mult: float = 0) -> dict[str, float]:
    return {"lr_mult": lr_mult, "decay_mult": decay_mult}


def with_bias(lr_mult: float = 1) -> dict[str, Any]:
    """How a layer that no BatchNorm follows starts and learns."""
    return {
        "param": [rates(lr_mult, 1), rates(2 * lr_mult)],
        "weight_filler": {"type": "xavier"},
        "bias_filler": _constant(0),
    }


def ConvBNLayer(
    net: NetSpec,
    from_layer: str,
    out_layer: str,
    use_bn: bool,
    use_relu: bool,
    num_output: int,
    kernel_size: Sides,
    pad: Sides,
    stride: Sides,
    dilation: int = 1,
    use_scale: bool = True,
    lr_mult: float = 1,
    conv_prefix: str = "",
    conv_postfix: str = "",
    bn_prefix: str = "",
    bn_postfix: str = "_bn",
    scale_prefix: str = "",
    scale_postfix: str = "_scale",
    bias_prefix: str = "",
    bias_postfix: str = "_bias",
    **bn_params: Any,
) -> None:
    """A Convolution; with `use_bn` a BatchNorm, and a Scale or else a Bias; and a ReLU.

    Each layer's name is `out_layer` between its prefix and postfix. `bn_params` may hold `eps`,
    `moving_average_fraction`, and `use_global_stats`, which also freezes the Scale or the Bias.
    """
    options = with_bias(lr_mult)
    if use_bn:
        filler = {"type": "gaussian", "std": 0.01}
        options = {"param": [rates(lr_mult, 1)], "weight_filler": filler, "bias_term": False}
    options |= _window(kernel_size=kernel_size, pad=pad, stride=stride)
    if dilation > 1:
        options["dilation"] = dilation
    name = conv_prefix + out_layer + conv_postfix
    top = net[name] = layers.Convolution(net[from_layer], num_output=num_output, **options)

    if use_bn:
        is_frozen = bn_params.get("use_global_stats", False)
        average = {"moving_average_fraction": bn_params.get("moving_average_fraction", 0.999)}
        top = net[bn_prefix + out_layer + bn_postfix] = layers.BatchNorm(
            top,
            in_place=True,
            param=[rates(0)] * 3,
            eps=bn_params.get("eps", 0.001),
            **({"use_global_stats": True} if is_frozen else average),
        )
        rate = rates(0 if is_frozen else lr_mult)
        if use_scale:
            fillers = {"filler": _constant(1), "bias_filler": _constant(0)}
            top = net[scale_prefix + out_layer + scale_postfix] = layers.Scale(
                top, in_place=True, param=[rate, rate], bias_term=True, **fillers
            )
        else:
            top = net[bias_prefix + out_layer + bias_postfix] = layers.Bias(
                top, in_place=True, param=[rate], filler=_constant(0)
            )
    if use_relu:
        net[f"{name}_relu"] = layers.ReLU(top, in_place=True)


def _constant(value: float) -> dict[str, Any]:
    return {"type": "constant", "value": value}


def _window(**sizes: Sides) -> dict[str, int]:
    pairs = {name: UnpackVariable(size, 2) for name, size in sizes.items()}
    if all(height == width for height, width in pairs.values()):
        return {name: pair[0] for name, pair in pairs.items()}
    return {
        f"{name.removesuffix('_size')}_{side}": size
        for name, pair in pairs.items()
        for side, size in zip("hw", pair, strict=True)
    }
