"""Synopsys's fork, C3D and darknet2caffe, and their exports, against statements in NumPy."""

import itertools

import numpy as np
import pytest

from conversions import CommandError, Net, assert_agree, run_onnx
from layer_cases import inputs, layer


def noise(*shape):
    return 3 * np.random.default_rng(shape).standard_normal(shape, np.float32)


def convolve(x, weights, bias, pads, strides):
    """`pads` has a pair for each spatial axis. Groups follow from the shapes."""
    padded = np.pad(x, [(0, 0), (0, 0), *pads])
    axes = tuple(range(2, x.ndim))
    patches = np.lib.stride_tricks.sliding_window_view(padded, weights.shape[2:], axes)
    patches = patches[:, :, *(slice(None, None, stride) for stride in strides)]
    groups = x.shape[1] // weights.shape[1]
    summed = ([1, *range(x.ndim, patches.ndim)], list(range(1, x.ndim)))
    pairs = zip(np.split(patches, groups, 1), np.split(weights, groups), strict=True)
    y = np.concatenate([np.tensordot(part, filters, summed) for part, filters in pairs], -1)
    return np.moveaxis(y + bias, -1, 1)


def deconvolve(x, weights, bias, crops, strides):
    """A full convolution, with the filters turned round, of the input spread out by the strides."""
    spread = np.zeros([*x.shape[:2], *((np.array(x.shape[2:]) - 1) * strides + 1)], np.float32)
    spread[:, :, *(slice(None, None, stride) for stride in strides)] = x
    turned = np.flip(weights.swapaxes(0, 1), range(2, x.ndim))
    pads = [(k - 1 - a, k - 1 - b) for k, (a, b) in zip(weights.shape[2:], crops, strict=True)]
    return convolve(spread, turned, bias, pads, [1] * len(strides))


def pool(x, reduce, kernel, strides, pads, size, fill=np.nan):
    """Over `size` windows. The padding is `fill`, and NaN takes no part."""
    padded = np.pad(x, [(0, 0), (0, 0), *pads], constant_values=fill)
    y = np.empty([*x.shape[:2], *size], np.float32)
    for at in itertools.product(*map(range, size)):
        window = (slice(i * s, i * s + k) for i, s, k in zip(at, strides, kernel, strict=True))
        y[:, :, *at] = reduce(padded[:, :, *window], axis=tuple(range(2, x.ndim)))
    return y


def interpolate(x, **places):
    """Reads the axes `a1`, `a2` ... linearly at those places."""
    for name, at in places.items():
        x = np.apply_along_axis(
            lambda line, at=at: np.interp(at, range(len(line)), line), int(name[1:]), x
        )
    return x


