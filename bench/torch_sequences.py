"""The layers of the benchmark's transformer, as a PyTorch user would write them."""

import torch
from torch import nn

from prototxt import Message


class Embedding(nn.Embedding):
    def forward(self, indices: torch.Tensor) -> torch.Tensor:
        return super().forward(indices.long())


class Positions(nn.Module):
    def __init__(self, shape: tuple[int, int]) -> None:
        super().__init__()
        self.weight = nn.Parameter(0.02 * torch.randn(shape))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.weight


class Attention(nn.Module):
    def __init__(self, features: int, options: Message) -> None:
        super().__init__()
        self.heads = options.integer("num_heads", 1)
        self.causal = options.text("causal") == "true"
        self.inputs = nn.Linear(features, 3 * features)
        self.output = nn.Linear(features, features)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        batch, length, features = x.shape
        queries, keys, values = (
            part.view(batch, length, self.heads, -1).transpose(1, 2)
            for part in self.inputs(x).split(features, dim=2)
        )
        y = nn.functional.scaled_dot_product_attention(queries, keys, values, is_causal=self.causal)
        return self.output(y.transpose(1, 2).reshape(batch, length, features))


def module_of(layer: Message, item: tuple[int, int]) -> nn.Module:
    """The module for a layer with one input. `item` is the net's positions and features."""
    match layer.text("type"):
        case "Embed":
            return Embedding(layer.child("embed_param").integer("input_dim"), item[1])
        case "Bias":
            return Positions(item)
        case "LayerNorm":
            return nn.LayerNorm(item[1])
        case "Attention":
            return Attention(item[1], layer.child("attention_param"))
        case "GELU":
            return nn.GELU()
        case "InnerProduct":
            return nn.LazyLinear(layer.child("inner_product_param").integer("num_output"))
        case "Softmax":
            return nn.Softmax(dim=2)
        case "SoftmaxWithLoss":
            return nn.Flatten(0, 1)  # The caller takes the loss of these scores.
        case unknown:
            raise ValueError(f"the benchmark has no PyTorch module for the layer type {unknown}.")
