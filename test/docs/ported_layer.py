"""The Python half of porting_a_layer_test.sh, which has written the files that this reads."""

from pathlib import Path

import numpy as np
from google.protobuf import text_format

import caffe
from caffe.proto import caffe_pb2


def stored_options(path: str) -> tuple[float, float]:
    stored = caffe_pb2.NetParameter.FromString(Path(path).read_bytes())
    (options,) = (layer.scaled_tanh_param for layer in stored.layer if layer.name == "y")
    return options.gain, options.slope


# The layer computes with its options, and has learnt.
net = caffe.Net("net.prototxt", caffe.TEST, weights="run_iter_100.caffemodel")
assert net.forward()["loss"] < 0.1
np.testing.assert_allclose(net.blobs["y"].data, 1.5 * np.tanh(net.blobs["fc"].data / 2), atol=1e-6)

net.save("saved.caffemodel")
for name in ("run_iter_100", "upgraded", "saved"):
    assert stored_options(f"{name}.caffemodel") == (1.5, 0.5), name

# What the command prints, Python reads; and what Python changes, the library reads.
upgraded = text_format.Parse(Path("upgraded.prototxt").read_text(), caffe_pb2.NetParameter())
layer = upgraded.layer[1]
assert layer.scaled_tanh_param.gain == 3
assert layer.transform_param.turns == [1, 2]
assert (layer.interp_param.method, layer.interp_param.filler.value) == ("cubic", 4)
layer.scaled_tanh_param.slope = 2
x = np.array([[[[0.25, -1]]]], np.float32)
y = caffe.Net(upgraded, caffe.TEST).forward(x=x)["y"]
np.testing.assert_allclose(y, 3 * np.tanh(2 * x), rtol=1e-6)

assert "scaled_tanh_param {\n    gain: 2" in str(caffe.layers.ScaledTanH(gain=2).to_proto())
