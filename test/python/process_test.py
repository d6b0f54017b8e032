"""The command, the examples, and other libraries in the process."""

import importlib.util
import tomllib

import pytest

from caffe import layers
from nets import ROOT, regression_spec, solver_options

LAYERS = """
import caffe

class Same(caffe.Layer):
    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom, top):
        top[0].data[...] = bottom[0].data / int(self.param_str)

    def backward(self, top, propagate_down, bottom):
        bottom[0].diff[...] = top[0].diff
"""

CONVOLVE = """
import numpy as np
from caffe import layers
image, kernel = np.random.default_rng(0).random((2, 1, 1, 64, 64), np.float32)
kernel = kernel[..., :3, :3].copy()
top = layers.Convolution(layers.Input(shape={"dim": image.shape}), num_output=1, kernel_size=3)
net = caffe.Net(top.to_proto(), caffe.TEST)
net.params["Convolution1"][0].data = kernel
want = net.forward(Input1=image)["Convolution1"].copy()
"""

PEERS = {
    "cv2": """
open("net.prototxt", "w").write(str(top.to_proto()))
net.save("net.caffemodel")
assert np.allclose(cv2.filter2D(image[0, 0], -1, kernel[0, 0])[1:-1, 1:-1], want, atol=1e-4)
if hasattr(cv2.dnn, "readNetFromCaffe"):
    theirs = cv2.dnn.readNetFromCaffe("net.prototxt", "net.caffemodel")
    theirs.setInput(image)
    assert np.allclose(theirs.forward(), want, atol=1e-4)
""",
    "torch": """
tensor = torch.zeros(image.shape)
net.blobs["Input1"].share(tensor)
result = torch.from_dlpack(net.blobs["Convolution1"])
tensor += torch.from_numpy(image)
net.forward()
assert torch.allclose(result, torch.conv2d(tensor, torch.from_numpy(kernel)), atol=1e-4)
net.forward(Input1=2 * tensor)
assert np.allclose(result.numpy(), 2 * want, atol=1e-4)
""",
}


def write_files(folder, divisor):
    n = regression_spec()
    del n.loss
    n.same = layers.Python(n.fit, module="own_layers", layer="Same", param_str=divisor)
    n.loss = layers.EuclideanLoss(n.same, n.y)
    (folder / "own_layers.py").write_text(LAYERS)
    (folder / "net.prototxt").write_text(str(n.to_proto()))
    (folder / "solver.prototxt").write_text(str(solver_options(n, max_iter=3)))


def test_the_command_trains_a_python_layer_from_beside_its_net(python, tmp_path):
    (tmp_path / "model").mkdir()
    write_files(tmp_path / "model", "1")
    result = python("-m", "caffe", "train", "--solver=model/solver.prototxt")
    assert "Optimization Done." in result.stderr
    assert (tmp_path / "model/solver_iter_3.caffemodel").exists()


@pytest.mark.parametrize(("divisor", "status"), [("1", 0), ("2", 1)])
def test_the_command_checks_a_python_layer(python, tmp_path, divisor, status):
    write_files(tmp_path, divisor)
    result = python("-m", "caffe", "check", "--model=net.prototxt")
    assert result.returncode == status
    assert "Traceback" not in result.stderr


def test_the_command_shows_a_traceback_only_for_python(python, tmp_path):
    write_files(tmp_path, "one")
    result = python("-m", "caffe", "train", "--solver=solver.prototxt")
    assert result.returncode == 1
    assert 'own_layers.py", line 9, in forward' in result.stderr
    result = python("-m", "caffe", "train", "--solver=absent")
    assert (result.returncode, result.stderr[:13]) == (1, "error: absent")


def test_pip_installs_each_of_caffes_programs(python, tmp_path):
    script = "import sys, caffe; caffe._native.run_command(['link_build'], *[sys.executable] * 2)"
    python("-c", script)
    links = {path.stem for path in tmp_path.rglob("*") if path.is_symlink()}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(project["scripts"]) == {"doppio", *links}


@pytest.mark.parametrize("order", ["{}, caffe", "caffe, {}"])
@pytest.mark.parametrize("peer", PEERS)
def test_beside_another_library(python, peer, order):
    if importlib.util.find_spec(peer) is None:
        pytest.skip(f"{peer} is not installed")
    result = python(
        "-c", f"import {order.format(peer)}{CONVOLVE}{PEERS[peer]}", OMP_NUM_THREADS="2"
    )
    assert result.returncode == 0, result.stderr


def test_a_forked_child_can_compute(python):
    fork = """
import os, signal
net.blobs["Input1"].reshape(64, 1, 64, 64)
net.forward()
if os.fork() == 0:
    signal.alarm(60)
    net.forward()
    os._exit(0)
assert os.wait()[1] == 0
"""
    result = python("-c", f"import caffe{CONVOLVE}{fork}", OMP_NUM_THREADS="2")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("callback", ["", "net.after_forward(lambda layer: time.sleep(0.001))"])
def test_python_can_exit_while_a_daemon_thread_computes(python, callback):
    serve = f"""
import sys, threading, time
{callback}
class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
sys.modules["slow_exit"] = SlowExit()
def serve():
    while True:
        net.forward()
net.blobs["Input1"].reshape(64, 1, 64, 64)
threading.Thread(target=serve, daemon=True).start()
time.sleep(0.1)
"""
    result = python("-c", f"import caffe{CONVOLVE}{serve}")
    assert result.returncode == 0, result.stderr


def test_the_examples(python, tmp_path):
    def run(name):
        result = python(ROOT / f"examples/python/{name}.py", ITERATIONS="100", OMP_NUM_THREADS="1")
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert float(run("net_spec").split()[-1]) > 0.65
    assert run("classify").splitlines()[1].endswith("trousers")
    assert (tmp_path / "filters.png").exists()
    assert run("surgery").endswith("True\n")
    assert float(run("loss_layer").split()[-1]) > 0.65
