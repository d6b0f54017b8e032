"""doppio.dnn, held to OpenCV 4."""

import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dnn_samples as samples
import doppio
from doppio import dnn
from nets import noise


def both(files):
    return dnn.readNetFromCaffe(*files), cv2.dnn.readNetFromCaffe(*files)


def run(net, blob, *names):
    net.setInput(blob)
    return net.forward(*names)


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(theirs, np.ndarray):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5 * max(1, np.abs(theirs).max()))
    else:
        assert ours == (pytest.approx(theirs, rel=1e-4) if isinstance(theirs, float) else theirs)


@pytest.fixture
def classifier(tmp_path):
    return samples.save(tmp_path, samples.classifier())


@pytest.mark.parametrize(
    "ask",
    [
        lambda net: net.getLayerNames(),
        lambda net: net.getLayerTypes(),
        lambda net: net.getLayersCount("ReLU"),
        lambda net: tuple(map(net.getLayerId, ["features", "conv", "drop_1", "data", "_input"])),
        lambda net: net.getUnconnectedOutLayers(),
        lambda net: net.getUnconnectedOutLayersNames(),
        lambda net: net.empty(),
        lambda net: tuple((net.getLayer(i).name, net.getLayer(i).type) for i in range(9)),
        lambda net: net.getLayer("features").blobs,
        lambda net: net.getLayer(np.int32(7)).blobs,
        lambda net: net.getParam("features", 1),
        lambda net: net.getMemoryConsumption(1, (2, 3, 20, 20)),
        lambda net: net.getLayersShapes((2, 3, 20, 20))[2][:3],
        lambda net: net.forward(),
        lambda net: net.forward("features"),
        lambda net: net.forward(outputName="relu"),
        lambda net: net.forward("drop"),
        lambda net: net.forward(["loss", "pool"]),
        lambda net: net.forward(None, "halves"),
        lambda net: net.forwardAndRetrieve(["halves", "fc"]),
    ],
)
def test_answers_as_opencv(classifier, ask):
    ours, theirs = both(classifier)
    ours.setInput(noise(2, 3, 20, 20))
    theirs.setInput(noise(2, 3, 20, 20))
    assert_same(ask(ours), ask(theirs))


def test_forward_also_takes_caffes_names(classifier):
    net = dnn.readNetFromCaffe(*classifier)
    net.setInput(noise(1, 3, 20, 20))
    assert_same(net.forward(["conv", "prob"]), net.forward(["features", "loss"]))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("mean", [(104, 117, 123), 127.5, [1, 2]])
def test_inputs_are_shifted_and_scaled(classifier, dtype, mean):
    blob = (np.abs(noise(1, 20, 20, 3)) * 50).astype(dtype).transpose(0, 3, 1, 2)
    nets = both(classifier)
    for net in nets:
        net.setInput(blob, "data", scalefactor=0.02, mean=mean)
    assert_same(*(net.forward("features") for net in nets))


def test_inputs_and_outputs_are_copies(classifier):
    net = dnn.readNetFromCaffe(*classifier)
    blob = noise(1, 3, 20, 20)
    first = run(net, blob, "fc")
    kept = first.copy()
    blob[...] = 0
    net.forward("fc")[...] = 0
    assert_array_equal(net.forward("fc"), kept)
    run(net, blob, "fc")
    assert_array_equal(first, kept)


def test_any_size_runs(tmp_path):
    ours, theirs = both(samples.save(tmp_path, samples.pose()))
    for shape in [(1, 3, 21, 30), (2, 3, 8, 9), (1, 3, 21, 30)]:
        assert_same(run(ours, noise(*shape)), run(theirs, noise(*shape)))


@pytest.mark.parametrize(("images", "threshold"), [(1, 0.3), (2, 0.3), (1, 1.5)])
def test_detections_fill_the_first_rows(tmp_path, images, threshold):
    ours, theirs = both(samples.save(tmp_path, samples.detector(threshold=threshold)))
    blob = noise(images, 3, 64, 80) / 10
    rows, expected = run(ours, blob), run(theirs, blob)
    assert rows.shape == (1, 1, 25 * images, 7)
    found = np.count_nonzero(expected[0, 0, :, 2])
    assert (found > 0) == (threshold < 1)
    assert_allclose(rows[0, 0, :found], expected[0, 0, :found], atol=1e-4)
    assert not rows[0, 0, found:].any()


