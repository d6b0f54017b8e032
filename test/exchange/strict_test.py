import re

import numpy as np
import pytest

from conversions import CommandError, assert_agree
from layer_cases import FILLERS, IMAGES, WITH_EQUIVALENT, WITHOUT_EQUIVALENT, layer, prepare

LATER = (
    "Axpy|BN|Clip|Depthwise|CropCenter|Expand|Interp|Normalize|Permute|ReLU6|Shuffle|Swish|Upsample|"
    "round_mode|ceil_mode|scale_train|scale_filler|MKLDNN"
)


@pytest.mark.parametrize("name", WITH_EQUIVALENT)
def test_rewrites_into_caffes_own_layers(doppio, name):
    net, values = prepare(doppio, WITH_EQUIVALENT[name])
    strict = doppio.export_strict(net, *FILLERS)
    assert not re.search(LATER, strict.definition.read_text())
    assert_agree(doppio.predict(strict, values), doppio.predict(net, values, *FILLERS))


def test_clip_keeps_its_bounds_exactly(doppio):
    values = np.array([[-5, 1e-6, 1e8]], np.float32)
    net, inputs = prepare(
        doppio, ({"x": values}, layer("Clip", "clip_param { min: 1e-12 max: 6 }"))
    )
    got = doppio.predict(doppio.export_strict(net), inputs)["y"]
    np.testing.assert_array_equal(got, values.clip(1e-12, 6))


def test_no_layer_runs_in_place_on_a_new_view(doppio):
    view = layer("Permute", "permute_param { order: [0, 2, 1] }")
    net, _ = prepare(doppio, ({"x": (2, 1, 3)}, view + layer("ReLU", bottoms="y")))
    types = re.findall(r'type: "(\w+)"', doppio.export_strict(net).definition.read_text())
    assert types == ["Input", "Reshape", "Power", "ReLU"]


def test_nor_on_a_view_of_that_view(doppio):
    views = layer("Permute", "permute_param { order: [0, 2, 1] }", tops="z")
    views += layer("Flatten", bottoms="z")
    net, _ = prepare(doppio, ({"x": (2, 1, 3)}, views + layer("ReLU", bottoms="y")))
    assert '"Power"' in doppio.export_strict(net).definition.read_text()


def test_an_input_keeps_its_name_but_not_its_transform_param(doppio):
    net = doppio.net(
        """layer { name: "in" type: "Input" top: "x" input_param { shape { dim: [1, 3, 1, 1] } }
                   transform_param { rgb: true } }"""
        + layer("ReLU6", tops="x")
    )
    strict = doppio.export_strict(net, "--check")
    assert "transform_param" not in strict.definition.read_text()
    got = doppio.predict(strict, {"x": np.full((1, 3, 1, 1), 7, np.float32)})
    np.testing.assert_array_equal(got["x_out"], 6)


def test_checks_itself(doppio):
    net, _ = prepare(doppio, WITH_EQUIVALENT["relu6_in_place"])
    said = doppio.run(
        "export", *net.flags(), "--strict_caffe", "--check", f"--output={doppio.folder}/out"
    )
    assert 'Checked: "y" differs by' in said


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (
            WITHOUT_EQUIVALENT["detections"],
            r"(?s)2 layers cannot be written.*PriorBox.*DetectionOutput",
        ),
        (
            (IMAGES, layer("Dropout", "dropout_param { sample_weights_test: true }")),
            "its sample_weights_test",
        ),
    ],
    ids=["layers", "field"],
)
def test_refuses_and_leaves_no_file(doppio, case, message):
    with pytest.raises(CommandError, match=message):
        doppio.export_strict(prepare(doppio, case)[0])
    assert [file.name for file in doppio.folder.iterdir()] == ["net.prototxt"]


def test_spares_its_own_input(doppio):
    net, _ = prepare(doppio, WITH_EQUIVALENT["clip"])
    with pytest.raises(CommandError, match="would overwrite"):
        doppio.run("export", *net.flags(), "--strict_caffe", f"--output={doppio.folder}/net")
