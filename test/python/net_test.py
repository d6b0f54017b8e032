import gc
import signal
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import caffe
from caffe import layers
from nets import classifier_spec, noise, regression_spec

IMAGES = noise(2, 3, 8, 8)


def test_structure(net):
    assert (net.inputs, net.outputs) == (["data"], ["prob"])
    assert list(net.blobs) == ["data", "conv", "relu", "scores", "prob"]
    assert [weight.shape for weight in net.params["conv"]] == [(4, 3, 3, 3), (4,)]
    assert list(net.params) == ["conv", "scale", "scores"]
    assert net.layer_dict["relu"].type == net.layers[3].type == "ReLU"
    assert net.top_names["scale"] == net.bottom_names["scale"] == ["conv"]
    scores = net.blobs["scores"]
    assert (scores.num, scores.channels, scores.height, scores.width, scores.count) == (
        2,
        5,
        1,
        1,
        10,
    )


def test_level_and_stages_choose_layers():
    n = regression_spec()
    n.high = layers.ReLU(n.fit, include={"min_level": 1})
    n.staged = layers.ReLU(n.fit, include={"stage": "a"})
    assert caffe.Net(n, caffe.TEST, level=1).outputs == ["high", "loss"]
    assert caffe.Net(n, caffe.TEST, stages=["a"]).outputs == ["loss", "staged"]


def test_a_view_is_live_both_ways(net):
    data, prob, scale = net.blobs["data"].data, net.blobs["prob"].data, net.params["scale"][0].data
    data[...] = IMAGES
    assert np.shares_memory(net.forward()["prob"], prob)
    assert prob.std() > 0.01
    scale[...] = 0
    net.forward()
    assert_allclose(prob, 0.2)


def test_a_write_outlasts_its_view(net):
    net.forward(data=IMAGES)
    net.params["scale"][0].data[...] = 0
    assert_allclose(net.forward()["prob"], 0.2)
    net.params["scale"][0].data += 1
    assert net.forward()["prob"].std() > 0.01


def test_taking_a_view_again_copies_nothing(net):
    weight = net.params["conv"][0]
    address = weight.data.ctypes.data
    assert weight.data.ctypes.data == address


def test_a_view_outlives_its_net_and_its_shape():
    net = caffe.Net(classifier_spec(), caffe.TEST)
    prob = net.forward(data=IMAGES)["prob"]
    want, data = prob.copy(), net.blobs["data"].data
    net.blobs["data"].reshape(50, 3, 8, 8)
    assert net.forward()["prob"].shape == (50, 5)
    del net
    gc.collect()
    assert_array_equal(prob, want)
    assert_array_equal(data, IMAGES)


def test_ranges_and_extra_blobs(net):
    want = {name: view.copy() for name, view in net.forward(["relu"], data=IMAGES).items()}
    assert_allclose(net.forward(end="relu")["relu"], want["relu"], atol=1e-5)
    net.blobs["scores"].data[...] = 0
    assert_allclose(net.forward(start="prob")["prob"], 0.2)


def test_backward_takes_and_returns_diffs():
    definition = classifier_spec().to_proto()
    definition.force_backward = True
    net = caffe.Net(definition, caffe.TEST)
    net.forward(data=IMAGES)
    diffs = net.backward(["scores"], prob=noise(2, 5))
    assert list(diffs) == ["data", "scores"]
    assert diffs["data"].any()
    want = diffs["scores"] @ net.params["scores"][0].data
    assert_allclose(
        net.backward(start="scores", end="scores")["relu"].reshape(2, -1), want, atol=1e-5
    )
    gradient = net.params["conv"][0].diff
    assert gradient.any()
    net.clear_param_diffs()
    assert not gradient.any()

    values, gradients = net.forward_backward_all(data=noise(5, 3, 8, 8), prob=noise(5, 5))
    assert values["prob"].shape == (5, 5)
    assert_allclose(
        gradients["data"][:2], net.forward_backward_all(data=IMAGES, prob=noise(2, 5))[1]["data"]
    )


def test_forward_all_takes_any_number_of_items(net):
    items = noise(5, 3, 8, 8)
    got = net.forward_all(data=items)["prob"]
    net.blobs["data"].reshape(items.shape)
    assert_allclose(got, net.forward(data=items)["prob"], atol=1e-5)


