"""What the module must not overwrite, replace or wait for."""

import numpy as np
import pytest

import caffe
from caffe import layers
from caffe.draw import draw_net_to_file
from caffe.proto import caffe_pb2


class Offered:
    """An array through DLPack alone."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class Immutable(Offered):
    """Says only through NumPy's own protocol that it is read-only."""

    def __array__(self, dtype=None, copy=None):
        return np.broadcast_to(self.array, self.array.shape)


def test_only_writable_memory_is_shared():
    array = np.float32([1, 2])
    assert np.shares_memory(caffe.Blob.from_dlpack(Offered(array)).data, array)
    frozen = np.frombuffer(array.tobytes(), np.float32)
    for source in frozen, Offered(frozen), frozen.data, Immutable(array):
        with pytest.raises((ValueError, BufferError), match=r"read-?only"):
            caffe.Blob().share(source)


def test_input_arrays_are_not_written():
    n = caffe.NetSpec()
    n.x, n.label = layers.MemoryData(batch_size=1, channels=1, height=1, width=1, ntop=2)
    n.relu = layers.ReLU(n.x, in_place=True)
    net = caffe.Net(n, caffe.TEST)
    frozen = np.frombuffer(np.float32(-1).tobytes(), np.float32).reshape(1, 1, 1, 1)
    net.set_input_arrays(frozen, frozen)
    for _ in range(2):
        assert net.forward()["x"] == 0
        net.blobs["label"].data[...] = 5
    assert frozen == -1


def test_the_extension_decides_what_save_writes(net, tmp_path):
    net.save(tmp_path / "a.npz")
    assert (np.load(tmp_path / "a.npz")["conv.0"] == net.params["conv"][0].data).all()
    with pytest.raises(caffe.Error, match="cannot be saved as"):
        net.save(tmp_path / "a.prototxt")


def test_weights_keep_their_metadata_through_loading_and_saving(tmp_path):
    n = caffe.NetSpec()
    n.x = layers.Input(shape={"dim": [1, 3, 2, 2]})
    n.fc = layers.InnerProduct(n.x, num_output=2)
    first, second = tmp_path / "a.caffemodel", tmp_path / "b.caffemodel"
    caffe.Net(n, caffe.TEST).save(first)
    stored = caffe_pb2.NetParameter.FromString(first.read_bytes())
    stored.class_name.extend(["cat", "dog"])
    stored.preprocessing.add(blob="x").transform_param.scale = 0.5
    first.write_bytes(stored.SerializeToString())
    caffe.Net(n, caffe.TEST, weights=first).save(second)
    saved = caffe_pb2.NetParameter.FromString(second.read_bytes())
    assert list(saved.class_name) == ["cat", "dog"]
    assert list(saved.preprocessing) == list(stored.preprocessing)


def test_a_drawing_goes_through_the_one_writer(tmp_path):
    old, link = tmp_path / "net.svg", tmp_path / "link.svg"
    old.write_text("mine")
    old.chmod(0o640)
    link.hardlink_to(old)
    n = caffe.NetSpec()
    n.x = layers.Input(shape={"dim": [1]})
    draw_net_to_file(n.to_proto(), old)
    assert link.read_text() == "mine"
    assert old.read_text().startswith("<svg")
    assert old.stat().st_mode & 0o777 == 0o640


def test_weights_make_a_batch_norm_nvcaffes(tmp_path):
    stored = caffe_pb2.NetParameter()
    blobs = stored.layer.add(name="norm", type="BatchNorm").blobs
    for value in 1, 4, 1, 6, 10:
        blobs.add(data=[value])
    (tmp_path / "a").write_bytes(stored.SerializeToString())
    n = caffe.NetSpec()
    n.x = layers.Input(shape={"dim": [1, 1]})
    n.norm = layers.BatchNorm(n.x)
    net = caffe.Net(n, caffe.TEST, weights=tmp_path / "a")
    assert net.forward(x=[[3]])["norm"].item() == pytest.approx(16, rel=1e-4)


PROPOSALS = """
input: ["p", "d", "i"]
input_shape { dim: [1, 18, 2, 2] } input_shape { dim: [1, 36, 2, 2] } input_shape { dim: [1, 3] }
layer { type: "Python" bottom: ["p", "d", "i"] top: "rois"
        python_param { module: "rpn.proposal_layer" layer: "ProposalLayer" } }
"""


def test_the_users_proposal_layer_comes_before_the_built_in_one(python, tmp_path):
    (tmp_path / "net.prototxt").write_text(PROPOSALS)
    (tmp_path / "lib/rpn").mkdir(parents=True)
    (tmp_path / "lib/rpn/__init__.py").touch()
    script = """
import caffe, importlib, pathlib, sys
sys.path.append("lib")
print(caffe.Net("net.prototxt", caffe.TEST).layers[-1].type)
pathlib.Path("lib/rpn/proposal_layer.py").write_text("from caffe import Layer as ProposalLayer")
importlib.invalidate_caches()
print(caffe.Net("net.prototxt", caffe.TEST).layers[-1].type)
"""
    result = python("-c", script)
    assert result.stdout.split() == ["Proposal", "Python"], result.stderr


def test_a_child_can_use_a_net_that_another_thread_was_running(python):
    script = """
import caffe, os, signal, threading
from caffe import layers
n = caffe.NetSpec()
n.x = layers.Input(shape={"dim": [8, 8, 32, 32]})
n.y = layers.Convolution(n.x, num_output=8, kernel_size=3)
net = caffe.Net(n, caffe.TEST)

def serve():
    while True:
        net.forward()

threading.Thread(target=serve, daemon=True).start()
for _ in range(10):
    if os.fork() == 0:
        signal.alarm(60)
        net.forward()
        os._exit(0)
    assert os.wait()[1] == 0
"""
    result = python("-c", script, OMP_NUM_THREADS="2")
    assert result.returncode == 0, result.stderr
