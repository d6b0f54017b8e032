"""A small new net for a table."""

from collections.abc import Sequence

import numpy as np

from caffe import Net
from caffe._arrays import Array, ArraySource
from caffe.proto.caffe_pb2 import NetParameter
from doppio._definitions import add_layer
from doppio._heads import HEAD, draw_weights, set_classes
from doppio._inputs import converted, require_finite, to_array
from doppio._model import Model


def mlp(
    x: ArraySource,
    y: ArraySource | None = None,
    *,
    classes: int | Sequence[str] | None = None,
    hidden: Sequence[int] = (128, 128),
    seed: int = 0,
) -> Model:
    """An untrained net of fully connected layers and ReLUs, which standardises its input itself.

    Args:
        x: The training rows, (items, columns). The net keeps each column's mean and deviation.
        y: For regression, the training targets. The output is (items, targets), in their units.
        classes: For classification, in place of `y`: the number of classes, or their names.
        hidden: The width of each hidden layer.
        seed: Fixes the first weights.
    """
    net = NetParameter(name="mlp")
    rows = _table("x", x)
    targets = None if y is None else _table("y", y)
    if targets is not None and classes is None:
        count = targets.shape[1]
    elif targets is None and classes is not None:
        count = set_classes(net, classes)
    else:
        raise TypeError("give either y for regression, or classes= for classification.")
    fixed = {"scale_param": {"bias_term": True}, "param": [{"lr_mult": 0}] * 2}
    blob = add_layer(net, "Input", "x", input_param={"shape": {"dim": [1, rows.shape[1]]}})
    blob = add_layer(net, "Scale", "standardized", blob, **fixed)
    layers = [f"hidden{number + 1}" for number in range(len(hidden))]
    for name, width in zip(layers, hidden, strict=True):
        add_layer(net, "InnerProduct", name, blob, inner_product_param={"num_output": width})
        blob = add_layer(net, "ReLU", f"{name}.relu", name)
    add_layer(net, "InnerProduct", HEAD, blob, inner_product_param={"num_output": count})
    if targets is None:
        net.layer[-1].top[0] = "logits"
    else:
        add_layer(net, "Scale", "y", HEAD, **fixed)

    model = Model(net)
    draw_weights(model._net, [*layers, HEAD], seed)
    mean, deviation = _moments(rows)
    _set_scale(model._net, "standardized", 1 / deviation, -mean / deviation)
    if targets is not None:
        mean, deviation = _moments(targets)
        _set_scale(model._net, "y", deviation, mean)
    return model


def _table(name: str, source: ArraySource) -> Array:
    table = converted(name, to_array(source), np.dtype(np.float64))
    if name == "y" and table.ndim == 1:
        table = table[:, None]
    if table.ndim != 2 or table.size == 0:
        raise ValueError(f"{name} must have rows and columns, but its shape is {table.shape}.")
    require_finite(name, table)
    return table


def _moments(table: Array) -> tuple[Array, Array]:
    is_constant = table.min(axis=0) == table.max(axis=0)
    return table.mean(axis=0), np.where(is_constant, 1, table.std(axis=0))


def _set_scale(net: Net, layer: str, factors: Array, shifts: Array) -> None:
    net.params[layer][0].value = factors
    net.params[layer][1].value = shifts
