"""The ways in which exporters spell out an operator, and the old spellings of operators."""

import numpy as np
import onnx
import onnx.parser
import pytest

from conversions import assert_agree, layer_types, run_onnx, save

NUMBERS = {"half": 0.5, "one": 1, "two": 2, "three": 3, "eps": 1e-5, "zero": 0, "down": -0.5}
NUMBERS |= {"root2": 1.41421356, "bend": 0.044715, "slope": 0.79788456, "quick": 1.702}
NUMBERS |= {"lowest": np.finfo(np.float32).min, "quarter": 0.25}
CONSTANTS = {name: np.float32(number) for name, number in NUMBERS.items()} | {
    **{"last": [-1], "fourth": [3], "second": [1], "groups": [0, 2, -1], "rows": [-1, 5, 8]},
    **{"gamma": (8,), "beta": (8,), "gains": (4, 1, 1), "shifts": (4, 1, 1)},
    **{"ones": np.ones(2, np.float32), "zeros": np.zeros(2, np.float32)},
    **{"parted": [-1, 4, 5, 5], "joined": [-1, 5, 5], "bias": (4, 5, 5)},
    "seen": np.tri(5, dtype=bool),
}
CENTRED = "m = ReduceMean(x, last)  c = Sub(x, m)"
SCORES = "k = Tanh(x)  t = Transpose<perm = [0, 1, 3, 2]>(k)"
IDIOMS = {
    "gelu": ("a = Div(x, root2) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half)", "GELU"),
    "gelu_by_tanh": (
        """a = Pow(x, three) b = Mul(a, bend) c = Add(x, b) d = Mul(slope, c) e = Tanh(d)
           f = Add(one, e) g = Mul(x, half) y = Mul(g, f)""",
        "GELU",
    ),
    "fast_gelu": (
        """a = Mul(x, slope) b = Mul(x, bend) c = Mul(b, x) d = Add(c, one) e = Mul(a, d)
           f = Tanh(e) g = Add(f, one) h = Mul(x, half) y = Mul(h, g)""",
        "GELU",
    ),
    "quick_gelu": ("a = Mul(x, quick) b = Sigmoid(a) y = Mul(x, b)", "Swish"),
    "layer_norm": (
        f"""{CENTRED} s = Pow(c, two) v = ReduceMean(s, fourth) e = Add(v, eps) r = Sqrt(e)
            n = Div(c, r) g = Mul(n, gamma) y = Add(beta, g)""",
        "LayerNorm",
    ),
    "layer_norm_of_keras": (
        f"""{CENTRED} s = Mul(c, c) v = ReduceMean(s, last) e = Add(v, eps) r = Sqrt(e)
            i = Reciprocal(r) f = Mul(i, gamma) a = Mul(x, f) b = Mul(m, f) d = Sub(beta, b)
            y = Add(a, d)""",
        "LayerNorm",
    ),
    "layer_norm_with_no_weights": (
        f"""{CENTRED} d = Sub(x, m) s = Mul(d, d) v = ReduceMean(s, last) e = Add(eps, v)
            i = Pow(e, down) y = Mul(c, i)""",
        "LayerNorm",
    ),
    "rms_norm": (
        """f = Cast<to = 1>(x) s = Pow(f, two) v = ReduceMean(s, last) e = Add(v, eps) r = Sqrt(e)
           i = Div(one, r) n = Mul(x, i) y = Mul(gamma, n)""",
        "RMSNormalization",
    ),
    "group_norm": (
        """a = Reshape(x, groups) b = InstanceNormalization(a, ones, zeros) s = Shape(x)
           c = Reshape(b, s) d = Mul(c, gains) y = Add(d, shifts)""",
        "GroupNorm",
    ),
    "attention": (
        f"{SCORES} s = MatMul(x, t) d = Div(s, three) p = Softmax(d) y = MatMul(p, x)",
        "TanH Attention",
    ),
    "attention_with_a_mask": (
        f"""{SCORES} q = Mul(x, quarter) u = Mul(t, quarter) s = MatMul(q, u)
            m = Where(seen, s, lowest) p = Softmax(m) n = IsNaN(p) w = Where(n, zero, p)
            y = MatMul(w, x)""",
        "TanH Where Identity Attention",
    ),
    "attention_of_three_axes": (
        """q = Reshape(x, rows) t = Transpose<perm = [0, 2, 1]>(q) s = MatMul(q, t) p = Softmax(s)
           y = MatMul(p, q)""",
        "Reshape Unsqueeze Attention Squeeze",
    ),
    "attention_that_parts_its_heads": (
        """q = Reshape(x, rows) t = Transpose<perm = [0, 2, 1]>(q) s = MatMul(q, t)
           a = Reshape(s, parted) b = Add(a, bias) c = Reshape(b, joined) p = Softmax(c)
           y = MatMul(p, q)""",
        "Reshape Shape Concat Reshape Identity Attention Shape Concat Reshape",
    ),
    "attention_whose_weights_are_read": (
        f"{SCORES} s = MatMul(x, t) p = Softmax(s) a = MatMul(p, x) b = MatMul(p, k) y = Add(a, b)",
        "TanH Permute MatMul Softmax MatMul MatMul Eltwise",
    ),
}
X = {"x": np.random.default_rng(0).standard_normal((3, 4, 5, 8), np.float32)}


