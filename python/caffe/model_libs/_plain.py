"""VGG-16 and ZFNet: chains of convolutions, and two wide layers that may be convolutions too."""

from collections.abc import Iterable
from typing import Any

from caffe.model_libs._blocks import rates, with_bias
from caffe.net_spec import NetSpec, layers, params

VGG_STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # Channels, and convolutions.


def VGGNetBody(
    net: NetSpec,
    from_layer: str,
    need_fc: bool = True,
    fully_conv: bool = False,
    reduced: bool = False,
    dilated: bool = False,
    nopool: bool = False,
    dropout: bool = True,
    freeze_layers: Iterable[str] = (),
    dilate_pool4: bool = False,
) -> NetSpec:
    """conv1_1 to conv5_3, and with `need_fc` fc6 and fc7.

    Args:
        fully_conv: fc6 and fc7 are convolutions, of 1024 channels if `reduced`.
        dilated: pool5 keeps the size, as pool4 does with `dilate_pool4`.
        nopool: Convolutions take the place of the poolings.
    """
    chain = _Chain(net, from_layer)
    dilation = 1
    for stage, (channels, depth) in enumerate(VGG_STAGES, 1):
        for index in range(1, depth + 1):
            spread = {"dilation": dilation} if stage == 5 else {}
            chain.convolve(f"conv{stage}_{index}", channels, kernel_size=3, pad=dilation, **spread)
            chain.rectify(f"relu{stage}_{index}")
        if stage == 5 and not need_fc:
            break
        keeps_size = {4: dilate_pool4 and not nopool, 5: dilated}.get(stage, False)
        if nopool:
            stride = 1 if keeps_size else 2
            chain.convolve(
                f"conv{stage}_{depth + 1}", channels, kernel_size=3, pad=1, stride=stride
            )
        elif keeps_size:
            chain.pool(f"pool{stage}", kernel_size=3, pad=1, stride=1)
        else:
            chain.pool(f"pool{stage}", kernel_size=2, stride=2)
        if stage == 4 and keeps_size:
            dilation = 2
    if need_fc:
        dilation *= (3 if reduced else 1) * (2 if dilated else 1)
        size = 3 if reduced else 7
        window = {"kernel_size": size, "pad": size // 2 * dilation, "dilation": dilation}
        chain.add_wide_layers(window if fully_conv else None, reduced, dropout)
    return _frozen(net, freeze_layers)


def ZFNetBody(
    net: NetSpec,
    from_layer: str,
    need_fc: bool = True,
    fully_conv: bool = False,
    reduced: bool = False,
    dilated: bool = False,
    dropout: bool = True,
    need_fc8: bool = False,
    freeze_layers: Iterable[str] = (),
) -> NetSpec:
    """conv1 to conv5, with the options of `VGGNetBody`. `need_fc8` adds ImageNet's classifier."""
    chain = _Chain(net, from_layer)
    for index, (channels, size) in enumerate(((96, 7), (256, 5), (384, 3), (384, 3), (256, 3)), 1):
        stride = {"stride": 2} if index <= 2 else {}
        chain.convolve(f"conv{index}", channels, kernel_size=size, pad=size // 2, **stride)
        chain.rectify(f"relu{index}")
        if index <= 2:
            region = {"norm_region": params.LRN.WITHIN_CHANNEL, "local_size": 3}
            chain.add(f"norm{index}", "LRN", alpha=5e-5, beta=0.75, **region)
            chain.pool(f"pool{index}", kernel_size=3, pad=1, stride=2)
    if need_fc:
        chain.pool("pool5", kernel_size=3, pad=1, stride=1 if dilated else 2)
        pad = 5 if dilated else 2
        dilation = pad if reduced else 2 if dilated else 1
        window = {"kernel_size": 3 if reduced else 6, "pad": pad, "dilation": dilation}
        chain.add_wide_layers(window if fully_conv else None, reduced, dropout)
    if need_fc8:
        if fully_conv:
            chain.convolve("fc8", 1000, kernel_size=1)
        else:
            chain.add("fc8", "InnerProduct", num_output=1000)
        chain.add("prob", "Softmax")
    return _frozen(net, freeze_layers)


class _Chain:
    """Adds layers that each read the one before."""

    def __init__(self, net: NetSpec, start: str) -> None:
        self._net = net
        self._top = net[start]

    def add(self, name: str, layer_type: str, **options: Any) -> None:
        self._top = self._net[name] = getattr(layers, layer_type)(self._top, **options)

    def convolve(self, name: str, channels: int, **window: int) -> None:
        self.add(name, "Convolution", num_output=channels, **window, **with_bias())

    def rectify(self, name: str) -> None:
        self.add(name, "ReLU", in_place=True)

    def pool(self, name: str, **window: int) -> None:
        self.add(name, "Pooling", pool=params.Pooling.MAX, **window)

    def add_wide_layers(self, window: dict[str, int] | None, reduced: bool, dropout: bool) -> None:
        """fc6 and fc7: convolutions if the first has a window."""
        for index in (6, 7):
            if window is None:
                self.add(f"fc{index}", "InnerProduct", num_output=4096)
            else:
                sizes = window if index == 6 else {"kernel_size": 1}
                self.convolve(f"fc{index}", 1024 if reduced else 4096, **sizes)
            self.rectify(f"relu{index}")
            if dropout:
                self.add(f"drop{index}", "Dropout", dropout_ratio=0.5, in_place=True)


def _frozen(net: NetSpec, names: Iterable[str]) -> NetSpec:
    for name in names:
        if name in net:
            net.update(name, {"param": [rates(0), rates(0)]})
    return net
