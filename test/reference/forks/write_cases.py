"""Writes the cases of this folder, from a statement of each layer in PyTorch, which it needs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


@dataclass
class Case:
    layer: str  # Its type and options.
    function: Callable[..., Tensor]  # Of the bottoms and the weights, which it may overwrite.
    bottoms: list[Tensor]  # Those of integers are labels.
    weights: list[Tensor] = field(default_factory=list)
    phase: str = "TRAIN"


def real(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.float64, requires_grad=True)


def positive(*shape: int) -> Tensor:
    return torch.rand(shape, dtype=torch.float64) + 0.5


def with_gradient_of(value: Tensor, surrogate: Tensor) -> Tensor:
    return value.detach() + surrogate - surrogate.detach()


def lstm(x: Tensor, *weights: Tensor) -> Tensor:
    """PyTorch's own, whose candidate comes before its output gate."""
    w_x, w_h, bias = (w.unflatten(0, (4, -1))[[0, 1, 3, 2]].flatten(0, 1) for w in weights)
    module = torch.nn.LSTM(w_x.shape[1], w_h.shape[1]).double()
    given = {"weight_ih_l0": w_x, "weight_hh_l0": w_h, "bias_ih_l0": bias, "bias_hh_l0": 0 * bias}
    return torch.func.functional_call(module, given, x)[0]


def clipped_lstm(x: Tensor, w_x: Tensor, w_h: Tensor, bias: Tensor) -> Tensor:
    h = c = x.new_zeros(x.shape[1], w_h.shape[1])
    outputs = []
    for step in x:
        gates = step @ w_x.T + h @ w_h.T + bias
        gates.register_hook(lambda gradient: gradient.clamp(-0.05, 0.05))
        i, f, o, candidate = gates.chunk(4, 1)
        c = f.sigmoid() * c + i.sigmoid() * candidate.tanh()
        h = o.sigmoid() * c.tanh()
        outputs.append(h)
    return torch.stack(outputs)


def ctc_loss(blank: int, scores: Tensor, labels: Tensor) -> Tensor:
    steps, items, _ = scores.shape
    real_labels = (labels != blank) & (labels >= 0)
    losses = functional.ctc_loss(
        scores.log_softmax(2),
        labels[real_labels],
        torch.full((items,), steps),
        real_labels.sum(1),
        blank,
        reduction="none",
        zero_infinity=True,
    )
    return losses.mean()


def dense_block(transitions: int, training: bool, x: Tensor, *weights: Tensor) -> Tensor:
    total = weights[-1].item() or 1

    def stage(x: Tensor, filters: Tensor, factor: Tensor, bias: Tensor, *sums: Tensor) -> Tensor:
        mean, variance = (each.flatten() / total for each in sums)
        y = functional.batch_norm(
            x, mean, variance, factor.flatten(), bias.flatten(), training, 0.1, 1e-5
        )
        if training:
            sums[0].view(-1).copy_(mean)
            sums[1].view(-1).copy_(variance)
        return functional.conv2d(y.relu(), filters.flip(2, 3), padding="same")

    for i in range(transitions):
        own = weights[i:-1:transitions]
        if len(own) == 10:
            added = stage(stage(x, own[5], *own[1:5]), own[0], *own[6:])
        else:
            added = stage(x, *own)
        x = torch.cat([x, added], 1)
    if training:
        weights[-1].fill_(1)
    return x


def dense_case(bottleneck: bool, phase: str, total: float) -> Case:
    """Three transitions that each add two channels to five."""

    def norms(inputs: list[int]) -> list[Tensor]:
        return [make(1, n, 1, 1) for make in (real, real, positive, positive) for n in inputs]

    inputs = [5, 7, 9]
    weights = [real(2, 8 if bottleneck else n, 3, 3) for n in inputs] + norms(inputs)
    if bottleneck:
        weights += [real(8, n, 1, 1) for n in inputs] + norms([8, 8, 8])
    options = f"numTransition: 3 growthRate: 2 use_BC: {str(bottleneck).lower()}"
    return Case(
        f'type: "DenseBlock" denseblock_param {{ {options} }}',
        partial(dense_block, 3, phase == "TRAIN"),
        [real(2, 5, 3, 4)],
        [*weights, torch.tensor([total], dtype=torch.float64)],
        phase,
    )


def center_loss(x: Tensor, labels: Tensor, centers: Tensor) -> Tensor:
    centers.grad = torch.stack(
        [
            (center - x[labels == label]).sum(0) / (1 + (labels == label).sum())
            for label, center in enumerate(centers)
        ]
    ).detach()
    return (x - centers[labels].detach()).square().sum() / (2 * len(x))


def unit_rows(weights: Tensor) -> Tensor:
    weights.data = functional.normalize(weights.data)
    return weights


