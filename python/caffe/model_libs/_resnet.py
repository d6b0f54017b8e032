"""ResNet-101 and ResNet-152, with the names of their authors' weights."""

from typing import Any

from caffe.model_libs._blocks import ConvBNLayer
from caffe.net_spec import NetSpec, layers, params


def ResBody(
    net: NetSpec,
    from_layer: str,
    block_name: str,
    out2a: int,
    out2b: int,
    out2c: int,
    stride: int,
    use_branch1: bool,
    dilation: int = 1,
    **bn_param: Any,
) -> None:
    """The bottleneck "res" + `block_name`. With `use_branch1` its shortcut is a convolution."""
    names: dict[str, Any] = {
        "conv_prefix": f"res{block_name}_",
        "bn_postfix": "",
        "scale_postfix": "",
    }
    names |= {"bn_prefix": f"bn{block_name}_", "scale_prefix": f"scale{block_name}_"}

    def add(source: str, branch: str, channels: int, size: int, step: int = 1) -> str:
        spread = dilation if size > 1 else 1
        rectifies = branch in ("branch2a", "branch2b")
        options = {"stride": step, "dilation": spread, **names, **bn_param}
        ConvBNLayer(
            net, source, branch, True, rectifies, channels, size, size // 2 * spread, **options
        )
        return net.keys()[-1]

    shortcut = add(from_layer, "branch1", out2c, 1, stride) if use_branch1 else from_layer
    narrow = add(from_layer, "branch2a", out2a, 1, stride)
    wide = add(add(narrow, "branch2b", out2b, 3), "branch2c", out2c, 1)
    total = net[f"res{block_name}"] = layers.Eltwise(net[shortcut], net[wide])
    net[f"res{block_name}_relu"] = layers.ReLU(total, in_place=True)


def ResNet101Body(
    net: NetSpec,
    from_layer: str,
    use_pool5: bool = True,
    use_dilation_conv5: bool = False,
    **bn_param: Any,
) -> NetSpec:
    """conv1 to res5c. With `use_dilation_conv5` the last stage keeps the size."""
    return _resnet(net, from_layer, (4, 23), use_pool5, use_dilation_conv5, bn_param)


def ResNet152Body(
    net: NetSpec,
    from_layer: str,
    use_pool5: bool = True,
    use_dilation_conv5: bool = False,
    **bn_param: Any,
) -> NetSpec:
    """As `ResNet101Body`."""
    return _resnet(net, from_layer, (8, 36), use_pool5, use_dilation_conv5, bn_param)


def _resnet(
    net: NetSpec,
    source: str,
    middle_depths: tuple[int, int],
    pools: bool,
    dilates: bool,
    bn_param: dict[str, Any],
) -> NetSpec:
    names: dict[str, Any] = {"bn_prefix": "bn_", "scale_prefix": "scale_"}
    names |= {"bn_postfix": "", "scale_postfix": ""}
    ConvBNLayer(net, source, "conv1", True, True, 64, 7, 3, 2, **names, **bn_param)
    net.pool1 = layers.Pooling(net.conv1_relu, pool=params.Pooling.MAX, kernel_size=3, stride=2)
    long_stages = (["a", *(f"b{i}" for i in range(1, depth))] for depth in middle_depths)
    source = "pool1"
    for stage, blocks in enumerate((list("abc"), *long_stages, list("abc")), 2):
        width = 16 << stage
        dilation = 2 if stage == 5 and dilates else 1
        for block in blocks:
            is_first = block == "a"
            stride = 2 if is_first and stage > 2 and dilation == 1 else 1
            sizes = (width, width, 4 * width, stride)
            ResBody(net, source, f"{stage}{block}", *sizes, is_first, dilation, **bn_param)
            source = f"res{stage}{block}_relu"
    if pools:
        net.pool5 = layers.Pooling(net[source], pool=params.Pooling.AVE, global_pooling=True)
    return net
