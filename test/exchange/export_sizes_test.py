"""Exported models at other sizes than the net's."""

import numpy as np
import onnx
import pytest

from conversions import assert_agree, run_onnx
from layer_cases import FILLERS, RANDOM, WITH_EQUIVALENT, attention, inputs, layer, sizes

IMAGE = inputs(x=(2, 4, 8, 8))


def pooling(options, tops="y"):
    return layer("Pooling", f"pooling_param {{ {options} }}", tops=tops, name="pool")


SMALLER = pooling("kernel_size: 3 stride: 2", "z")
FREE = {
    "max": pooling("kernel_size: 3 stride: 2"),
    "max_padded": pooling("kernel_size: 3 stride: 3 pad: 2"),
    "average": pooling("pool: AVE kernel_size: 3 stride: 3"),
    "average_padded": pooling("pool: AVE kernel_size: 3 stride: 2 pad: 1"),
    "average_sparse": pooling("pool: AVE kernel_size: 2 stride: 3 pad_h: 1 pad_w: 0"),
    "average_cut": pooling("pool: AVE kernel_size: 2 stride: 2 pad: 1"),
    "max_uneven": pooling("kernel_size: 3 stride: 2 pad_r: 1 pad_t: 2"),
    "average_uneven": pooling("pool: AVE kernel_size: 3 stride: 2 pad_r: 1 pad_t: 2"),
    "average_inside": pooling("pool: AVE_EXC_PAD kernel_size: 3 stride: 2 pad_l: 1 pad_b: 2"),
    "long_stride": pooling("kernel_size: 1 stride: 32 round_mode: FLOOR"),
    "unpool": pooling("kernel_size: 2 stride: 2", "z mask") + layer("Upsample", "", "z mask"),
    "interp_like": SMALLER + layer("Interp", bottoms="z x"),
    "upsample_cut": layer("Upsample", "upsample_param { scale: 2 pad_out_w: true }"),
    "crop": SMALLER + layer("Crop", "crop_param { offset: 1 }", "x z"),
    "flatten": layer("Flatten", "flatten_param { axis: 0 end_axis: 1 }"),
    "reshape": layer("Reshape", "reshape_param { shape { dim: [2, -1] } axis: 1 num_axes: 2 }"),
    "group_norm": layer("GroupNorm", "group_norm_param { num_groups: 2 }"),
    "argmax": layer("ArgMax", "argmax_param { top_k: 2 }"),
    **{
        name: WITH_EQUIVALENT[name][1]
        for name in ("interp", "interp_edges", "pool_floor", "shuffle_channel", "upsample_uneven")
    },
}
FIXED = {
    "empty_window": pooling("kernel_size: 1 stride: 3"),
    "same_padding": pooling("kernel_size: 3 stride: 2 pad_type: 1"),
    "pyramid": layer("SPP", "spp_param { pyramid_height: 2 }"),
    "inner_product": SMALLER
    + layer("InnerProduct", f"inner_product_param {{ num_output: 2 weight_filler {RANDOM} }}", "z"),
}


def declared(model):
    return {value.name: sizes(value) for value in onnx.load(model).graph.input}


def assert_right_at(doppio, net, model, **shapes):
    random = np.random.default_rng(0)
    values = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    assert_agree(run_onnx(model, values), doppio.predict(net, values, *FILLERS))


@pytest.mark.parametrize("name", FREE)
def test_heights_and_widths_are_free(doppio, name):
    net = doppio.net(IMAGE + FREE[name])
    model = doppio.export_onnx(net, *FILLERS)
    assert declared(model) == {"x": ["batch", 4, "height", "width"]}
    for shape in ((1, 4, 5, 6), (3, 4, 37, 9)):
        assert_right_at(doppio, net, model, x=shape)


@pytest.mark.parametrize("name", FIXED)
def test_what_cannot_be_free_is_fixed(doppio, name):
    net = doppio.net(IMAGE + FIXED[name])
    model = doppio.export_onnx(net, *FILLERS)
    assert declared(model) == {"x": ["batch", 4, 8, 8]}
    assert_right_at(doppio, net, model, x=(3, 4, 8, 8))


def test_lengths_that_go_together_share_a_name(doppio):
    net = doppio.net(
        inputs(q=(1, 5, 4), kv=(1, 5, 4), mask=(1, 5))
        + attention("num_heads: 2 causal: true mask: PADDING", "q kv mask")
    )
    model = doppio.export_onnx(net, *FILLERS)
    assert {name: shape[1:] for name, shape in declared(model).items()} == {
        "q": ["length", 4],
        "kv": ["length_2", 4],
        "mask": ["length_2"],
    }
    assert_right_at(doppio, net, model, q=(2, 7, 4), kv=(2, 3, 4), mask=(2, 3))


def test_a_size_may_be_the_sum_of_two(doppio):
    net = doppio.net(
        inputs(new=(1, 3), both=(1, 8), past=(1, 5))
        + layer("Concat", bottoms="past new", tops="z", name="join")
        + layer("Eltwise", bottoms="z both")
    )
    model = doppio.export_onnx(net)
    assert_right_at(doppio, net, model, new=(2, 1), both=(2, 10), past=(2, 9))