def sphereface(m: int, plain_share: float, x: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    plain = x @ unit_rows(weights).T
    own = weights[labels].detach()

    # The gradient of the margin in x is a own + b x, for its derivatives a and b in these two.
    dots = (x * own).sum(1).detach().requires_grad_()
    half_squares = (x.square().sum(1) / 2).detach().requires_grad_()
    length = (2 * half_squares).sqrt()
    angle = (dots / length).acos()
    k = (m * angle / math.pi).floor().detach()
    assert len(k.unique()) == m, "The case has to reach each piece of the margin."
    margin = length * ((-1) ** k * (m * angle).cos() - 2 * k)
    a, b = torch.autograd.grad(margin.sum(), [dots, half_squares])
    direction = (a[:, None] * own + b[:, None] * x.detach()) / a.hypot(b)[:, None]

    change = with_gradient_of(margin, (x * direction).sum(1)) - (x * own).sum(1)
    return plain + functional.one_hot(labels, len(weights)) * change[:, None] / (1 + plain_share)


def additive_margin(cosines: Tensor, labels: Tensor) -> Tensor:
    lowered = functional.one_hot(labels, cosines.shape[1]).bool() & (cosines > 0.35)
    return torch.where(lowered, cosines - 0.35, cosines)


def cases() -> Iterator[tuple[str, Case]]:
    order = 'type: "Transpose" transpose_param { dim: [3, 2, 0, 1] }'
    yield "transpose", Case(order, lambda x: x.permute(3, 2, 0, 1), [real(2, 3, 4, 5)])
    reverse = 'type: "Reverse" reverse_param { axis: 1 }'
    yield "reverse", Case(reverse, lambda x: x.flip(1), [real(2, 3, 4)])
    yield "flip", Case('type: "Flip"', lambda x: x.flip(3), [real(2, 3, 2, 4)])

    for name, function, limit in (("lstm", lstm, 0), ("lstm_clipped", clipped_lstm, 0.05)):
        layer = f'type: "Lstm" lstm_param {{ num_output: 3 clipping_threshold: {limit} }}'
        yield name, Case(layer, function, [real(5, 2, 4)], [real(12, 4), real(12, 3), real(12)])

    # Repeats, padding of both kinds, no label at all, and more labels than the steps can hold.
    texts = torch.tensor([[1, 1, 2, 3], [2, 0, 4, -1], [0, 0, 0, 0], [3, 3, 3, 3], [4, 1, 4, 0]])
    for name, index, blank in (("ctc_loss", 0, 0), ("ctc_loss_blank_last", -1, 4)):
        layer = f'type: "WarpCTCLoss" ctc_loss_param {{ blank_index: {index} }}'
        yield name, Case(layer, partial(ctc_loss, blank), [real(6, 5, 5), texts])

    yield "dense_block_training", dense_case(False, "TRAIN", 0)
    yield "dense_block_averages", dense_case(False, "TEST", 0)
    yield "dense_block_bottleneck_training", dense_case(True, "TRAIN", 2)
    yield "dense_block_bottleneck_sums", dense_case(True, "TEST", 2)

    layer = 'type: "CenterLoss" center_loss_param { num_output: 4 } loss_weight: 0.25'
    yield (
        "center_loss",
        Case(layer, center_loss, [real(5, 3), torch.tensor([2, 0, 2, 3, 2])], [real(4, 3)]),
    )

    labels = torch.arange(30) % 4
    for m, name in enumerate(("single", "double", "triple", "quadruple"), 1):
        options = f"num_output: 4 type: {name.upper()} base: 8 gamma: 0.5 power: 2 iteration: 5"
        layer = f'type: "MarginInnerProduct" margin_inner_product_param {{ {options} }}'
        function = partial(sphereface, m, 8 * (1 + 0.5 * 6) ** -2)
        yield f"margin_{name}", Case(layer, function, [real(30, 3), labels], [real(4, 3)])

    layer = 'type: "LabelSpecificAdd" label_specific_add_param { bias: -0.35 }'
    yield "label_specific_add", Case(layer, additive_margin, [real(30, 4), labels])
    layer = 'type: "InnerProduct" inner_product_param { num_output: 4 normalize: true }'
    yield (
        "inner_product_normalized",
        Case(
            layer,
            lambda x, w, b: functional.linear(x, unit_rows(w), b),
            [real(2, 5)],
            [real(4, 5), real(4)],
        ),
    )

    yield (
        "normalize_bare",
        Case('type: "Normalize"', lambda x: functional.normalize(x, dim=(1, 2)), [real(2, 3, 4)]),
    )
    for p in (1, 2):
        layer = f'type: "Normalize" normalize_param {{ normalize_type: "L{p}" }}'
        yield (
            f"normalize_l{p}",
            Case(layer, lambda x, p=p: functional.normalize(x, p)[..., None], [real(2, 5, 3)]),
        )


def definition(case: Case) -> str:
    lines = [f"state {{ phase: {case.phase} }}", "force_backward: true"]
    for i, bottom in enumerate(case.bottoms):
        sizes = f"input_param {{ shape {{ dim: {list(bottom.shape)} }} }}"
        lines.append(f'layer {{ name: "x{i}" type: "Input" top: "x{i}" {sizes} }}')
    bottoms = " ".join(f'bottom: "x{i}"' for i in range(len(case.bottoms)))
    return "\n".join([*lines, f'layer {{ name: "it" {bottoms} top: "y" {case.layer} }}', ""])


def results(case: Case) -> dict[str, np.ndarray]:
    arrays = {f"weight.it.{i}": weight.clone() for i, weight in enumerate(case.weights)}
    top = arrays["out.y"] = case.function(*case.bottoms, *case.weights)
    if top.ndim > 0:
        arrays["out_diff.y"] = torch.randn_like(top)
        top.backward(arrays["out_diff.y"])
    else:
        (top * float(case.layer.partition("loss_weight:")[2] or 1)).backward()
    for i, bottom in enumerate(case.bottoms):
        arrays[f"in.x{i}"] = bottom
        if bottom.grad is not None:
            arrays[f"in_diff.x{i}"] = bottom.grad
    for i, weight in enumerate(case.weights):
        if not torch.equal(weight, arrays[f"weight.it.{i}"]):
            arrays[f"weight_after.it.{i}"] = weight
        if weight.grad is not None:
            arrays[f"weight_diff.it.{i}"] = weight.grad
    return {key: value.detach().float().contiguous().numpy() for key, value in arrays.items()}


def main() -> None:
    torch.manual_seed(0)
    for name, case in cases():
        stem = Path(__file__).with_name(name)
        stem.with_suffix(".prototxt").write_text(definition(case))
        np.savez(stem.with_suffix(".npz"), **results(case))


if __name__ == "__main__":
    main()
