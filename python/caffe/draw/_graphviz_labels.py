"""pycaffe's labels and colours, for scripts that build a Graphviz graph of their own."""

from typing import Any

from caffe.proto import caffe_pb2

_CONVOLUTIONS = ("Convolution", "Deconvolution")
_COLOURS = dict.fromkeys(_CONVOLUTIONS, "#FF5050") | {
    "Pooling": "#FF9900",
    "InnerProduct": "#CC33FF",
}
_WINDOW_DEFAULTS = {"kernel_size": 1, "stride": 1, "pad": 0}


def choose_color_by_layertype(layertype: str) -> str:
    return _COLOURS.get(layertype, "#6495ED")


def get_edge_label(layer: caffe_pb2.LayerParameter) -> str:
    """The size of what the layer gives, where its options say that."""
    sizes = dict.fromkeys(_CONVOLUTIONS, layer.convolution_param.num_output) | {
        "Data": f"Batch {layer.data_param.batch_size}",
        "InnerProduct": layer.inner_product_param.num_output,
    }
    return str(sizes.get(layer.type, '""'))


def get_layer_label(
    layer: caffe_pb2.LayerParameter, rankdir: str, display_lrm: bool = False
) -> str:
    """The layer's name, type and window, in quotes. It is one line if the graph is upright."""
    kind, details = layer.type, []
    if kind in _CONVOLUTIONS:
        details = _window(layer.convolution_param)
    elif kind == "Pooling":
        kind = f"{caffe_pb2.PoolingParameter.PoolMethod.Name(layer.pooling_param.pool)} {kind}"
        details = _window(layer.pooling_param)
    if display_lrm and layer.param:
        details.append("lr mult: " + ", ".join(f"{spec.lr_mult:g}" for spec in layer.param))
    separator = " " if rankdir in ("TB", "BT") else r"\n"
    return '"' + separator.join([layer.name, f"({kind})", *details]) + '"'


def _window(options: Any) -> list[str]:
    lines = []
    for name, default in _WINDOW_DEFAULTS.items():
        sizes = getattr(options, name)
        size = sizes if isinstance(sizes, int) else next(iter(sizes), default)
        lines.append(f"{name.replace('_', ' ')}: {size}")
    return lines