def test_a_loss_weight_can_be_written():
    net = caffe.Net(regression_spec(), caffe.TRAIN)
    assert net.blob_loss_weights["loss"] == 1
    net.forward()
    once = net.backward(["fit"])["fit"].copy()
    net.blobs["loss"].diff[...] = 3
    net.forward()
    assert_allclose(net.backward(["fit"])["fit"], 3 * once, rtol=1e-6)


def test_outputs_give_up_the_other_blobs(net):
    want = net.forward(["scores"], data=IMAGES)["scores"].copy()
    assert_allclose(net.forward(outputs=["scores"])["scores"], want, atol=1e-5)
    with pytest.raises(caffe.Error, match="not among the outputs"):
        _ = net.blobs["relu"].data
    net.forward()
    assert net.blobs["relu"].data.any()

    lean = caffe.Net(classifier_spec(), caffe.TEST, outputs=["scores"])
    lean.share_with(net)
    assert_allclose(lean.forward(data=IMAGES)["scores"], want, atol=1e-5)
    with pytest.raises(caffe.Error, match="not among the outputs"):
        _ = lean.blobs["relu"].data
    assert lean.forward(["relu"])["relu"].any()


@pytest.mark.parametrize(("save", "load"), [("save", "copy_from"), ("save_hdf5", "load_hdf5")])
def test_weights_round_trip(net, tmp_path, save, load):
    model, weights = tmp_path / "né t.prototxt", tmp_path / "weights"
    model.write_text(str(classifier_spec().to_proto()))
    getattr(net, save)(weights)
    loaded = caffe.Net(model, caffe.TEST)
    getattr(loaded, load)(weights)
    for other in (
        loaded,
        caffe.Net(model, weights, caffe.TEST),
        caffe.Net(str(model), 1, weights=weights),
    ):
        assert_array_equal(other.params["conv"][0].data, net.params["conv"][0].data)


def test_input_arrays_are_served_in_place_and_kept_alive():
    n = caffe.NetSpec()
    n.data, n.label = layers.MemoryData(batch_size=2, channels=1, height=1, width=3, ntop=2)
    net = caffe.Net(n, caffe.TEST)
    data = noise(4, 1, 1, 3)
    net.set_input_arrays(data, np.arange(4, dtype=np.float32))
    data[2:] = 7
    del data
    assert_array_equal(net.forward()["label"], [0, 1])
    assert_array_equal(net.forward()["data"], 7)
    for data, message in [
        (np.zeros((4, 1, 1, 3)), "float32"),
        (noise(4, 1, 1, 2), "4 x 1 x 1 x 3"),
    ]:
        with pytest.raises(caffe.Error, match=message):
            net.set_input_arrays(data, noise(4))


def test_callbacks_see_each_layer_and_do_not_keep_the_net():
    net = caffe.Net(regression_spec(), caffe.TRAIN)
    calls = []
    for name in ("before_forward", "after_forward", "before_backward", "after_backward"):
        getattr(net, name)(lambda layer, name=name, net=net: calls.append((name, layer)))
    net.forward(start="fit", end="fit")
    net.backward(start="fit", end="fit")
    assert calls == [
        ("before_forward", 1),
        ("after_forward", 1),
        ("before_backward", 1),
        ("after_backward", 1),
    ]
    alive = weakref.ref(net)
    del net
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda net: caffe.Net("absent.prototxt", caffe.TEST), RuntimeError, "absent.prototxt"),
        (lambda net: caffe.Net("net.prototxt", "net.caffemodel"), TypeError, "needs its phase"),
        (lambda net: caffe.Net(classifier_spec(), 7), caffe.Error, "caffe.TRAIN or caffe.TEST"),
        (lambda net: caffe.Net("net.prototxt", 1, "net.caffemodel"), TypeError, "weights by name"),
        (lambda net: caffe.Net(str(classifier_spec().to_proto()), 1), ValueError, "file's text"),
        (lambda net: net.forward(IMAGES), TypeError, "by its blob's name"),
        (lambda net: net.forward(["prb"]), KeyError, 'Did you mean "prob"'),
        (lambda net: net.blobs["data"].reshape(10**6, 10**6, 8, 8), caffe.Error, "out of memory"),
        (lambda net: net.copy_from(__file__), caffe.Error, "net_test.py"),
        (lambda net: net.forward(dta=IMAGES), ValueError, r"takes \['data'\]"),
        (lambda net: net.forward(data=IMAGES[:1]), ValueError, r"was given \(1, 3, 8, 8\)"),
        (lambda net: net.forward(end="cnv"), ValueError, 'no layer "cnv"'),
        (lambda net: net.forward(outputs=["prb"]), caffe.Error, 'Did you mean "prob"'),
        (lambda net: net.forward_all(data=IMAGES[:0]), ValueError, "from 1 up"),
        (lambda net: net._forward(0, 99), caffe.Error, "not within the net"),
        (lambda net: net.blobs["data"].reshape(-1, 3), caffe.Error, "-1"),
        (lambda net: net.set_input_arrays(IMAGES, noise(2)), caffe.Error, "MemoryData"),
    ],
)
def test_a_mistake_is_an_exception_that_the_net_survives(net, action, error, message):
    with pytest.raises(error, match=message):
        action(net)
    assert_allclose(net.forward(data=IMAGES)["prob"].sum(), 2, rtol=1e-5)


