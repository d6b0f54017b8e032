"""Reading and editing the list of a model's layers."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from caffe._spelling import suggestion
from caffe.net_spec import assign_proto
from caffe.proto.caffe_pb2 import LayerParameter, NetParameter

VIEWS = {"Dropout", "Flatten", "Identity", "Reshape", "Split", "Squeeze"}

# PyTorch's. With Caffe's 0.999, stored statistics would lag far behind a short run.
BATCH_NORM_DECAY = 0.9


def copy_of(net: NetParameter) -> NetParameter:
    copy = NetParameter()
    copy.CopyFrom(net)
    return copy


def kind_of(layer: LayerParameter) -> str:
    """Its type, or the name of its ONNX operator."""
    return str(layer.operator_param.op or layer.type)


def add_layer(net: NetParameter, kind: str, name: str, *bottoms: str, **fields: Any) -> str:
    """Appends a layer whose top has its name, and returns that."""
    layer = net.layer.add(name=name, type=kind, bottom=bottoms, top=[name])
    for field, value in fields.items():
        assign_proto(layer, field, value)
    return name


def add_operator(net: NetParameter, op: str, name: str, *bottoms: str, **fields: Any) -> str:
    return add_layer(net, "Operator", name, *bottoms, operator_param={"op": op, **fields})


def last_step(net: NetParameter, blob: str, besides: Collection[str] = ()) -> LayerParameter:
    """The layer that computes a blob, passing over views and layers of these kinds."""
    for layer in reversed(net.layer):
        if blob in layer.top:
            if kind_of(layer) not in VIEWS.union(besides) or not layer.bottom:
                return layer
            blob = layer.bottom[0]
    raise ValueError(f'the model has no blob "{blob}".')


def bypass(net: NetParameter, layer: LayerParameter) -> None:
    """Has a layer pass its bottom on unchanged."""
    if layer.top[0] == layer.bottom[0]:
        net.layer.remove(layer)
    else:
        layer.CopyFrom(
            LayerParameter(name=layer.name, type="Split", bottom=layer.bottom, top=layer.top)
        )


def cut_at(net: NetParameter, blobs: Sequence[str]) -> NetParameter:
    """A copy with only the inputs, and the layers that these blobs depend on."""
    made = [top for layer in net.layer for top in layer.top]
    for blob in blobs:
        if blob not in made:
            raise ValueError(f'the model has no blob "{blob}".{suggestion(blob, made)}')
    needed, kept, unread = set(blobs), [], []
    for layer in reversed(net.layer):
        if layer.type == "Input" or needed.intersection(layer.top):
            kept.append(layer)
            unread += [top for top in layer.top if top not in needed]
            needed = needed.difference(layer.top).union(layer.bottom)
    cut = copy_of(net)
    del cut.layer[:]
    cut.layer.extend(reversed(kept))
    if unread:  # Or they would be outputs.
        cut.layer.add(name="unread", type="Silence", bottom=unread)
    return cut


def declare_shapes(net: NetParameter, shapes: Mapping[str, Sequence[int]]) -> None:
    for layer in net.layer:
        if layer.type == "Input":
            del layer.input_param.shape[:]
            for top in layer.top:
                layer.input_param.shape.add(dim=shapes[top])


def fixed_batch_size(net: NetParameter) -> int:
    """The only one that an imported model is right for, or 0."""
    required = (layer.input_param.required_shape.dim for layer in net.layer)
    return max((int(sizes[0]) for sizes in required if sizes), default=0)


def let_statistics_train(net: NetParameter) -> None:
    """A deploy net tells BatchNorm to use its stored statistics, whatever the phase."""
    for layer in net.layer:
        if layer.type == "BatchNorm":
            options = layer.batch_norm_param
            options.ClearField("use_global_stats")
            options.moving_average_fraction = min(options.moving_average_fraction, BATCH_NORM_DECAY)
