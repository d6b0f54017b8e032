"""Loading, calling, changing and saving a `doppio.Model`."""

import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import caffe
import doppio
from caffe import layers
from nets import GAUSSIAN, classifier_spec, noise, text_spec


@pytest.fixture
def model():
    caffe.set_random_seed(1)
    return doppio.Model(classifier_spec())


class OnlyDlpack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_a_call_gives_what_the_net_gives_at_any_batch_size(net, tmp_path):
    (tmp_path / "net.prototxt").write_text(str(classifier_spec().to_proto()))
    net.save(tmp_path / "weights.caffemodel")
    model = doppio.load(tmp_path / "net.prototxt", tmp_path / "weights.caffemodel")
    x = noise(7, 3, 8, 8)
    want = net.forward_all(data=x)["prob"]
    results = [model(x), model(data=x[:1]), model({"data": x[1:4].astype(np.float64)})]
    for result, rows in zip(results, [slice(7), slice(1), slice(1, 4)], strict=True):
        assert_allclose(result, want[rows], atol=1e-5)
    assert_allclose(model.predict(x, batch_size=3), want, atol=1e-5)
    assert_allclose(model(x[::-1].tolist()), want[::-1], atol=1e-5)
    assert_allclose(model(OnlyDlpack(x)), want, atol=1e-5)
    assert (model.inputs, model.outputs, model.class_names) == (["data"], ["prob"], [])


def test_results_and_inputs_belong_to_the_caller():
    model = doppio.Model(layers.Flatten(layers.Input(shape={"dim": [1, 2, 2]})).to_proto())
    x = noise(3, 2, 2)
    result = model(x)
    x[...] = 0
    model(x)[...] = 1
    assert_array_equal(result, noise(3, 4))
    assert not x.any()


def test_several_inputs_and_outputs():
    model = doppio.Model(text_spec())
    ids = np.array([[1, 2, 3], [4, 5, 0]], np.int32)
    result = model(ids, attention_mask=np.ones((2, 3), bool))
    assert {name: array.shape for name, array in result.items()} == {
        "last_hidden_state": (2, 3, 8),
        "lengths": (2,),
    }
    assert_array_equal(model(input_ids=ids)["lengths"], [3, 3])
    assert "input_ids int64(1, 4)" in repr(model)
    with pytest.raises(ValueError, match='"input_ids" takes int64'):
        model(ids + 0.5)
    with pytest.raises(TypeError, match='"input_ids" twice'):
        model(ids, input_ids=ids)


def test_a_model_for_one_batch_size_takes_any():
    data = layers.Input(shape={"dim": [2, 3]}, required_shape={"dim": [2, 0]})
    model = doppio.Model(layers.Reshape(data, shape={"dim": [2, 3, 1]}).to_proto())
    assert_array_equal(model(noise(5, 3)), noise(5, 3, 1))


@pytest.mark.parametrize("required", [{}, {"required_shape": {"dim": [2, 0]}}])
def test_an_output_that_is_not_by_item_is_never_cut_or_joined(required):
    data = layers.Input(shape={"dim": [2, 3]}, **required)
    model = doppio.Model(layers.Reshape(data, shape={"dim": [-1, 1]}).to_proto())
    assert_array_equal(model(noise(2, 3)), noise(6, 1))
    assert_array_equal(model.predict(noise(2, 3)), noise(6, 1))
    with pytest.raises(ValueError, match="first axis is not the batch"):
        model.predict(noise(5, 3), batch_size=2)


def test_wrong_inputs_get_a_message(model):
    with pytest.raises(ValueError, match=r"pass x\[None\]"):
        model(noise(3, 8, 8))
    with pytest.raises(TypeError, match='Did you mean "data"'):
        model(dta=noise(1, 3, 8, 8))
    with pytest.raises(TypeError, match='"data" is missing'):
        model()
    with pytest.raises(doppio.Error, match='layer "conv"'):
        model(noise(1, 8, 8, 3))
    assert model(noise(1, 3, 8, 8)).shape == (1, 5)


