"""New last layers for a trained model."""

import itertools
import math
import operator
from collections.abc import Iterable, Sequence

import numpy as np

from caffe import Net
from caffe.proto.caffe_pb2 import Element, LayerParameter, NetParameter
from doppio._definitions import add_layer, add_operator, cut_at, kind_of, last_step

HEAD = "head.output"
MASK = "attention_mask"


def set_classes(net: NetParameter, outputs: int | Sequence[str]) -> int:
    """Gives the net these names of classes, or for a number none. Returns how many outputs."""
    if isinstance(outputs, str):
        raise TypeError(f"give a number of outputs or a list of class names, not {outputs!r}.")
    names = [str(name) for name in outputs] if isinstance(outputs, Iterable) else []
    count = len(names) if isinstance(outputs, Iterable) else operator.index(outputs)
    if count < 1:
        raise ValueError(f"a model needs at least one output, not {outputs!r}.")
    if len(set(names)) < len(names):
        raise ValueError("give each class's name once, as sorted(set(labels)) does.")
    net.class_name[:] = names
    return count


def classifier_of(net: NetParameter, outputs: Sequence[str]) -> LayerParameter | None:
    """The linear layer that gives the model's scores, if there is one."""
    if len(outputs) > 1 and "logits" not in outputs:
        return None
    scores = "logits" if "logits" in outputs else outputs[0]
    last = last_step(net, scores, besides=("Softmax", "LogSoftmax", "Sigmoid"))
    return last if kind_of(last) in ("InnerProduct", "Gemm") else None


def known_features(inputs: Sequence[str], outputs: Sequence[str]) -> str | None:
    """An output that has the name which the transformers library gives to features."""
    known = ["pooler_output", "last_hidden_state"]
    if MASK in inputs:  # The mean of the tokens serves also where no pooler was trained.
        known.reverse()
    return next((name for name in known if name in outputs), None)


def with_new_head(
    net: NetParameter,
    on: str,
    rank: int,
    outputs: int | Sequence[str],
    pool: bool,
) -> NetParameter:
    """The layers up to `on`, and then a linear one. With a `rank` of 2, it reads whole items."""
    # Under the name of an old layer it would get that layer's weights.
    name = _unused(HEAD, {layer.name for layer in net.layer})
    net = cut_at(net, [on])
    count = set_classes(net, outputs)
    blobs = {top for layer in net.layer for top in layer.top}
    if rank == 3 and pool:
        on = _add_mean_of_tokens(net, on, has_mask=MASK in blobs)
    elif rank > 3 and pool:
        on = add_operator(net, "GlobalAveragePool", "head.pooled", on)
    if rank > 3 and not pool:
        options = {"num_output": count, "kernel_size": [1]}
        add_layer(net, "Convolution", name, on, convolution_param=options)
    else:
        options = {"num_output": count, "axis": 2 if rank == 3 and not pool else 1}
        add_layer(net, "InnerProduct", name, on, inner_product_param=options)
    net.layer[-1].top[0] = _unused("logits", blobs)
    return net


def draw_weights(net: Net, layers: Sequence[str], seed: int) -> None:
    """Uniform within 1 / sqrt(inputs), as PyTorch starts its linear layers."""
    random = np.random.default_rng(seed)
    for name in layers:
        bound = 1 / math.sqrt(math.prod(net.params[name][0].shape[1:]))
        for blob in net.params[name]:
            blob.value = random.uniform(-bound, bound, blob.shape)


def _unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name}{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _add_mean_of_tokens(net: NetParameter, tokens: str, has_mask: bool) -> str:
    """(N, T, C) -> (N, C), without the padding."""

    def axis(number: int) -> list[dict[str, object]]:
        return [{"input": 1, "dtype": Element.INT64, "dim": [1], "ints": [number]}]

    def reduce(op: str, name: str, blob: str) -> str:
        attribute = [{"name": "keepdims", "i": 0}]
        return add_operator(net, op, name, blob, constant=axis(1), attribute=attribute)

    if not has_mask:
        return reduce("ReduceMean", "head.pooled", tokens)
    mask = add_operator(net, "CastLike", "head.mask", MASK, tokens)
    mask = add_operator(net, "Unsqueeze", "head.weights", mask, constant=axis(2))
    total = reduce("ReduceSum", "head.total", add_operator(net, "Mul", "head.kept", tokens, mask))
    return add_operator(net, "Div", "head.pooled", total, reduce("ReduceSum", "head.count", mask))
