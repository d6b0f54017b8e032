import gc
import traceback
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose

import caffe
from caffe import layers
from nets import noise, regression_spec, solver_options


class Gain(caffe.Layer):
    """Multiplies by one weight, which starts at `param_str`."""

    def setup(self, bottom, top):
        self.blobs.add_blob(1)
        self.blobs[0].data[0] = float(self.param_str)
        self.kept = top[0]

    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom, top):
        top[0].data[...] = self.blobs[0].data * bottom[0].data

    def backward(self, top, propagate_down, bottom):
        self.blobs[0].diff[...] += np.sum(top[0].diff * bottom[0].data)
        if propagate_down[0]:
            bottom[0].diff[...] = self.blobs[0].data * top[0].diff


class WrongGain(Gain):
    def backward(self, top, propagate_down, bottom):
        super().backward(top, propagate_down, bottom)
        bottom[0].diff[...] *= 1.001


class Failing(Gain):
    def forward(self, bottom, top):
        raise ZeroDivisionError("on purpose")


def spec_with(layer, module=__name__):
    n = regression_spec()
    del n.loss
    n.gain = layers.Python(n.fit, module=module, layer=layer, param_str="2")
    n.loss = layers.EuclideanLoss(n.gain, n.y)
    return n


@pytest.mark.parametrize("phase", [caffe.TRAIN, caffe.TEST])
def test_it_runs_between_built_in_layers(phase):
    net = caffe.Net(spec_with("Gain"), phase)
    layer = net.layer_dict["gain"]
    assert (type(layer), layer.type, layer.phase) == (Gain, "Python", phase)
    net.forward()
    net.backward()
    assert_allclose(net.blobs["gain"].data, 2 * net.blobs["fit"].data)
    assert_allclose(net.blobs["fit"].diff, 2 * net.blobs["gain"].diff)
    assert "Python" in caffe.layer_type_list()


def test_its_phase_is_a_number_that_prints_its_name():
    phase = caffe.Layer(caffe.proto.caffe_pb2.LayerParameter(phase=caffe.TEST)).phase
    assert (phase, str(phase), f"{phase}") == (1, "TEST", "TEST")


def test_its_weights_are_trained_and_saved(tmp_path):
    solver = caffe.SGDSolver(solver_options(spec_with("Gain"), random_seed=1))
    solver.step(2)
    solver.net.save(tmp_path / "weights")
    net = caffe.Net(spec_with("Gain"), caffe.TEST, weights=tmp_path / "weights")
    assert net.params["gain"][0].data[0] == solver.net.params["gain"][0].data[0] != 2


def test_its_exception_keeps_its_type_and_traceback():
    solver = caffe.SGDSolver(solver_options(spec_with("Failing")))
    with pytest.raises(ZeroDivisionError) as caught:
        solver.step(1)
    text = "".join(traceback.format_exception(caught.value))
    assert 'raise ZeroDivisionError("on purpose")' in text
    assert 'In layer "gain"' in text


@pytest.mark.parametrize(
    ("module", "layer", "error"),
    [
        ("absent", "Gain", ImportError),
        (__name__, "Absent", AttributeError),
        (__name__, "noise", TypeError),
        ("", "", caffe.Error),
    ],
)
def test_a_class_that_cannot_be_found(module, layer, error):
    with pytest.raises(error):
        caffe.Net(spec_with(layer, module), caffe.TEST)


def test_a_blob_that_it_kept_is_empty_once_the_net_is_gone():
    layer = caffe.Net(spec_with("Gain"), caffe.TEST).layer_dict["gain"]
    gc.collect()
    assert layer.kept.data.size == 0
    assert layer.blobs[0].data[0] == 2


def test_the_gradient_check_finds_a_small_mistake():
    caffe.check_gradients(Gain, noise(2, 3), param_str="2")
    with pytest.raises(AssertionError, match="bottom 0, element 0"):
        caffe.check_gradients(WrongGain, noise(2, 3), param_str="2")


def test_a_layer_that_refers_to_its_net_does_not_keep_it():
    net = caffe.Net(spec_with("Gain"), caffe.TEST)
    net.layer_dict["gain"].net = net
    alive = weakref.ref(net)
    del net
    gc.collect()
    assert alive() is None
