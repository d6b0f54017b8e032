"""What Caffe computed, through Python: see test/reference/README.md."""

import shutil

import numpy as np
import pytest
from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2
from nets import ROOT

REFERENCE = ROOT / "test/reference"


def cases(*patterns):
    paths = sorted(path for pattern in patterns for path in REFERENCE.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


@pytest.fixture
def in_a_copy(path, monkeypatch, tmp_path):
    """Moves to a copy of the case's folder, where snapshots and locks can be written."""
    shutil.copytree(path.parent, tmp_path / "case", copy_function=shutil.copyfile)
    monkeypatch.chdir(tmp_path / "case")


def results_of(path):
    with np.load(path.with_name(path.name.split(".")[0] + ".npz")) as arrays:
        return dict(arrays)


def blobs_of(net, arrays, kind):
    """Yields each array of this kind, such as "in" or "weight_diff", with its blob."""
    for key, array in arrays.items():
        prefix, _, name = key.partition(".")
        if prefix == kind and kind.startswith("weight"):
            layer, _, index = name.rpartition(".")
            yield net.params[layer][int(index)], array
        elif prefix == kind:
            yield net.blobs[name], array


def assert_agrees(got, want, slack=0):
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-3 * np.abs(want).max() + 1e-5 + slack)


@cases("layers/*.prototxt", "nets/*.prototxt")
def test_passes(path):
    arrays = results_of(path)
    definition = text_format.Parse(path.read_text(), caffe_pb2.NetParameter())
    net = caffe.Net(path, definition.state.phase)
    for blob, array in (*blobs_of(net, arrays, "in"), *blobs_of(net, arrays, "weight")):
        blob.data[...] = array
    net.forward()
    for blob, want in (*blobs_of(net, arrays, "out"), *blobs_of(net, arrays, "weight_after")):
        assert_agrees(blob.data, want)
    for blob, array in blobs_of(net, arrays, "out_diff"):
        blob.diff[...] = array
    gradients = [*blobs_of(net, arrays, "in_diff"), *blobs_of(net, arrays, "weight_diff")]
    if gradients:
        net.backward()
    for blob, want in gradients:
        assert_agrees(blob.diff, want)


@cases("solvers/*.solver.prototxt")
def test_training(path, in_a_copy):
    arrays = results_of(path)
    solver = caffe.get_solver(path.name)
    solver.net.copy_from("start.caffemodel")
    losses = []
    for _ in arrays["loss"]:
        solver.step(1)
        losses.append(float(solver.net.blobs["loss"].data))
    assert_agrees(np.array(losses), arrays["loss"])
    for blob, want in blobs_of(solver.net, arrays, "weight"):
        assert_agrees(blob.data, want)


@cases("solvers/*_iter_8.solverstate*")
def test_resuming_from_caffes_snapshot(path, in_a_copy):
    options = path.with_name(path.name.split("_iter_")[0] + ".solver.prototxt")
    arrays = results_of(options)
    solver = caffe.get_solver(options.name)
    solver.restore(path.name)
    solver.step(len(arrays["loss"]) - solver.iter)
    for blob, want in blobs_of(solver.net, arrays, "weight"):
        assert_agrees(blob.data, want)


@cases("data/*.prototxt")
def test_data(path, in_a_copy):
    arrays = results_of(path)
    net = caffe.Net(path.name, caffe.TEST)
    for batch in range(3):
        net.forward()
        for blob, want in blobs_of(net, arrays, f"batch{batch}"):
            assert_agrees(blob.data, want, slack="resized" in path.name and blob.data.ndim == 4)