def test_assigned_blobs_replace_missing_weights(tmp_path):
    nets = both(samples.save(tmp_path, samples.colours(), without=("ab", "rebalanced")))
    with pytest.raises(cv2.error, match='caffemodel has no weights for "rebalanced", "ab"'):
        run(nets[0], noise(1, 1, 12, 12))
    for net in nets:
        net.getLayer(net.getLayerId("ab")).blobs = [noise(2, 13, 1, 1)]
        net.getLayer(net.getLayerId("rebalanced")).blobs = [np.full([1, 13], 2.606, np.float32)]
    assert_same(*(run(net, noise(1, 1, 12, 12)) for net in nets))


def test_set_param_holds_after_a_pass(classifier):
    net = dnn.readNetFromCaffe(*classifier)
    before = run(net, noise(1, 3, 20, 20), "fc")
    net.setParam("fc", 1, net.getParam("fc", 1) + 2)
    assert_allclose(net.forward("fc"), before + 2, atol=1e-5)
    net.setParam("fc", 1, np.ones(5))
    with pytest.raises(cv2.error, match=r'"fc" was assigned blobs of .*\(5,\)\], but needs'):
        net.forward()


class CentreCrop:
    def __init__(self, options, blobs):
        self.window = None

    def getMemoryShapes(self, inputs):  # noqa: N802
        large, small = inputs
        starts = [(large[axis] - small[axis]) // 2 for axis in (2, 3)]
        self.window = (..., *(slice(s, s + n) for s, n in zip(starts, small[2:], strict=True)))
        return [[*large[:2], *small[2:]]]

    def forward(self, inputs):
        return [inputs[0][self.window]]


def test_a_custom_layer_replaces_a_built_in_one(tmp_path):
    files = samples.save(tmp_path, samples.edges())
    corner = run(dnn.readNetFromCaffe(*files), noise(1, 3, 16, 16))
    ours, theirs = both(files)  # Scripts register before reading, or after.
    dnn.registerLayer("Crop", CentreCrop)
    cv2.dnn_registerLayer("Crop", CentreCrop)
    try:
        for shape in [(1, 3, 11, 24), (1, 3, 16, 16)]:
            assert_same(run(ours, noise(*shape)), run(theirs, noise(*shape)))
    finally:
        dnn.unregisterLayer("Crop")
        cv2.dnn_unregisterLayer("Crop")
    assert not np.allclose(ours.forward(), corner)
    assert_array_equal(run(dnn.readNetFromCaffe(*files), noise(1, 3, 16, 16)), corner)


def test_a_custom_layer_gets_its_options_and_blobs():
    seen = []

    class Gain:
        def __init__(self, options, blobs):
            seen.append(options)
            self.gain = blobs[0]

        def getMemoryShapes(self, inputs):  # noqa: N802
            return [inputs[0]]

        def forward(self, inputs):
            return [(inputs[0] * self.gain)[:2]]

    net = dnn.readNetFromCaffe(b"""
        input: "x"
        layer { name: "y" type: "Gain" bottom: "x" top: "y"
          gain_param { size: [1, 2] mode: FAST inner { text: "a }" on: true } }  # A comment {
          pooling_param { pool: AVE stride: 2 } }""")
    net.getLayer("y").blobs = [np.full((1, 3), 2)]
    with pytest.raises(cv2.error, match=r"bufferProto:3.*Gain"):
        run(net, noise(2, 3))
    dnn.registerLayer("Gain", Gain)
    try:
        assert_array_equal(run(net, noise(2, 3)), 2 * noise(2, 3))
        with pytest.raises(
            cv2.error, match=r"promised \[\(4, 3\)\], but forward gave \[\(2, 3\)\]"
        ):
            run(net, noise(4, 3))
    finally:
        dnn.unregisterLayer("Gain")
    own = {"size": (1, 2), "mode": "FAST", "text": "a }", "on": 1}
    assert seen == [own | {"pool": "AVE", "stride": 2}]


def test_layers_for_training_run_unless_they_cannot():
    net = dnn.readNetFromCaffe(b"""
        layer { name: "x" type: "Data" top: "x" top: "label" include { phase: TRAIN } }
        layer { name: "x" type: "Input" top: "x" include { phase: TEST } }
        layer { name: "relu" type: "ReLU" bottom: "x" top: "x" include { phase: TRAIN } }
        layer { name: "y" type: "Power" bottom: "x" top: "y" include { phase: TRAIN } }
        layer { name: "y" type: "Power" bottom: "x" top: "y" include { phase: TEST }
                power_param { scale: 2 } }
        layer { name: "loss" type: "HingeLoss" bottom: "y" bottom: "label" top: "loss"
                exclude { phase: TEST } }""")
    assert net.getLayerNames() == ("relu", "y")
    assert_array_equal(run(net, noise(2, 3)), 2 * np.maximum(noise(2, 3), 0))


def contents(path):
    return Path(path).read_bytes()


@pytest.mark.parametrize(
    "read",
    [
        lambda text, weights: dnn.readNetFromCaffe(prototxt=Path(text), caffeModel=Path(weights)),
        lambda text, weights: dnn.readNetFromCaffe(text.encode(), weights.encode()),
        lambda text, weights: dnn.readNetFromCaffe(contents(text), bytearray(contents(weights))),
        lambda text, weights: dnn.readNetFromCaffe(
            bufferProto=b"\xef\xbb\xbf" + contents(text).replace(b"\n", b"\r\n"),
            bufferModel=np.fromfile(weights, np.uint8),
        ),
        dnn.readNet,
        lambda text, weights: dnn.readNet(model=weights, config=text),
        lambda text, weights: dnn.readNet("caffe", contents(weights), contents(text)),
    ],
)
def test_ways_to_read(classifier, read):
    blob = noise(1, 3, 20, 20)
    assert_same(run(read(*classifier), blob), run(cv2.dnn.readNetFromCaffe(*classifier), blob))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda net, files: dnn.readNetFromCaffe("absent.prototxt"), "absent.prototxt"),
        (lambda net, files: dnn.readNetFromCaffe(files[0], "absent.caffemodel"), "absent.caffem"),
        (lambda net, files: dnn.readNetFromCaffe(*files[::-1]), "weights.caffemodel"),
        (lambda net, files: dnn.readNetFromCaffe(b"layer {\n nam: 1 }"), "bufferProto:2"),
        (lambda net, files: dnn.readNetFromCaffe(files[0], contents(files[1])[:-9]), "bufferModel"),
        (lambda net, files: dnn.readNet(files[1]), "needs its definition"),
        (lambda net, files: run(dnn.readNet(files[0]), noise(1, 3, 20, 20)), "no weights were"),
        (lambda net, files: net.forward(), "Call setInput"),
        (lambda net, files: net.forward("pol"), 'Did you mean "pool"'),
        (lambda net, files: net.getLayer(net.getLayerId("pol")), "id -1"),
        (lambda net, files: net.getParam("fc", 2), "has 2 blobs"),
        (lambda net, files: net.setInput(None), "needs an array"),
        (lambda net, files: net.setInput(noise(1, 3), "image"), 'no input "image"'),
        (lambda net, files: run(net, noise(1, 3, 30, 30)), r'deploy.prototxt:\d+: layer "fc"'),
    ],
)
def test_mistakes_are_errors_of_both_libraries(classifier, mistake, message):
    net = dnn.readNetFromCaffe(*classifier)
    with pytest.raises(cv2.error, match=message) as caught:
        mistake(net, classifier)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), doppio.Error)
    assert run(net, noise(1, 3, 20, 20)).sum() == pytest.approx(1)