def depth_to_space(x, side):
    """Of N x H x W x C."""
    n, h, w, c = x.shape
    y = np.empty((n, h * side, w * side, c // side**2), np.float32)
    for block, part in enumerate(np.split(x, side**2, -1)):
        y[:, block // side :: side, block % side :: side] = part
    return y


def pixel_shuffle(x, side):
    n, c, h, w = x.shape
    y = np.empty((n, c // side**2, h * side, w * side), np.float32)
    for block in range(side**2):
        y[:, :, block // side :: side, block % side :: side] = x[:, block :: side**2]
    return y


def space_to_batch(x):
    padded = np.pad(x, [(0, 0), (1, 0), (0, 1), (0, 0)])
    return np.concatenate([padded[:, i::2, j::3] for i in range(2) for j in range(3)])


def case(kind, block, options, x, y, *weights):
    return layer(kind, f"{block}_param {{ {options} }}" if block else ""), {"x": x}, y, weights


def filtering(kind, options, x, shape, pads, strides):
    transposed = kind.startswith("De")
    outputs = shape[1] if transposed else shape[0]
    weights, bias = noise(*shape), noise(outputs)
    y = (deconvolve if transposed else convolve)(x, weights, bias, pads, strides)
    block = "convolution"
    if kind.endswith("3D"):
        block, bias = "convolution3d", bias.reshape(1, 1, 1, 1, -1)
    return case(kind, block, f"num_output: {outputs} {options}", x, y, weights, bias)


def pooling(options, x, *how, **fill):
    return case("Pooling", "pooling", options, x, pool(x, *how, **fill))


def bilinear(options, **places):
    return case("ResizeBilinear", "resize_bilinear", options, X, interpolate(X, **places))


def nearest(options, y):
    return case("ResizeNearestNeighbor", "resize_nearest_neighbor", options, X, y)


X, CLIPS, GATES = noise(2, 4, 7, 8), noise(2, 3, 5, 7, 6), noise(2, 1, 1, 8)
WIDE = noise(1, 32, 20, 18)  # Enough for Winograd's method.
MEAN, VARIANCE = noise(4), np.abs(noise(4))
AT_END = [(0, 1), (0, 1)]
SIDES = "pad_t: 2 pad_b: 0 pad_l: 0 pad_r: 1"
CASES = {
    "convolution": filtering(
        "Convolution",
        f"kernel_size: 3 stride: 2 {SIDES}",
        X,
        (5, 4, 3, 3),
        [(2, 0), (0, 1)],
        [2, 2],
    ),
    "convolution_wide": filtering(
        "Convolution", f"kernel_size: 3 {SIDES}", WIDE, (32, 32, 3, 3), [(2, 0), (0, 1)], [1, 1]
    ),
    "depthwise": filtering(
        "Convolution",
        "group: 32 kernel_size: 3 stride: 2 pad_r: 1 pad_b: 1",
        WIDE,
        (32, 1, 3, 3),
        AT_END,
        [2, 2],
    ),
    "pointwise": filtering(
        "Convolution", "kernel_size: 1 pad_r: 1 pad_b: 1", WIDE, (8, 32, 1, 1), AT_END, [1, 1]
    ),
    "sides_of_0": filtering(
        "Convolution",
        "kernel_size: 3 pad: 1 pad_l: 0 pad_r: 0",
        X,
        (5, 4, 3, 3),
        [(1, 1)] * 2,
        [1, 1],
    ),
    "convolution_same": filtering(
        "Convolution",
        "kernel_size: 3 stride: 2 pad_type: 1",
        X,
        (5, 4, 3, 3),
        [(1, 1), (0, 1)],
        [2, 2],
    ),
    "deconvolution": filtering(
        "Deconvolution",
        f"kernel_size: 3 stride: 2 {SIDES}",
        X,
        (4, 5, 3, 3),
        [(2, 0), (0, 1)],
        [2, 2],
    ),
    "convolution_3d": filtering(
        "Convolution3D",
        "kernel_size: 3 kernel_depth: 2 stride: 2 temporal_pad: 1",
        CLIPS,
        (4, 3, 2, 3, 3),
        [(1, 1), (0, 0), (0, 0)],
        [1, 2, 2],
    ),
    "deconvolution_3d": filtering(
        "Deconvolution3D",
        "kernel_size: 3 kernel_depth: 2 temporal_stride: 2 pad: 1",
        CLIPS,
        (3, 4, 2, 3, 3),
        [(0, 0), (1, 1), (1, 1)],
        [2, 1, 1],
    ),
    "max_rounded_up": pooling(
        "kernel_size: 3 stride: 2 pad_r: 1 pad_b: 1", X, np.nanmax, [3, 3], [2, 2], AT_END, [4, 4]
    ),
    "max_rounded_down": pooling(
        "kernel_size: 3 stride: 2 pad_r: 1 pad_b: 1 ceil_mode: false",
        X,
        np.nanmax,
        [3, 3],
        [2, 2],
        AT_END,
        [3, 4],
    ),
    "max_trimmed": pooling(
        "kernel_size: 2 stride: 2 pad_r: 1 pad_b: 1", X, np.nanmax, [2, 2], [2, 2], AT_END, [4, 4]
    ),
    "max_same": pooling("kernel_size: 2 pad_type: 1", X, np.nanmax, [2, 2], [1, 1], AT_END, [7, 8]),
    "mean": pooling(
        "pool: AVE kernel_size: 3 stride: 2 pad_l: 2 pad_b: 1",
        X,
        np.nanmean,
        [3, 3],
        [2, 2],
        [(0, 1), (2, 0)],
        [4, 5],
        fill=0,
    ),
    "mean_inside": pooling(
        "pool: AVE_EXC_PAD kernel_size: 3 stride: 2 pad_l: 2 pad_b: 1",
        X,
        np.nanmean,
        [3, 3],
        [2, 2],
        [(0, 1), (2, 0)],
        [4, 5],
    ),
    "mean_tf": pooling(
        "pool: AVE_TF kernel_size: 3 pad: 1", X, np.nanmean, [3, 3], [1, 1], [(1, 1)] * 2, [7, 8]
    ),
    "max_1d": pooling("kernel_size: 3 stride: 2", X[0], np.nanmax, [3], [2], [(0, 0)], [4]),
    "max_3d": pooling(
        "kernel_size: 2 kernel_size: 3 kernel_size: 1 stride: [2, 2, 1]",
        CLIPS,
        np.nanmax,
        [2, 3, 1],
        [2, 2, 1],
        [(0, 0)] * 3,
        [3, 3, 6],
    ),
    "mean_3d": pooling(
        "pool: AVE kernel_size: 3 stride: 2 pad: 1",
        CLIPS,
        np.nanmean,
        [3] * 3,
        [2] * 3,
        [(1, 1)] * 3,
        [3, 4, 4],
        fill=0,
    ),
    "global_3d": pooling(
        "pool: AVE global_pooling: true",
        CLIPS,
        np.nanmean,
        [5, 7, 6],
        [1] * 3,
        [(0, 0)] * 3,
        [1] * 3,
    ),
    "c3d_max": case(
        "Pooling3D",
        "pooling3d",
        "kernel_size: 2 kernel_depth: 2 stride: 2 temporal_stride: 2",
        CLIPS,
        pool(CLIPS, np.nanmax, [2] * 3, [2] * 3, [(0, 0)] * 3, [3, 4, 3]),
    ),
    "c3d_mean_of_padding": case(
        "Pooling3D",
        "pooling3d",
        "pool: AVE kernel_size: 2 kernel_depth: 1 stride: 2 pad: 1",
        CLIPS,
        pool(CLIPS, np.nanmean, [1, 2, 2], [1, 2, 2], [(0, 0), (1, 1), (1, 1)], [5, 5, 4], 0),
    ),
    "relu6": case("ReLU", "relu", "relu6: true", X, X.clip(0, 6)),
    "leaky_and_bounded": case(
        "ReLU",
        "relu",
        "negative_slope: 0.5 minimum: -1 maximum: 2",
        X,
        np.maximum(X, X / 2).clip(-1, 2),
    ),
    "mish": case("Mish", "", "", X, X * np.tanh(np.logaddexp(0, X))),
    "mish_far_out": case("Mish", "", "", 40 * X, 40 * X * np.tanh(np.logaddexp(0, 40 * X))),
    "eps_after_root": case(
        "BatchNorm",
        "batch_norm",
        "add_eps_before_sqrt: false eps: 0.5",
        X,
        ((X.T - MEAN[:, None]) / (np.sqrt(VARIANCE[:, None]) + 0.5)).T,
        2 * MEAN,
        2 * VARIANCE,
        np.float32([2]),
    ),
    "squeeze": case("Squeeze", "squeeze", "axis: [1, -2]", GATES, GATES[:, 0, 0]),
    "squeeze_all": case("Squeeze", "", "", GATES[:1], GATES[0, 0, 0]),
    "expand_dims": case(
        "ExpandDimsND", "expand_dims_nd", "axis: [1, -1]", X, X[:, None, ..., None]
    ),
    "pad": case(
        "Pad",
        "pad",
        "paddings: [0, 0, 0, 0, 2, 3, 0, 1]",
        X,
        np.pad(X, [(0, 0), (0, 0), (2, 3), (0, 1)]),
    ),
    "pad_constant": case(
        "Pad",
        "pad",
        "paddings: [0, 0, 1, 0, 0, 0, 1, 1] constant_values: -2",
        X,
        np.pad(X, [(0, 0), (1, 0), (0, 0), (1, 1)], constant_values=-2),
    ),
    "bilinear": bilinear(
        "output_height: 9 output_width: 5", a1=np.arange(9) * 4 / 9, a2=np.arange(5) * 7 / 5
    ),
    "bilinear_by_corners": bilinear(
        'output_height: 9 scale_width: 1.6 align_corners: true data_format: "NCHW"',
        a2=np.linspace(0, 6, 9),
        a3=np.linspace(0, 7, 12),
    ),
    "bilinear_by_edges": bilinear(
        "scale_height: 2 output_width: 1 half_pixel_centers: true",
        a1=np.arange(8) / 2 - 0.25,
        a2=[3],
    ),
    "bilinear_of_pytorch": bilinear(
        "scale_height: 2 output_width: 1 pytorch_half_pixel: true",
        a1=np.arange(8) / 2 - 0.25,
        a2=[0],
    ),
    "nearest": nearest(
        'output_height: 14 output_width: 3 data_format: "NCHW"', X.repeat(2, 2)[..., [0, 2, 5]]
    ),
    "nearest_by_corners": nearest(
        "output_height: 7 output_width: 3 align_corners: true", X[:, [0, 1, 1, 2, 2, 3, 3], ::3]
    ),
    "nearest_by_edges": nearest(
        "output_height: 2 output_width: 3 half_pixel_centers: true", X[:, 1::2, 1::2]
    ),
    "pixel_shuffler": case("Reshape", "reshape", "pixelshuffler: 2", WIDE, pixel_shuffle(WIDE, 2)),
    "depth_to_space": case(
        "DepthToSpace", "depth_to_space", "block_size: 2", X, depth_to_space(X, 2)
    ),
    "depth_to_space_nchw": case(
        "DepthToSpace",
        "depth_to_space",
        'block_size: 2 data_format: "NCHW"',
        np.moveaxis(X, 3, 1).copy(),
        np.moveaxis(depth_to_space(X, 2), 3, 1),
    ),
    "space_to_depth": case(
        "SpaceToDepth", "space_to_depth", "block_size: 2", depth_to_space(X, 2), X
    ),
    "upsample_darknet": case(
        "UpsampleDarknet", "upsample_darknet", "stride: 2", X, X.repeat(2, 2).repeat(2, 3)
    ),
    "upsample_scales": case(
        "Upsample",
        "upsample",
        "mode: NEAREST height_scale: 3 width_scale: 2",
        X,
        X.repeat(3, 2).repeat(2, 3),
    ),
    "upsample_bilinear": case(
        "Upsample",
        "upsample",
        "mode: BILINEAR height: 9 width: 12",
        X,
        interpolate(X, a2=np.linspace(0, 6, 9), a3=np.linspace(0, 7, 12)),
    ),
    **{
        kind: (layer(kind, bottoms="x z"), {"x": X, "z": GATES}, function(X, GATES), ())
        for kind, function in (
            ("Add", np.add),
            ("Sub", np.subtract),
            ("Mul", np.multiply),
            ("Div", np.divide),
        )
    },
}
NOT_EXPORTED = {
    "space_to_batch": case(
        "SpaceToBatchND",
        "space_to_batch_nd",
        "block_shape: [2, 3] paddings: [1, 0, 0, 1]",
        CLIPS[..., :5, 0],
        space_to_batch(CLIPS[..., :5, 0]),
    ),
    "batch_to_space": case(
        "BatchToSpaceND",
        "batch_to_space_nd",
        "block_shape: [2, 3] crops: [1, 0, 0, 1]",
        space_to_batch(CLIPS[..., :5, 0]),
        CLIPS[..., :5, 0],
    ),
}


def declared(values):
    return inputs(**{name: value.shape for name, value in values.items()})


@pytest.mark.parametrize("name", CASES | NOT_EXPORTED)
def test_agrees_with_numpy(doppio, name):
    text, values, y, weights = (CASES | NOT_EXPORTED)[name]
    net = doppio.net(declared(values) + text, {f"it.{i}": blob for i, blob in enumerate(weights)})
    assert_agree(doppio.predict(net, values), {"y": y})
    if name in CASES:
        assert_agree(run_onnx(doppio.export_onnx(net), values), {"y": y})
    else:
        with pytest.raises(CommandError, match="ND"):
            doppio.export_onnx(net)


def test_same_padding_follows_the_size_of_the_input(doppio):
    text, _, _, (weights, bias) = CASES["convolution_same"]
    net = doppio.net(inputs(x=X.shape) + text, {"it.0": weights, "it.1": bias})
    x = noise(1, 4, 6, 5)
    y = convolve(x, weights, bias, [(0, 1), (1, 1)], [2, 2])
    assert_agree(doppio.predict(net, {"x": x}), {"y": y})


def test_uneven_padding_is_fused_and_copies_nothing(doppio):
    bounded = layer("ReLU", "relu_param { relu6: true }", "y", name="relu")
    net = doppio.net(inputs(x=WIDE.shape) + CASES["depthwise"][0] + bounded)
    said = doppio.run("inspect", *net.flags(), "--graph")
    assert "pads=0,0,1,1 group=32 epilogue=Clip" in said
    assert "Pad(" not in said


NEIGHBOURS = "pooling_param { kernel_size: 2 stride: 1 pad: 0 }"
HALVED = layer("Pooling", "pooling_param { kernel_size: 2 stride: 2 }", tops="half", name="half")
JOINED = layer("Upsample", "upsample_param { scale: 2 }", "pool", "up", "up") + layer(
    "Concat", bottoms="up x"
)


def largest_neighbour(x):
    return pool(x, np.nanmax, [2, 2], [1, 1], AT_END, x.shape[2:])


@pytest.mark.parametrize("padded_first", [False, True])
def test_pooling_keeps_the_size_where_a_net_of_darknet_needs_it(doppio, padded_first):
    padding = "pad_param { paddings: [0, 0, 0, 0, 0, 1, 0, 1] constant_values: -99 }"
    before = layer("Pad", padding, "half", "next", "pad") if padded_first else ""
    neighbours = layer("Pooling", NEIGHBOURS, "next" if padded_first else "half", "pool", "pool")
    net = doppio.net(inputs(x=WIDE.shape) + HALVED + before + neighbours + JOINED)
    half = pool(WIDE, np.nanmax, [2, 2], [2, 2], [(0, 0)] * 2, [10, 9])
    y = np.concatenate([largest_neighbour(half).repeat(2, 2).repeat(2, 3), WIDE], 1)
    assert_agree(doppio.predict(net, {"x": WIDE}), {"y": y})


def test_caffes_own_pooling_shrinks(doppio):
    net = doppio.net(inputs(x=X.shape) + layer("Pooling", NEIGHBOURS))
    assert_agree(doppio.predict(net, {"x": X}), {"y": largest_neighbour(X)[:, :, :-1, :-1]})


def field(number, value):
    """In protobuf's wire format: bytes, or a number."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + varint(n // 128)

    if isinstance(value, int):
        return varint(8 * number) + varint(value)
    return varint(8 * number + 2) + varint(len(value)) + value


def c3d_layer(name, kind, *blobs):
    """C3D 1.0's blobs have five sizes, and then their data."""
    stored = field(4, name.encode()) + field(5, kind)
    for blob in blobs:
        sizes = [1] * (5 - blob.ndim) + list(blob.shape)
        shape = b"".join(field(number, size) for number, size in enumerate(sizes, 1))
        stored += field(6, shape + field(6, blob.tobytes()))
    return field(2, stored)


def test_reads_the_definition_and_the_weights_of_c3d_1_0(doppio):
    definition = doppio.net("""
        input: "x" input_dim: [2, 3, 5, 7, 6]
        layers { name: "conv" type: CONVOLUTION3D bottom: "x" top: "conv" blobs_lr: 1 blobs_lr: 2
                 convolution_param { num_output: 4 kernel_size: 3 kernel_depth: 3 pad: 1
                                     temporal_pad: 1 weight_filler { type: "gaussian" } } }
        layers { name: "pool" type: POOLING3D bottom: "conv" top: "pool"
                 pooling_param { kernel_size: 2 kernel_depth: 1 stride: 2 temporal_stride: 1 } }
        layers { name: "fc" type: INNER_PRODUCT bottom: "pool" top: "y"
                 inner_product_param { num_output: 3 } }""").definition
    filters, bias, matrix, shift = noise(4, 3, 3, 3, 3), noise(4), noise(3, 240), noise(3)
    weights = doppio.folder / "c3d.caffemodel"
    weights.write_bytes(c3d_layer("conv", 30, filters, bias) + c3d_layer("fc", 14, matrix, shift))
    y = convolve(CLIPS, filters, bias, [(1, 1)] * 3, [1] * 3)
    y = pool(y, np.nanmax, [1, 2, 2], [1, 2, 2], [(0, 0)] * 3, [5, 4, 3])
    got = doppio.predict(Net(definition, weights), {"x": CLIPS})
    assert_agree(got, {"y": y.reshape(2, -1) @ matrix.T + shift})
