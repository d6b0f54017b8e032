"""Writes the cases of this folder, with what PyTorch computes for them. It needs PyTorch."""

from pathlib import Path

import numpy as np
import torch
from torch import nn


class MatMul(nn.Module):
    def __init__(self, transposed=False):
        super().__init__()
        self.transposed = transposed

    def forward(self, a, b):
        return a.mT @ b.mT if self.transposed else a @ b


class Attention(nn.MultiheadAttention):
    def __init__(self, features, heads, causal=False, bias=True):
        super().__init__(features, heads, bias=bias, batch_first=True)
        self.causal = causal

    def forward(self, *bottoms):
        queries, keys, values = (*bottoms, bottoms[-1], bottoms[-1])[:3]
        later = torch.ones(queries.shape[1], keys.shape[1], dtype=torch.bool).triu(1)
        return super().forward(queries, keys, values, attn_mask=later if self.causal else None)[0]


# Each is a layer's type and options, the same as a module, and the shapes of its bottoms.
CASES = {
    "gelu": ("GELU", "", nn.GELU(), [(3, 21)]),
    "gelu_tanh": ("GELU", "gelu_param { approximate: true }", nn.GELU("tanh"), [(3, 21)]),
    "hard_swish": ("HardSwish", "", nn.Hardswish(), [(3, 21)]),
    "layer_norm": ("LayerNorm", "", nn.LayerNorm(19), [(2, 3, 19)]),
    "layer_norm_axes": (
        "LayerNorm",
        "layer_norm_param { axis: 1 eps: 0.5 }",
        nn.LayerNorm((3, 5), 0.5),
        [(2, 3, 5)],
    ),
    "group_norm": (
        "GroupNorm",
        "group_norm_param { num_groups: 2 }",
        nn.GroupNorm(2, 6),
        [(2, 6, 3, 4)],
    ),
    "matmul": ("MatMul", "", MatMul(), [(2, 1, 3, 4), (3, 4, 5)]),
    "matmul_transposed": (
        "MatMul",
        "matmul_param { transpose_a: true transpose_b: true }",
        MatMul(transposed=True),
        [(2, 4, 3), (5, 4)],
    ),
    "attention": ("Attention", "attention_param { num_heads: 2 }", Attention(6, 2), [(2, 5, 6)]),
    "attention_causal": (
        "Attention",
        "attention_param { num_heads: 3 causal: true bias_term: false }",
        Attention(6, 3, causal=True, bias=False),
        [(2, 11, 6)],
    ),
    "attention_cross": (
        "Attention",
        "attention_param { num_heads: 2 }",
        Attention(6, 2),
        [(2, 3, 6), (2, 5, 6)],
    ),
    "attention_three": (
        "Attention",
        "attention_param { num_heads: 2 causal: true }",
        Attention(6, 2, causal=True),
        [(2, 3, 6), (2, 5, 6), (2, 5, 6)],
    ),
}


def definition(kind, options, shapes):
    lines = ["state { phase: TRAIN }", "force_backward: true"]
    for i, shape in enumerate(shapes):
        sizes = f"input_param {{ shape {{ dim: {list(shape)} }} }}"
        lines.append(f'layer {{ name: "x{i}" type: "Input" top: "x{i}" {sizes} }}')
    bottoms = [f'bottom: "x{i}"' for i in range(len(shapes))]
    words = [f'layer {{ name: "it" type: "{kind}"', *bottoms, 'top: "y"', options, "}"]
    return "\n".join([*lines, " ".join(filter(None, words)), ""])


def results(module, shapes):
    torch.manual_seed(0)
    for weight in module.parameters():
        nn.init.uniform_(weight, -0.5, 0.5)
    bottoms = [(2 * torch.randn(shape)).requires_grad_() for shape in shapes]
    top = module(*bottoms)
    top_diff = torch.randn(top.shape)
    top.backward(top_diff)
    arrays = {"out.y": top, "out_diff.y": top_diff}
    for i, bottom in enumerate(bottoms):
        arrays |= {f"in.x{i}": bottom, f"in_diff.x{i}": bottom.grad}
    for i, weight in enumerate(module.parameters()):
        arrays |= {f"weight.it.{i}": weight, f"weight_diff.it.{i}": weight.grad}
    return {key: value.detach().contiguous().numpy() for key, value in arrays.items()}


def main():
    for name, (kind, options, module, shapes) in CASES.items():
        stem = Path(__file__).with_name(name)
        stem.with_suffix(".prototxt").write_text(definition(kind, options, shapes))
        np.savez(stem.with_suffix(".npz"), **results(module, shapes))


if __name__ == "__main__":
    main()
