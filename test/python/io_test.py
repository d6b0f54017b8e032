"""caffe.io, and the nets that take images."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import caffe
from caffe import io
from caffe.proto import caffe_pb2
from nets import classifier_spec, noise

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 10, 3), np.uint8)
IMAGE = PIXELS / np.float32(255)


def test_blobs_round_trip():
    data, diff = noise(2, 2, 3)
    blob = io.array_to_blobproto(data, diff)
    assert_array_equal(io.blobproto_to_array(blob), data)
    assert_array_equal(io.blobproto_to_array(blob, return_diff=True), diff)
    assert_array_equal(
        io.blobprotovector_str_to_arraylist(io.arraylist_to_blobprotovector_str([data, diff])),
        [data, diff],
    )
    legacy = caffe_pb2.BlobProto(num=1, channels=1, height=2, width=3, data=range(6))
    assert io.blobproto_to_array(legacy).shape == (1, 1, 2, 3)
    with pytest.raises(ValueError, match="6 values"):
        io.blobproto_to_array(caffe_pb2.BlobProto(data=range(6)))


@pytest.mark.parametrize("array", [PIXELS, IMAGE])
def test_records_round_trip(array):
    datum = io.array_to_datum(array, np.int64(3))
    assert (datum.label, bool(datum.data)) == (3, array.dtype == np.uint8)
    assert_array_equal(io.datum_to_array(datum), array)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "L", "LA", "1"])
def test_loading_gives_rgb_or_gray(tmp_path, mode):
    image = Image.fromarray(PIXELS).convert(mode)
    image.save(tmp_path / "a.png")
    want = np.asarray(image.convert("RGB")) / 255
    assert_allclose(io.load_image(tmp_path / "a.png"), want, atol=1e-6)
    assert_allclose(
        io.load_image(tmp_path / "a.png", color=False)[..., 0],
        want @ [0.2125, 0.7154, 0.0721],
        atol=1e-6,
    )


# From scikit-image 0.26 for one channel, and from SciPy 1.17 for two.
@pytest.mark.parametrize(
    ("channels", "size", "order", "want"),
    [
        (1, 7, 1, [1.0, 3.28571, 4.14286, 2.0, 7.0, 6.85714, 3.57143]),
        (1, 2, 1, [3.07412, 5.7333]),
        (1, 7, 0, [1.0, 5.0, 5.0, 2.0, 9.0, 9.0, 4.0]),
        (1, 7, 3, [1.0, 3.88853, 4.14667, 2.0, 7.4021, 8.0542, 3.16922]),
        (2, 7, 1, [1.0, 3.66667, 4.0, 2.0, 6.66667, 7.33333, 4.0]),
        (2, 4, 3, [1.0, 4.02381, 7.27249, 4.0]),
    ],
)
def test_resizing(channels, size, order, want):
    image = np.dstack([[[1, 5, 2, 9, 4]] * 2] * channels)
    assert_allclose(io.resize_image(image, (2, size), order)[0, :, 0], want, atol=1e-4)


def test_the_transformer_and_its_inverse():
    transformer = io.Transformer({"data": (1, 3, 12, 10)})
    transformer.set_transpose("data", (2, 0, 1))
    transformer.set_channel_swap("data", (2, 1, 0))
    transformer.set_raw_scale("data", 255)
    transformer.set_mean("data", np.array([1, 2, 3]))
    transformer.set_input_scale("data", 0.5)
    prepared = transformer.preprocess("data", IMAGE)
    assert_allclose(prepared[0], (PIXELS[..., 2] - 1.0) / 2, atol=1e-4)
    assert_allclose(transformer.deprocess("data", prepared), IMAGE, atol=1e-6)
    transformer.set_mean("data", np.ones((3, 5, 5)))
    assert transformer.preprocess("data", IMAGE[:5]).shape == (3, 12, 10)
    with pytest.raises(ValueError, match="does not fit"):
        transformer.set_mean("data", np.ones(2))


def test_oversampling():
    crops = io.oversample([IMAGE], (8, 7))
    assert_array_equal(crops[1], IMAGE[:8, 3:])
    assert_array_equal(crops[4], IMAGE[2:10, 1:8])
    assert_array_equal(crops[5:], crops[:5, :, ::-1])


@pytest.fixture
def model(net, tmp_path):
    (tmp_path / "net.prototxt").write_text(str(classifier_spec().to_proto()))
    net.save(tmp_path / "net.caffemodel")
    return tmp_path / "net.prototxt", tmp_path / "net.caffemodel"


def test_the_classifier(net, model):
    classifier = caffe.Classifier(*model, image_dims=(12, 10), raw_scale=2)
    each = net.forward_all(data=2 * io.oversample([IMAGE], (8, 8)).transpose(0, 3, 1, 2))["prob"]
    assert_allclose(classifier.predict([IMAGE] * 3), [each.mean(axis=0)] * 3, atol=1e-5)
    assert_allclose(classifier.predict([IMAGE], oversample=False), each[4:5], atol=1e-5)


def test_the_detector(net, model, tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "a.png")
    windows = np.array([[1, 2, 9, 10], [0, 0, 5, 5]])
    detections = caffe.Detector(*model).detect_windows([(tmp_path / "a.png", windows)])
    want = net.forward_all(data=IMAGE[np.newaxis, 1:9, 2:].transpose(0, 3, 1, 2))["prob"]
    assert_allclose(detections[0]["prediction"], want[0], atol=1e-5)
    assert_array_equal(detections[1]["window"], windows[1])

    padded = caffe.Detector(*model, mean=np.array([10, 20, 30]), raw_scale=100, context_pad=2)
    crop = padded.crop(np.ones((12, 10, 3)), windows[1])
    assert_allclose(crop[0, 0], [0.1, 0.2, 0.3], rtol=1e-6)
    assert_allclose(crop[2:, 2:], 1)


def test_load_image_turns_a_photo_upright(tmp_path):
    stored = np.arange(6, dtype=np.uint8).reshape(2, 3)
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(stored).save(tmp_path / "a.png", exif=exif)
    upright = io.load_image(tmp_path / "a.png", color=False)[..., 0]
    assert_allclose(255 * upright, np.rot90(stored, -1), atol=1e-4)
