"""The layers that Caffe lacks, by PyTorch's results: to ONNX, back again, and for Caffe 1.0."""

import re

import numpy as np
import pytest

from conversions import ROOT, CommandError, arrays, assert_agree, run_onnx
from import_test import save

CASES = sorted((ROOT / "test/reference/pytorch").glob("*.prototxt"))
# The first has none of their operators, and the second has all.
OPSETS = [13, 21, *(pytest.param(opset, marks=pytest.mark.slow) for opset in (11, 14, 17, 18, 20))]
LATER = {"Attention", "GELU", "GroupNorm", "HardSwish", "LayerNorm", "MatMul", "Permute"}

each_case = pytest.mark.parametrize("definition", CASES, ids=lambda path: path.stem)


def load(doppio, definition):
    """The net, its inputs and its outputs."""
    results = definition.with_suffix(".npz")
    net = doppio.net(definition.read_text(), arrays(results, "weight."))
    return net, arrays(results, "in."), arrays(results, "out.")


def layer_types(net):
    types = re.findall(r'type: "([A-Z]\w+)"', net.definition.read_text())
    return [kind for kind in types if kind != "Input"]


@pytest.mark.parametrize("opset", OPSETS)
@each_case
def test_goes_out_and_comes_back(doppio, definition, opset):
    net, values, want = load(doppio, definition)
    model = doppio.export_onnx(net, f"--opset={opset}")
    assert_agree(run_onnx(model, values), want)
    imported = doppio.import_onnx(model)
    assert_agree(doppio.predict(imported, values), want)
    if layer_types(net) in (["GELU"], ["GroupNorm"], ["LayerNorm"]):
        assert layer_types(imported) == layer_types(net)


@each_case
def test_is_rewritten_for_caffe(doppio, definition):
    net, values, want = load(doppio, definition)
    if definition.stem == "gelu":
        with pytest.raises(CommandError, match="approximate: true"):
            doppio.export_strict(net)
    else:
        strict = doppio.export_strict(net)
        assert not LATER.intersection(layer_types(strict))
        assert_agree(doppio.predict(strict, values), want)


SETTINGS = """<float half = {0.5}, float one = {1}, float two = {2}, float beta = {0.7978846},
               float inverse_root = {0.70710678}, float kappa = {0.044715},
               int64[1] last = {-1}, int64[1] second = {1}, int64[3] grouped = {0, 2, -1},
               float[2] ones = {1, 1}, float[2] zeros = {0, 0}>"""
STANDARD = """mean = ReduceMean(x, {0})  a = Sub(x, mean)  b = Pow(a, two)  c = ReduceMean(b, {0})
              d = Add(c, half)  e = Sqrt(d)  f = Div(a, e)"""
SPELLINGS = {
    "gelu": (
        "a = Mul(x, inverse_root)  b = Erf(a)  c = Add(one, b)  d = Mul(half, x)  y = Mul(d, c)",
        "GELU",
    ),
    "gelu_tanh": (
        """a = Mul(x, x)  b = Mul(x, a)  c = Mul(kappa, b)  d = Add(x, c)  e = Mul(beta, d)
           f = Tanh(e)  g = Add(one, f)  h = Mul(x, g)  y = Mul(half, h)""",
        "GELU",
    ),
    "layer_norm": (STANDARD.format("last") + " g = Mul(row, f)  y = Add(g, row)", "LayerNorm"),
    "layer_norm_scaled_by_channel": (
        STANDARD.format("last") + " y = Mul(f, column)",
        "LayerNorm Scale",
    ),
    "norm_of_channels": (STANDARD.format("second") + " y = Identity(f)", "(?!.*LayerNorm).*"),
    "group_norm": (
        """a = Reshape(x, grouped)  b = InstanceNormalization(a, ones, zeros)  sizes = Shape(x)
           c = Reshape(b, sizes)  d = Mul(c, column)  y = Add(d, column)""",
        "GroupNorm",
    ),
}


@pytest.mark.parametrize(("nodes", "layers"), SPELLINGS.values(), ids=SPELLINGS)
def test_a_spelled_out_operator_becomes_its_layer(doppio, nodes, layers):
    text = f"net (float[n, 4, 5] x) => (float[n, 4, 5] y) {SETTINGS} {{ {nodes} }}"
    model = save(doppio, text, {"row": (5,), "column": (4, 1)})
    net = doppio.import_onnx(model)
    assert re.fullmatch(layers, " ".join(layer_types(net)))
    values = {"x": np.random.default_rng(0).standard_normal((3, 4, 5), np.float32)}
    assert_agree(doppio.predict(net, values), run_onnx(model, values))


def test_what_only_resembles_gelu_is_refused(doppio):
    nodes = "a = Div(x, two)  b = Erf(a)  c = Add(b, one)  d = Mul(x, c)  y = Mul(d, half)"
    with pytest.raises(CommandError, match="Erf"):
        doppio.import_onnx(
            save(doppio, f"net (float[3] x) => (float[3] y) {SETTINGS} {{ {nodes} }}")
        )