def test_profile_and_flops(classifier):
    net = dnn.readNetFromCaffe(*classifier)
    net.setPreferableBackend(dnn.DNN_BACKEND_OPENCV)
    net.setPreferableTarget(dnn.DNN_TARGET_OPENCL)
    net.setInputsNames(["image"])
    net.setInput(noise(1, 3, 20, 20), "image")
    start = cv2.getTickCount()
    net.forward("pool")
    total, times = net.getPerfProfile()
    assert 0 < total == times.sum() < cv2.getTickCount() - start
    assert times.shape == (9,)
    assert times[0] > 0
    assert not times[3:].any()
    theirs = cv2.dnn.readNetFromCaffe(*classifier).getFLOPS(1, (1, 3, 20, 20))
    assert net.getFLOPS(1, (1, 3, 20, 20)) == pytest.approx(theirs, rel=0.02)
    assert net.getFLOPS([(2, 3, 20, 20)]) == 2 * net.getFLOPS(netInputShape=(1, 3, 20, 20))


@pytest.mark.parametrize(
    ("name", "sample", "use"),
    [
        ("Model", samples.classifier, lambda model, image: model.predict(image)),
        ("ClassificationModel", samples.pose, lambda model, image: model.classify(image)[1]),
        ("SegmentationModel", samples.pose, lambda model, image: model.segment(image)),
        ("KeypointsModel", samples.pose, lambda model, image: model.estimate(image, 0.5)),
        ("DetectionModel", samples.detector, lambda model, image: model.detect(image, 0.3)),
        ("DetectionModel", samples.detector, lambda model, image: model.detect(image, 1.5)),
    ],
)
def test_models_decode_as_opencv(tmp_path, name, sample, use):
    files = samples.save(tmp_path, sample())
    image = np.random.default_rng(0).integers(0, 256, (50, 70, 3), np.uint8)
    models = getattr(dnn, name)(*files), getattr(cv2, f"dnn_{name}")(*files)
    for model in models:
        model.setInputParams(scale=0.01, size=(20, 20), mean=(100, 110, 120), swapRB=True)
    assert_same(*(use(model, image) for model in models))