def imported_types(doppio, model):
    net = doppio.import_onnx(model)
    assert_agree(doppio.predict(net, X), run_onnx(model, X))
    return " ".join(layer_types(net)[1:])


@pytest.mark.parametrize("name", IDIOMS)
def test_an_idiom_becomes_its_layer(doppio, name):
    nodes, types = IDIOMS[name]
    model = save(doppio, f"net (float[n, 4, 5, 8] x) => (float[] y) {{ {nodes} }}", CONSTANTS)
    assert imported_types(doppio, model) == types


@pytest.mark.parametrize("step", ["Mul(v{}, half)", "Add(half, v{})"])
def test_the_search_for_attention_gives_up_on_a_long_chain(doppio, step):
    chain = " ".join(f"v{i + 1} = {step.format(i)}" for i in range(12))
    nodes = f"{SCORES} v0 = MatMul(x, t) {chain} p = Softmax(v12) y = MatMul(p, x)"
    model = save(doppio, f"net (float[n, 4, 5, 8] x) => (float[] y) {{ {nodes} }}", CONSTANTS)
    assert "Attention" not in imported_types(doppio, model)


@pytest.mark.parametrize(
    ("opset", "nodes", "types"),
    [
        (11, "y = Softmax<axis = 3>(x)", "Softmax"),
        (11, "y = Softmax(x)", "Flatten Shape Softmax Reshape"),
        (9, "y = Clip<min = 0.0, max = 6.0>(x)", "Clip"),
        (9, "y = Slice<starts = [1], ends = [3], axes = [2]>(x)", "Slice"),
        (9, "y = Pad<pads = [0, 0, 1, 0, 0, 0, 0, 2], value = 3.0>(x)", "Pad"),
        (7, 'y = Upsample<scales = [1.0, 1.0, 2.0, 3.0], mode = "linear">(x)', "Resize"),
        (10, "s = Constant<value = float[4] {1, 1, 0.6, 0.6}>()  y = Resize(x, s)", "Resize"),
        (11, "a, y = Split<axis = 1>(x)", "Split Silence Identity"),
        (17, "y = ReduceMean<axes = [2, 3]>(x)", "Pooling"),
    ],
)
def test_an_old_operator_keeps_its_meaning(doppio, opset, nodes, types):
    text = f"net (float[n, 4, 5, 8] x) => (float[] y) {{ {nodes} }}"
    assert imported_types(doppio, save(doppio, text, opset=opset)) == types


@pytest.mark.parametrize("position", [1, -1])
@pytest.mark.parametrize(
    "split",
    ["<axis = 3>(x, three)", "<axis = -1>(x, lengths)", "(x)", "<axis = 1, keepdims = 0>(x)"],
)
def test_a_part_of_a_sequence_is_a_slice(doppio, split, position):
    nodes = f"s = SplitToSequence{split}  y = SequenceAt(s, position)"
    constants = {"three": np.int64(3), "lengths": [1, 5, 2], "position": np.int64(position)}
    text = f"net (float[n, 4, 5, 8] x) => (float[] y) {{ {nodes} }}"
    net = doppio.import_onnx(model := save(doppio, text, constants), "--input_shape=2x4x5x8")
    assert_agree(doppio.predict(net, X), run_onnx(model, X))
    assert "Slice" in layer_types(net)


def test_functions_are_written_out(doppio):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 20, "my": 1]>
        net (float[n, 4, 5, 8] x) => (float[] y) { a = my.Leak<slope = 0.5>(x)  y = my.Leak(a) }
        <domain: "my", opset_import: ["": 20]>
        Leak <slope: float = 0.25> (x) => (y) {
            a = Neg(x)  y = LeakyRelu<alpha: float = @slope>(a) }
    """)
    onnx.save(model, doppio.folder / "model.onnx")
    assert imported_types(doppio, doppio.folder / "model.onnx") == "Neg ReLU Neg ReLU"