def test_a_new_head_replaces_the_classifier_of_a_copy(model):
    x = noise(8, 3, 8, 8)
    before = model(x)
    pets = model.with_head(["cat", "dog"])
    assert (pets.outputs, pets.class_names) == (["logits"], ["cat", "dog"])
    assert [layer.name for layer in pets.definition.layer][-2:] == ["relu", "head.output"]
    assert_array_equal(pets._net.params["conv"][0].value, model._net.params["conv"][0].value)
    pets.fit(x, ["cat", "dog"] * 4, epochs=1, log_dir=None)
    assert_array_equal(model(x), before)
    assert pets.with_head(3)(x).shape == (8, 3)
    assert model.with_head(3, on="conv")(x).shape == (8, 3)
    assert model.with_head(3, on="conv", pool=False)(x).shape == (8, 3, 6, 6)
    with pytest.raises(ValueError, match='Did you mean "conv"'):
        model.with_head(3, on="conv1")


def test_a_new_head_replaces_a_convolutional_classifier():
    n = caffe.NetSpec()
    n.data = layers.Input(shape={"dim": [1, 3, 8, 8]})
    n.conv = layers.Convolution(n.data, num_output=4, kernel_size=3, weight_filler=GAUSSIAN)
    n.relu = layers.ReLU(n.conv)
    n.scores = layers.Convolution(n.relu, num_output=5, kernel_size=1, weight_filler=GAUSSIAN)
    n.pool = layers.Pooling(n.scores, pool=caffe.params.Pooling.AVE, global_pooling=True)
    n.prob = layers.Softmax(n.pool)
    model = doppio.Model(n).with_head(2)
    assert list(model._net.params) == ["conv", "head.output"]
    assert model(noise(3, 3, 8, 8)).shape == (3, 2)


def test_a_head_on_text_ignores_the_padding():
    model = doppio.Model(text_spec()).with_head(3)
    padded = model(input_ids=[[1, 2, 7, 7]], attention_mask=[[1, 1, 0, 0]])
    assert_allclose(padded, model([[1, 2]]), atol=1e-6)
    assert doppio.Model(text_spec()).with_head(3, pool=False)([[1, 2]]).shape == (1, 2, 3)


@pytest.mark.parametrize("name", ["m.onnx", "new/m.prototxt", "M.ONNX"])
@pytest.mark.parametrize("in_int8", [False, True])
def test_load_and_the_command_open_what_was_saved(model, python, tmp_path, name, in_int8):
    x = noise(9, 3, 8, 8)
    model = model.with_head(["a", "b", "c"])
    model = model.quantize(x) if in_int8 else model
    want = model(x)
    path = tmp_path / name
    model.save(path)
    loaded = doppio.load(path)
    assert_allclose(loaded(x), want, atol=1e-5)
    assert (loaded.class_names, "int8" in repr(loaded)) == (["a", "b", "c"], in_int8)

    np.save(tmp_path / "x.npy", x)
    weights = [f"--weights={each}" for each in path.parent.glob("*.caffemodel")]
    done = python("-m", "caffe", "predict", f"--model={path}", *weights, "--output=y.npy", "x.npy")
    assert done.returncode == 0, done.stderr
    assert_allclose(np.load(tmp_path / "y.npy"), want, atol=1e-5)


@pytest.mark.parametrize("name", ["w.caffemodel", "w.safetensors", "w.npz", "w.h5"])
def test_saved_weights_open_by_themselves_and_with_other_layers(model, tmp_path, name):
    x = noise(4, 3, 8, 8)
    model.save(tmp_path / "untrained.prototxt")
    model.fit(x, [0, 1, 2, 3], epochs=1, log_dir=None)
    model.save(tmp_path / name)
    assert_array_equal(doppio.load(tmp_path / name)(x), model(x))
    assert_array_equal(doppio.load(tmp_path / "untrained.prototxt", tmp_path / name)(x), model(x))


def test_a_prototxt_without_weights_gets_a_warning(tmp_path):
    (tmp_path / "net.prototxt").write_text(str(classifier_spec().to_proto()))
    with pytest.warns(UserWarning, match='no trained weights for layer "conv" and 2 more'):
        doppio.load(tmp_path / "net.prototxt")


