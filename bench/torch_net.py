"""A benchmark net as the PyTorch module that a user would write for it.

It knows only the layers and options that the nets in nets/ use.
"""

import operator

import torch
from torch import fx, nn

import torch_sequences
from prototxt import Message, input_shape


def convolution(options: Message) -> nn.Module:
    return nn.LazyConv2d(
        options.integer("num_output"),
        options.integer("kernel_size"),
        options.integer("stride", 1),
        options.integer("pad"),
        groups=options.integer("group", 1),
        bias=options.text("bias_term") != "false",
    )


def pooling(options: Message) -> nn.Module:
    maximum = options.text("pool", "MAX") == "MAX"
    if options.text("global_pooling") == "true":
        return nn.AdaptiveMaxPool2d(1) if maximum else nn.AdaptiveAvgPool2d(1)
    return (nn.MaxPool2d if maximum else nn.AvgPool2d)(
        options.integer("kernel_size"),
        options.integer("stride", 1),
        options.integer("pad"),
        ceil_mode=True,
    )


def module_of(layer: Message) -> nn.Module:
    """The module for a layer with one input."""
    match layer.text("type"):
        case "Convolution":
            return convolution(layer.child("convolution_param"))
        case "Pooling":
            return pooling(layer.child("pooling_param"))
        case "InnerProduct":
            outputs = layer.child("inner_product_param").integer("num_output")
            return nn.Sequential(nn.Flatten(), nn.LazyLinear(outputs))
        case "BatchNorm":
            return nn.LazyBatchNorm2d()
        case "LRN":
            return nn.LocalResponseNorm(layer.child("lrn_param").integer("local_size", 5))
        case "ReLU":
            return nn.ReLU(inplace=layer.text("top") == layer.text("bottom"))
        case "Dropout":
            return nn.Dropout()
        case "Softmax":
            return nn.Softmax(dim=1)
        case "SoftmaxWithLoss":
            return nn.Flatten()  # The caller takes the loss of these scores.
        case unknown:
            raise ValueError(f"the benchmark has no PyTorch module for the layer type {unknown}.")


def build(layers: list[Message]) -> nn.Module:
    """The net as a function of its input: to probabilities, or to scores if it ends in a loss."""
    graph = fx.Graph()
    modules: dict[str, nn.Module] = {}
    features = max(layer.child("embed_param").integer("num_output") for layer in layers)
    item = (input_shape(layers)[1], features)
    blobs = {layers[0].text("top"): graph.placeholder("data")}
    for layer in layers[1:]:
        bottoms = layer.values("bottom")
        match layer.text("type"):
            case "DummyData":  # The labels.
                continue
            case "Scale":  # Part of the BatchNorm2d before it.
                top = blobs[bottoms[0]]
            case "Eltwise":
                top = graph.call_function(operator.add, tuple(blobs[name] for name in bottoms))
            case "Concat":
                top = graph.call_function(torch.cat, ([blobs[name] for name in bottoms], 1))
            case _:
                module = torch_sequences.module_of(layer, item) if features else module_of(layer)
                modules[layer.text("name")] = module
                top = graph.call_module(layer.text("name"), (blobs[bottoms[0]],))
        blobs[layer.text("top")] = top
    graph.output(blobs[layers[-1].text("top")])

    # Unlike a loop over a table of blobs, the generated code frees each after its last use.
    net = fx.GraphModule(modules, graph).eval()
    with torch.no_grad():
        net(torch.zeros(1, *input_shape(layers)[1:]))  # Gives the lazy modules their sizes.
    return net
