"""Inception v3, with the names of the weights that were converted from TensorFlow."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from caffe.model_libs._blocks import ConvBNLayer
from caffe.net_spec import NetSpec, Top, layers, params

Step: TypeAlias = dict[str, Any]
Towers: TypeAlias = list[tuple[str, list[Step]]]  # Each with what its name adds to the block's.


def InceptionTower(
    net: NetSpec,
    from_layer: str,
    tower_name: str,
    layer_params: Iterable[Mapping[str, Any]],
    **bn_param: Any,
) -> Any:
    """A chain of poolings and of `ConvBNLayer`s with a Bias. Each dict has a `name` and options."""
    for step in layer_params:
        options = dict(step)
        name = "/".join(filter(None, (tower_name, options.pop("name"))))
        if "pool" in name:
            net[name] = layers.Pooling(net[from_layer], **options)
            from_layer = name
        else:
            ConvBNLayer(net, from_layer, name, True, True, use_scale=False, **options, **bn_param)
            from_layer = f"{name}_relu"
    return net[from_layer]


def InceptionV3Body(
    net: NetSpec, from_layer: str, output_pred: bool = False, **bn_param: Any
) -> NetSpec:
    """conv to mixed_10/join, and with `output_pred` the classifier."""
    stem = _numbered(
        _shrinking(32), _valid(32), _same(64, 3), _pool(), _same(80), _valid(192), _pool()
    )
    InceptionTower(net, from_layer, "", stem, **bn_param)
    source = "pool_1"
    for index, towers in enumerate(_blocks()):
        block = f"mixed_{index}" if index else "mixed"
        ends = []
        for suffix, steps in towers:
            end = InceptionTower(net, source, block + suffix, _numbered(*steps), **bn_param)
            forks = index >= 9 and suffix in ("/tower", "/tower_1")
            ends.append(_fork(net, f"{block}{suffix}/mixed", bn_param) if forks else end)
        source = f"{block}/join"
        net[source] = layers.Concat(*ends, axis=1)
    if output_pred:
        window = {"kernel_size": 8, "pad": 0, "stride": 1}
        net.pool_3 = layers.Pooling(net[source], pool=params.Pooling.AVE, **window)
        net.softmax = layers.InnerProduct(net.pool_3, num_output=1008)
        net.softmax_prob = layers.Softmax(net.softmax)
    return net


def _blocks() -> Iterator[Towers]:
    def four(*towers: list[Step]) -> Towers:
        return list(zip(("", "/tower", "/tower_1", "/tower_2"), towers, strict=True))

    mean = _pool(params.Pooling.AVE, stride=1)
    twice = [_same(64), _same(96, 3), _same(96, 3)]
    for pooled in (32, 64, 64):
        yield four([_same(64)], [_same(48), _same(64, 5)], twice, [mean, _same(pooled)])
    yield [("", [_shrinking(384)]), ("/tower", [*twice[:2], _shrinking(96)]), ("", [_pool()])]
    for width in (128, 160, 160, 192):
        start, row, column = _same(width), _same(width, 1, 7), _same(width, 7, 1)
        short = [start, row, _same(192, 7, 1)]
        long = [start, column, row, column, _same(192, 1, 7)]
        yield four([_same(192)], short, long, [mean, _same(192)])
    crossed = [_same(192), _same(192, 1, 7), _same(192, 7, 1), _shrinking(192)]
    yield [("/tower", [_same(192), _shrinking(320)]), ("/tower_1", crossed), ("", [_pool()])]
    for pool in (mean, _pool(stride=1)):
        yield four([_same(320)], [_same(384)], [_same(448), _same(384, 3)], [pool, _same(192)])


def _fork(net: NetSpec, name: str, bn_param: Mapping[str, Any]) -> Top:
    """Joins a row filter and a column filter of the latest layer."""
    source = net.keys()[-1]
    steps = _numbered(_same(384, 1, 3), _same(384, 3, 1))
    ends = [InceptionTower(net, source, name, [step], **bn_param) for step in steps]
    joined: Top = layers.Concat(*ends, axis=1)
    net[name] = joined
    return joined


def _numbered(*steps: Step) -> list[Step]:
    """Names them conv, conv_1, and so on, and the poolings likewise."""
    kinds = ["pool" if "pool" in step else "conv" for step in steps]
    counts = (kinds[:index].count(kind) for index, kind in enumerate(kinds))
    names = (
        f"{kind}_{count}" if count else kind for kind, count in zip(kinds, counts, strict=True)
    )
    return [step | {"name": name} for step, name in zip(steps, names, strict=True)]


def _same(channels: int, height: int = 1, width: int = 0) -> Step:
    sizes = [height, width or height]
    pads = [size // 2 for size in sizes]
    return {"num_output": channels, "kernel_size": sizes, "pad": pads, "stride": 1}


def _valid(channels: int) -> Step:
    return _same(channels, 3) | {"pad": 0}


def _shrinking(channels: int) -> Step:
    return _valid(channels) | {"stride": 2}


def _pool(method: int = params.Pooling.MAX, stride: int = 2) -> Step:
    return {"pool": method, "kernel_size": 3, "pad": 1 if stride == 1 else 0, "stride": stride}
