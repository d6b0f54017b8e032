"""Nets from ONNX, and blobs and weights of other types than float32."""

import copy

import numpy as np
import pytest
from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2
from nets import classifier_spec, noise

LARGE = 2**62 + 1
TYPES = ["bool", "int16", "uint16", "int64", "uint64", "float16", "float64"]
LOOKUP = """
  layer { name: "in" type: "Input" top: "ids" top: "mask"
          input_param { shape { dim: [1, 2] } dtype: [INT64, BOOL] } }
  layer { name: "embed" type: "Operator" bottom: "ids" top: "rows"
          operator_param { op: "Gather" weight { input: 0 dim: 5 filler { type: "gaussian" } } } }
  layer { name: "hide" type: "Operator" bottom: "mask" bottom: "rows" top: "y"
          operator_param { op: "Where" constant { input: 2 floats: 0 } } }
"""


def net_of(text):
    return caffe.Net(text_format.Parse(text, caffe_pb2.NetParameter()), caffe.TEST)


@pytest.fixture
def model(net, python, tmp_path):
    (tmp_path / "net.prototxt").write_text(str(classifier_spec().to_proto()))
    net.save(tmp_path / "net.caffemodel")
    flags = ["--model=net.prototxt", "--weights=net.caffemodel", "--output=net.onnx"]
    done = python("-m", "caffe", "export", *flags)
    assert done.returncode == 0, done.stderr
    return tmp_path / "net.onnx"


def test_an_onnx_file_is_a_net_with_its_weights(net, model):
    imported = caffe.Net(model, caffe.TEST)
    x = noise(6, 3, 8, 8)
    want = net.forward_all(data=x)["prob"]
    np.testing.assert_allclose(imported.forward(data=x)["prob"], want, atol=1e-5)
    with pytest.raises(ValueError, match="has 4 axes"):
        imported.forward(data=x[0])


def test_a_net_from_onnx_has_the_gradients_of_its_weights(net, model):
    imported = caffe.Net(model, caffe.TEST)
    for each in (net, imported):
        each.forward(data=noise(2, 3, 8, 8))
        each.backward(prob=noise(2, 5))
    last = next(reversed(imported.params.values()))
    for got, want in zip(last, net.params["scores"], strict=True):
        np.testing.assert_allclose(got.diff.ravel(), want.diff.ravel(), atol=1e-5)
    assert all(blob.diff.any() for blobs in imported.params.values() for blob in blobs)


def test_a_net_from_onnx_can_be_copied(model):
    net = caffe.Net(model, caffe.TEST)
    results = [each.forward(data=noise(3, 3, 8, 8)) for each in (net, copy.deepcopy(net))]
    assert np.array_equal(results[0]["prob"], results[1]["prob"])


def test_a_classifier_needs_only_the_onnx_file(model):
    definition, weights = model.with_suffix(".prototxt"), model.with_suffix(".caffemodel")
    images = [noise(9, 9, 3)]
    want = caffe.Classifier(definition, weights).predict(images)
    np.testing.assert_allclose(caffe.Classifier(model).predict(images), want, atol=1e-5)
    with pytest.raises(TypeError, match="pretrained_file"):
        caffe.Classifier(definition)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_is_set_and_read_exactly(dtype):
    net = net_of(f"""
      layer {{ type: "Input" top: "x" input_param {{ shape {{ dim: 2 }} dtype: {dtype.upper()} }} }}
      layer {{ type: "Operator" bottom: "x" top: "y" operator_param {{ op: "Identity" }} }}""")
    limits = np.finfo if "float" in dtype else np.iinfo
    x = np.array([dtype == "bool" or limits(dtype).max, 0, 1], dtype)
    for y in (net.forward(x=x)["y"], net.blobs["y"].value, net.blobs["x"].value):
        assert y.dtype == net.blobs["y"].dtype == dtype
        np.testing.assert_array_equal(y, x)
    assert net.forward(x=x[:0])["y"].shape == (0,)


def test_the_view_of_a_blob_of_integers_stays_live():
    ids = net_of(LOOKUP).blobs["ids"]
    view = ids.data
    ids.data = LARGE
    assert ids.value.tolist() == [[LARGE, LARGE]]
    assert view.tolist() == [[2.0**62, 2.0**62]]
    view[...] = [3, 4]
    assert ids.value.tolist() == [[3, 4]]
    ids.value = np.int64(LARGE)
    assert (ids.shape, ids.value.item()) == ((), LARGE)


def test_ids_and_masks_go_in_at_any_size():
    net = net_of(LOOKUP)
    table = net.params["embed"][0].value
    for shape in (1, 2), (3, 4), (1, 1):
        ids = np.arange(np.prod(shape)).reshape(shape) % 5
        y = net.forward(ids=ids, mask=ids != 1)["y"]
        np.testing.assert_array_equal(y, table[ids] * (ids != 1))


@pytest.mark.parametrize("snapshot_format", ["BINARYPROTO", "HDF5"])
def test_integer_weights_survive_training_and_resuming(tmp_path, snapshot_format):
    tables = "".join(
        f"""layer {{ name: "{dtype}" type: "Operator" top: "{dtype}"
                     operator_param {{ op: "Identity" weight {{ dim: 2 dtype: {dtype} }} }} }}"""
        for dtype in ("INT64", "INT8", "BOOL", "FLOAT32")
    ).replace('top: "FLOAT32"', 'top: "FLOAT32" param { lr_mult: 0 }')
    options = f"""
      net_param {{ {tables}
        layer {{ name: "w" type: "Parameter" top: "loss" loss_weight: 1
                 parameter_param {{ shape {{ dim: 1 }} }} }} }}
      base_lr: 0.1 lr_policy: "fixed" momentum: 0.9 weight_decay: 0.1 ema_decay: 0.5
      test_iter: 1 test_interval: 1 snapshot_prefix: "{tmp_path}/run"
      snapshot_format: {snapshot_format}"""
    values = {"INT64": [LARGE, -1], "INT8": [-128, 7], "BOOL": [1, 0], "FLOAT32": [-np.inf, 0]}
    solver, resumed = (
        caffe.SGDSolver(text_format.Parse(options, caffe_pb2.SolverParameter())) for _ in range(2)
    )
    for name, value in values.items():
        solver.net.params[name][0].data = value
    solver.step(2)
    solver.snapshot()
    resumed.restore(next(tmp_path.glob("run_iter_2.solverstate*")))
    resumed.step(2)
    assert resumed.net.params["w"][0].data[0] < solver.net.params["w"][0].data[0] < 0
    for net in (solver.net, resumed.net, resumed.test_nets[0]):
        assert {name: net.blobs[name].value.tolist() for name in values} == values