def test_saving_keeps_files_that_were_not_named(model, tmp_path):
    (tmp_path / "m.caffemodel").write_text("older")
    model.save(tmp_path / "m.prototxt")
    model.with_head(2).save(tmp_path / "m.prototxt")
    assert [path.read_text() for path in tmp_path.glob("*~")] == ["older"]
    (tmp_path / "m.prototxt").write_text("edited")
    with pytest.warns(UserWarning, match="another model"):
        model.save(tmp_path / "m.caffemodel")
    assert (tmp_path / "m.prototxt").read_text() == "edited"
    with pytest.raises(ValueError, match=r"m\.pt: the extension"):
        model.save(tmp_path / "m.pt")


@pytest.mark.parametrize("name", ["m.caffemodel", "m.safetensors"])
def test_weights_saved_beside_another_models_prototxt_get_a_warning(model, tmp_path, name):
    pets = model.with_head(["cat", "dog"])
    with warnings.catch_warnings(action="error"):
        pets.save(tmp_path / name)
        pets.save(tmp_path / name)
    # A .caffemodel holds the names of its classes, and they overrule the prototxt's.
    for other in [model] if name == "m.caffemodel" else [model, model.with_head(["dog", "cat"])]:
        with pytest.warns(UserWarning, match=r"m\.prototxt was there before"):
            other.save(tmp_path / name)


def test_quantize_gives_the_commands_model(model, python, tmp_path):
    x = noise(32, 3, 8, 8)
    exact = model(x)
    rounded = model.quantize(x, skip="conv")
    assert 0 < np.abs(rounded(x) - exact).max() < 0.1
    assert_array_equal(model(x), exact)
    model.save(tmp_path / "m.prototxt")
    np.save(tmp_path / "x.npy", x)
    flags = ["--model=m.prototxt", "--weights=m.caffemodel", "--output=q.caffemodel", "--skip=conv"]
    assert python("-m", "caffe", "quantize", *flags, "x.npy").returncode == 0
    commands = doppio.load(tmp_path / "m.prototxt", tmp_path / "q.caffemodel")
    assert_allclose(rounded(x), commands(x), atol=1e-6)

    labels = exact.argmax(1)
    likelihood = rounded(x)[np.arange(32), labels]
    assert rounded.evaluate(x, labels)["loss"] == pytest.approx(-np.log(likelihood).mean(), 1e-5)
    with pytest.raises(ValueError, match="int8"):
        rounded.fit(x, labels)


def test_quantize_takes_samples_with_or_without_targets():
    model = doppio.Model(text_spec()).with_head(3)
    ids = np.arange(10).reshape(2, 5)
    mask = ids % 5 < 1
    want = model.quantize({"input_ids": ids, "attention_mask": mask})(ids, mask)
    for samples in [(ids, mask), [[ids, mask]], [(ids, mask, np.array([0, 1]))]]:
        assert_array_equal(model.quantize(samples)(ids, mask), want)
    assert not np.array_equal(model.quantize(ids)(ids, mask), want)


HUB = """
class RepositoryNotFoundError(Exception):
    pass

def snapshot_download(name, allow_patterns):
    raise RepositoryNotFoundError("404 Client Error.\\nAnd many more lines.")
"""


def test_a_name_is_downloaded(monkeypatch, tmp_path):
    asked = []

    def snapshot_download(name, allow_patterns):
        asked.append((name, allow_patterns))
        return str(tmp_path)

    hub = SimpleNamespace(snapshot_download=snapshot_download)
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    (tmp_path / "config.json").write_text('{"model_type": "unheard_of"}')
    with pytest.raises(doppio.Error, match="unheard_of"):
        doppio.load("owner/model")
    assert asked == [("owner/model", ["*.json", "model*.safetensors"])]


def test_a_failed_download_is_one_message(python, tmp_path):
    (tmp_path / "huggingface_hub.py").write_text(HUB)
    for name in ("a", "b"):
        (tmp_path / "data" / name).mkdir(parents=True)
        for number in range(3):
            image = bytes([number, ord(name)] * 32)
            (tmp_path / "data" / name / f"{number}.pgm").write_bytes(b"P5 8 8 255\n" + image)
    done = python("-m", "caffe", "finetune", "data", "--output=out", "--from=owner/absent")
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    message = done.stderr.splitlines()[-1]
    assert message.startswith("error: owner/absent")
    assert "There is no model of that name" in message
