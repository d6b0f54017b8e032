"""What makes a net a detector: its annotated data, and the layers that predict boxes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from caffe.model_libs._blocks import ConvBNLayer
from caffe.net_spec import NetSpec, Top, layers, params
from caffe.proto import caffe_pb2


def CreateAnnotatedDataLayer(
    source: str,
    batch_size: int = 32,
    backend: int = params.Data.LMDB,
    output_label: bool = True,
    train: bool = True,
    label_map_file: str = "",
    anno_type: int | None = None,
    transform_param: Mapping[str, Any] | None = None,
    batch_sampler: Sequence[Mapping[str, Any]] = ({},),
) -> Any:
    """The images, and with `output_label` their objects, for one phase."""
    annotations = {"label_map_file": label_map_file, "batch_sampler": batch_sampler}
    return layers.AnnotatedData(
        name="data",
        ntop=2 if output_label else 1,
        include={"phase": caffe_pb2.TRAIN if train else caffe_pb2.TEST},
        transform_param=transform_param or {},
        data_param={"source": source, "batch_size": batch_size, "backend": backend},
        annotated_data_param=annotations | ({} if anno_type is None else {"anno_type": anno_type}),
    )


def CreateMultiBoxHead(
    net: NetSpec,
    data_layer: str = "data",
    num_classes: int = 0,
    from_layers: Sequence[str] = (),
    use_objectness: bool = False,
    normalizations: Sequence[float] = (),
    use_batchnorm: bool = True,
    lr_mult: float = 1,
    use_scale: bool = True,
    min_sizes: Sequence[Any] = (),
    max_sizes: Sequence[Any] = (),
    prior_variance: Sequence[float] = (0.1,),
    aspect_ratios: Sequence[Any] = (),
    steps: Sequence[float] = (),
    img_height: int = 0,
    img_width: int = 0,
    share_location: bool = True,
    flip: bool = True,
    clip: bool = True,
    offset: float = 0.5,
    inter_layer_depth: Sequence[int] = (),
    kernel_size: int = 1,
    pad: int = 0,
    conf_postfix: str = "",
    loc_postfix: str = "",
    **bn_param: Any,
) -> list[Top]:
    """Returns mbox_loc, mbox_conf and mbox_priorbox, and mbox_objectness if that is asked for.

    Each list has an entry for each of `from_layers`, or is empty. A normalization of -1 and an
    inter_layer_depth of 0 add no layer. `use_scale` has no effect, as in SSD.
    """
    if not num_classes or len(min_sizes) != len(from_layers):
        raise ValueError("this needs num_classes, and min_sizes for each of from_layers.")
    lists = (normalizations, inter_layer_depth, max_sizes, aspect_ratios, steps)
    if any(len(each) not in (0, len(from_layers)) for each in lists):
        raise ValueError(f"each list must be empty, or have {len(from_layers)} entries.")

    def convolve(
        source: str, name: str, rectifies: bool, channels: int, size: int, pad: int
    ) -> str:
        options = {"lr_mult": lr_mult, **bn_param}
        ConvBNLayer(net, source, name, use_batchnorm, rectifies, channels, size, pad, 1, **options)
        return net.keys()[-1]

    def predict(source: str, name: str, channels: int) -> Any:
        scores = net[convolve(source, name, False, channels, kernel_size, pad)]
        net[f"{name}_perm"] = layers.Permute(scores, order=[0, 2, 3, 1])
        net[f"{name}_flat"] = layers.Flatten(net[f"{name}_perm"], axis=1)
        return net[f"{name}_flat"]

    common = {"clip": clip, "variance": list(prior_variance), "offset": offset}
    common |= _image_size(img_height, img_width)
    parts: dict[str, list[Top]] = defaultdict(list)
    for index, layer in enumerate(from_layers):
        factor, depth, largest, ratios, step = (
            each[index] if len(each) else None for each in lists
        )
        source = layer
        if factor not in (None, -1):
            source = f"{source}_norm"
            net[source] = _normalized(net[layer], factor)
        if depth and depth > 0:
            convolve(source, f"{source}_inter", True, int(depth), 3, 1)
            source = f"{source}_inter"
        boxes, count = _boxes(_listed(min_sizes[index]), _listed(largest), _listed(ratios), flip)
        stem = f"{source}_mbox"
        offsets = count * 4 * (1 if share_location else num_classes)
        parts["loc"].append(predict(source, f"{stem}_loc{loc_postfix}", offsets))
        parts["conf"].append(predict(source, f"{stem}_conf{conf_postfix}", count * num_classes))
        options = common | boxes | ({"step": step} if step else {})
        net[f"{stem}_priorbox"] = layers.PriorBox(net[source], net[data_layer], **options)
        parts["priorbox"].append(net[f"{stem}_priorbox"])
        if use_objectness:
            parts["objectness"].append(predict(source, f"{stem}_objectness", count * 2))
    for kind, tops in parts.items():
        net[f"mbox_{kind}"] = layers.Concat(*tops, axis=2 if kind == "priorbox" else 1)
    return [net[f"mbox_{kind}"] for kind in parts]


def _normalized(top: Top, factor: float) -> Any:
    filler = {"type": "constant", "value": factor}
    options = {"scale_filler": filler, "across_spatial": False, "channel_shared": False}
    return layers.Normalize(top, norm_param=options)


def _boxes(
    smallest: list[float], largest: list[float], ratios: list[float], flip: bool
) -> tuple[dict[str, Any], int]:
    """PriorBox's options, and the boxes that they give each cell."""
    if largest and len(largest) != len(smallest):
        raise ValueError(f"the max_sizes {largest} must be as many as the min_sizes {smallest}.")
    options = {"min_size": smallest, "max_size": largest}
    shapes = 1 + bool(largest) + len(ratios) * (2 if flip else 1)
    return options | ({"aspect_ratio": ratios, "flip": flip} if ratios else {}), shapes * len(
        smallest
    )


def _image_size(height: int, width: int) -> dict[str, int]:
    if not (height and width):
        return {}
    return {"img_size": height} if height == width else {"img_h": height, "img_w": width}


def _listed(values: Any) -> list[float]:
    return [] if values is None else list(values) if isinstance(values, list | tuple) else [values]