def test_install_restores_what_opencv_5_lacks(python, classifier):
    script = """
import sys, cv2, numpy as np
blob = np.ones((1, 3, 20, 20), np.float32)
old = cv2.dnn.readNetFromCaffe(*sys.argv[1:])
old.setInput(blob)
del cv2.dnn.readNetFromCaffe, cv2.dnn.DNN_BACKEND_HALIDE

import doppio.dnn; doppio.dnn.install(); doppio.dnn.install()
for read in cv2.dnn.readNetFromCaffe, cv2.dnn.readNet:
    net = read(*sys.argv[1:])
    net.setPreferableBackend(cv2.dnn.DNN_BACKEND_HALIDE)
    net.setInput(blob)
    assert isinstance(net, doppio.dnn.Net) and np.allclose(net.forward(), old.forward(), atol=1e-5)
for given, kind in (net, doppio.dnn.Model), (old, cv2.dnn_Model):
    assert isinstance(cv2.dnn_ClassificationModel(given), kind)

class Zeros:
    def __init__(self, options, blobs): pass
    def getMemoryShapes(self, inputs): return inputs
    def forward(self, inputs): return [0 * inputs[0]]

cv2.dnn_registerLayer("Softmax", Zeros)
net = cv2.dnn.readNet(*sys.argv[1:])
net.setInput(blob)
assert not net.forward().any()
try:
    cv2.dnn.readNet("absent.onnx")
except cv2.error as error:
    print(error)
"""
    done = python("-c", script, *classifier)
    assert done.stdout.startswith("OpenCV("), done.stderr


def test_the_first_pass_takes_features_at_a_size_that_later_layers_do_not_fit(classifier):
    blob = noise(1, 3, 31, 27)
    assert_same(*(run(net, blob, "pool") for net in both(classifier)))


def test_layer_0_knows_the_inputs(classifier):
    for name in ("data", "im_info"):
        assert_same(*(net.getLayer(0).outputNameToIndex(name) for net in both(classifier)))


def test_an_image_that_is_no_blob_is_named_as_the_cause(classifier):
    with pytest.raises(cv2.error, match=r"given \(20, 20, 3\).*blobFromImage"):
        run(dnn.readNetFromCaffe(*classifier), noise(20, 20, 3))


def test_classify_does_not_guess_among_several_outputs(classifier):
    with pytest.raises(cv2.error, match="setOutputNames"):
        dnn.ClassificationModel(*classifier).classify(np.zeros((20, 20, 3), np.uint8))
