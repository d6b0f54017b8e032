"""Nets that are copied, or sent to another process."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import caffe
import doppio
from caffe import layers
from nets import classifier_spec, noise, regression_spec, solver_options


def test_a_copy_has_its_own_weights_and_the_inputs(net):
    net.blobs["data"].reshape(3, 3, 8, 8)
    expected = net.forward(data=noise(3, 3, 8, 8))["prob"].copy()
    net.labels = ["cat"]
    twin = copy.deepcopy(net)
    net.params["conv"][0].data[...] = 0
    assert (list(twin.blobs), twin.labels) == (list(net.blobs), ["cat"])
    assert_array_equal(twin.forward()["prob"], expected)


def test_stages_outputs_and_python_layers_survive():
    n = classifier_spec()
    gain = {"module": "layer_test", "layer": "Gain", "param_str": "3"}
    n.gain = layers.Python(n.scores, python_param=gain, include={"stage": "late"})
    net = caffe.Net(n, caffe.TEST, stages=["late"], outputs=["gain"])
    net.params["gain"][0].data[0] = 5
    net.layer_dict["gain"].history = [1, {"last": np.ones(2)}]
    twin = pickle.loads(pickle.dumps(net))
    assert_array_equal(twin.layer_dict["gain"].history[1]["last"], [1, 1])
    results = [each.forward(data=noise(2, 3, 8, 8)) for each in (twin, net)]
    assert list(results[0]) == ["gain"]
    assert_array_equal(results[0]["gain"], results[1]["gain"])


def test_a_solvers_net_still_trains():
    net = caffe.get_solver(solver_options(regression_spec())).net
    twin = pickle.loads(pickle.dumps(net))
    for each in (net, twin):
        each.forward()
        each.backward()
    for name, blobs in net.params.items():
        assert blobs[0].diff.any()
        assert twin.params[name][0].diff == pytest.approx(blobs[0].diff)


def test_another_process_needs_no_files(net, python, tmp_path):
    expected = net.forward(data=noise(2, 3, 8, 8))["prob"]
    (tmp_path / "net").write_bytes(pickle.dumps(net))
    script = "import pickle; print(pickle.load(open('net', 'rb')).forward()['prob'][0, 0])"
    assert float(python("-c", script).stdout) == pytest.approx(expected[0, 0])


def test_int8_layers_stay_so(net, tmp_path):
    (tmp_path / "net.prototxt").write_text(str(classifier_spec().to_proto()))
    net.save(tmp_path / "exact.caffemodel")
    batch = noise(2, 3, 8, 8)
    model = doppio.load(tmp_path / "net.prototxt", weights=tmp_path / "exact.caffemodel")
    model.quantize(batch).save(tmp_path / "int8.prototxt")
    rounded = caffe.Net(tmp_path / "int8.prototxt", tmp_path / "int8.caffemodel", caffe.TEST)
    expected = rounded.forward(data=batch)["prob"]
    assert (expected != net.forward(data=batch)["prob"]).any()
    assert_array_equal(copy.deepcopy(rounded).forward()["prob"], expected)