def test_threads_that_share_a_net_take_turns(net):
    def run(items):
        return net.forward_all(data=items)["prob"]

    jobs = noise(50, 5, 3, 8, 8)
    want = [run(items) for items in jobs]
    net.after_forward(lambda layer: time.sleep(0))  # Gives way in the middle of each pass.
    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(run, jobs)), want, atol=1e-5)


def test_other_threads_run_during_a_pass_and_can_interrupt_it():
    n = caffe.NetSpec()
    top = n.data = layers.Input(shape={"dim": [2, 64, 64, 64]})
    shared = [{"name": "w"}, {"name": "b"}]
    for index in range(2000):
        top = n[f"conv{index}"] = layers.Convolution(
            top, num_output=64, kernel_size=7, pad=3, param=shared
        )
    net = caffe.Net(n, caffe.TEST, outputs=["conv1999"])
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            net.forward()
    finally:
        signal.signal(signal.SIGINT, previous)


def test_dlpack_with_numpy():
    array = noise(2, 3)
    blob = caffe.Blob.from_dlpack(array)
    assert blob.shape == (2, 3)
    assert np.shares_memory(np.from_dlpack(blob), array)
    array.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        blob.share(array)


def test_a_shared_input_is_read_at_each_pass(net):
    want = net.forward(data=IMAGES)["prob"].copy()
    shared = np.zeros_like(IMAGES)
    net.blobs["data"].share(shared)
    net.forward()
    shared[...] = IMAGES
    assert_array_equal(net.forward()["prob"], want)


def test_sharing_an_array_keeps_weights_tied(net):
    twin = caffe.Net(classifier_spec(), caffe.TEST)
    twin.share_with(net)
    net.params["scale"][0].share(np.zeros(4, np.float32))
    assert_allclose(twin.forward(data=IMAGES)["prob"], 0.2)


def test_a_weight_can_be_replaced_by_another_nets(net):
    other = caffe.Net(classifier_spec(), caffe.TEST)
    net.forward(data=IMAGES)
    net.params["conv"][0] = other.params["conv"][0]
    net.params["scores"][:] = other.params["scores"]
    assert_allclose(net.forward()["prob"], other.forward(data=IMAGES)["prob"], atol=1e-6)
    other.params["conv"][0].data[...] = 0
    assert_allclose(net.forward()["prob"], 0.2)
    with pytest.raises(TypeError, match="assign to its"):
        net.params["conv"][1] = np.zeros(4)


def test_the_private_names_that_scripts_read(net):
    assert (net._inputs, net._outputs, net._blob_loss_weights) == ([0], [4], [0] * 5)
    batches = [batch["data"].tolist() for batch in net._batch({"data": [1, 2, 3]})]
    assert batches == [[1, 2], [3, 0]]
    assert caffe._caffe.get_solver is caffe.get_solver


def test_a_seed_fixes_the_weights():
    def weights(seed):
        caffe.set_random_seed(seed)
        return caffe.Net(regression_spec(), caffe.TEST).params["fit"][0].data

    assert_array_equal(weights(3), weights(3))
    assert (weights(3) != weights(4)).all()
