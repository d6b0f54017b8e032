"""`fit` and `evaluate`."""

import json
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import caffe
import doppio
from caffe import layers
from nets import GAUSSIAN, ROOT, noise, text_spec

X = noise(50, 4)
LABELS = X[:, :3].argmax(1)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def linear(ending=None, **options):
    n = caffe.NetSpec()
    n.x = layers.Input(shape={"dim": [1, 4]})
    n.fc = layers.InnerProduct(n.x, num_output=3, weight_filler=GAUSSIAN)
    if ending:
        n.out = getattr(layers, ending)(n.fc, **options)
    caffe.set_random_seed(1)
    return doppio.Model(n)


def weights(model, layer):
    return model._net.params[layer][0].value


def events(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


# Each gives the mean loss, and its gradient.


def soft_cross_entropy(scores, y):
    chances = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    return -(y * np.log(chances)).sum(1).mean(), (chances - y) / len(y)


def cross_entropy(scores, y):
    return soft_cross_entropy(scores, np.eye(3)[y])


def binary_cross_entropy(scores, y):
    chances = 1 / (1 + np.exp(-scores))
    return -np.log(np.where(y, chances, 1 - chances)).mean(), (chances - y) / y.size


def mse(output, y):
    return ((output - y) ** 2).mean(), 2 * (output - y) / y.size


def mae(output, y):
    return np.abs(output - y).mean(), np.sign(output - y) / y.size


@pytest.mark.parametrize(
    ("name", "function", "y", "ending"),
    [
        ("cross_entropy", cross_entropy, LABELS, {}),
        (None, cross_entropy, LABELS, {"ending": "Softmax"}),
        (None, cross_entropy, LABELS, {"ending": "Softmax", "in_place": True}),
        ("cross_entropy", soft_cross_entropy, np.eye(3)[LABELS] * 0.7 + 0.1, {}),
        (None, binary_cross_entropy, X[:, :3] > 0, {}),
        ("binary_cross_entropy", binary_cross_entropy, X[:, :3] > 0, {"ending": "Sigmoid"}),
        (None, mse, X[:, 1:], {}),
        ("mae", mae, X[:, 1:], {}),
    ],
)
def test_a_step_follows_the_gradient_of_the_loss(name, function, y, ending):
    start = linear()
    value, gradient = function(start(X), y)
    for model, loss in [(linear(**ending), name), (linear(), function)]:
        assert model.evaluate(X, y, loss=loss, batch_size=16)["loss"] == pytest.approx(value, 1e-5)
        history = model.fit(X, y, loss=loss, optimizer="sgd", lr=0.5, epochs=1, batch_size=50)
        assert history == {"loss": [pytest.approx(value, 1e-5)]}
        assert_allclose(weights(model, "fc"), weights(start, "fc") - gradient.T @ X / 2, atol=1e-5)


@pytest.mark.parametrize(
    ("y", "name"),
    [
        (np.eye(3)[LABELS], "cross_entropy"),
        ((X[:, :3] > 0).astype(int), "binary_cross_entropy"),
        (X[:, :3].round(), "mse"),
    ],
)
def test_the_targets_choose_the_loss_of_logits(y, name):
    model = doppio.mlp(X, classes=3)
    assert model.evaluate(X, y) == model.evaluate(X, y, loss=name)


def test_all_the_targets_choose_the_loss_and_not_the_first_batch():
    several_classes, counts = np.eye(3)[LABELS], np.eye(3)[LABELS]
    several_classes[-1], counts[-1] = 1, 7
    for y, name in [(several_classes, "binary_cross_entropy"), (counts, "mse")]:
        model = doppio.mlp(X, classes=3)
        assert model.evaluate(X, y) == model.evaluate(X, y, loss=name)
        batches = [(X[:32], y[:32]), (X[32:], y[32:])]
        with pytest.raises(ValueError, match="add up to 1"):
            model.evaluate(batches)


def test_probabilities_of_named_classes_choose_cross_entropy():
    model, y = doppio.mlp(X, classes=["a", "b", "c"]), np.eye(3)[LABELS] * 0.7 + 0.1
    assert model.evaluate(X, y) == model.evaluate(X, y, loss="cross_entropy")


def test_names_that_are_numbers_must_be_strings():
    model = doppio.mlp(X, classes=np.unique(LABELS + 1))
    assert model.evaluate(X, (LABELS + 1).astype(str)) == model.evaluate(X, LABELS)
    with pytest.raises(ValueError, match="pass them as strings"):
        model.evaluate(X, LABELS + 1)


@pytest.mark.parametrize("shuffle", [False, True])
def test_one_item_that_is_left_over_joins_the_last_batch(shuffle):
    sizes = []

    def loss(scores, y):
        sizes.append(len(y))
        return cross_entropy(scores, y)

    linear().fit(X[:33], LABELS[:33], loss=loss, epochs=1, batch_size=16, shuffle=shuffle)
    assert sizes == [16, 17]


def test_validation_takes_a_list_of_items():
    model = linear()
    history = model.fit(list(X), LABELS, validation=(list(X), LABELS), epochs=1)
    assert history["val_loss"] == [model.evaluate(X, LABELS)["loss"]]


def test_a_classifier_learns_and_the_report_reads_its_metrics(python, tmp_path, capfd):
    names = np.array(["a", "b", "c"])
    model = doppio.mlp(X, classes=names, hidden=[16])
    history = model.fit(X, names[LABELS], validation=(X, LABELS), epochs=30, batch_size=8, lr=0.02)
    assert {name: len(values) for name, values in history.items()} == dict.fromkeys(
        ["loss", "val_loss", "val_accuracy"], 30
    )
    accuracy = (model(X).argmax(1) == LABELS).mean()
    assert history["val_accuracy"][-1] == model.evaluate(X, LABELS)["accuracy"] == accuracy > 0.95
    shown = capfd.readouterr()
    assert (shown.out, shown.err.count("val_accuracy")) == ("", 30)

    lines = events(tmp_path / "runs/1/fit.metrics.jsonl")
    tests = [line["outputs"]["loss"] for line in lines if line["event"] == "test"]
    rates = [line["rate"] for line in lines if line["event"] == "train"]
    assert (tests, lines[-1]["status"]) == (history["val_loss"], "finished")
    assert (len(rates), np.argmax(rates)) == (210, 20)
    assert rates[-1] < 1e-5

    assert model.fit(X, np.eye(3)[LABELS], loss=mse, epochs=1, verbose=False).run.name == "2"
    assert capfd.readouterr().err == ""
    done = python("-m", "caffe", "report", "runs")
    assert done.stdout == "Wrote report.html, of 2 runs\n", done.stderr


def test_regression_is_in_the_units_of_the_table(tmp_path):
    x = np.column_stack([X * [1, 1000, 0.001, 1] + 5, np.ones(50)])
    y = 1e6 + 1e5 * (X[:, 1] - X[:, 2])
    model = doppio.mlp(x, y)
    model.fit(x, y, epochs=60, lr=0.01, log_dir=None, seed=0)
    assert model.evaluate(x, y)["mae"] == pytest.approx(np.abs(model(x)[:, 0] - y).mean(), 1e-2)
    assert model.evaluate(x, y)["mae"] < 0.05 * y.std()
    assert list(tmp_path.iterdir()) == []


def test_every_form_of_data_trains_alike():
    pairs = [(X[start : start + 16], LABELS[start : start + 16]) for start in range(0, 50, 16)]
    forms = [
        (X, LABELS),
        ({"x": X}, LABELS.tolist()),
        ({"x": X, "labels": LABELS},),
        ((X, LABELS),),
        (pairs,),
        (tuple(pairs),),
        ([[{"x": x}, y] for x, y in pairs],),
        ([{"x": x, "labels": y, "index": None} for x, y in pairs],),
        (lambda: pairs,),
    ]
    models = [linear() for _ in forms]
    for model, form in zip(models, forms, strict=True):
        model.fit(*form, validation=pairs[:2], epochs=3, batch_size=16, shuffle=False, warmup=0.2)
        assert model.history == models[0].history


def test_a_generator_serves_once():
    def batches():
        yield X[:10], LABELS[:10]
        yield X[10:], LABELS[10:]

    with pytest.raises(ValueError, match="a generator runs only once"):
        linear().fit(batches(), epochs=2)
    assert len(linear().fit(batches(), epochs=1)["loss"]) == 1
    assert len(linear().fit(batches, validation=batches(), epochs=3)["val_loss"]) == 3


def test_batches_vary_in_size_and_length():
    random = np.random.default_rng(0)
    batches = []
    for size, length in [(8, 3), (5, 7), (9, 2), (1, 5)] * 3:
        y = random.integers(2, size=size)
        ids = random.integers(5, size=(size, length)) + 5 * y[:, None]
        batches.append((ids, np.ones_like(ids), y))
    model = doppio.Model(text_spec()).with_head(2)
    model.fit(batches, epochs=10, lr=0.05)
    assert model.evaluate(batches)["accuracy"] == 1


def test_labels_by_token_may_be_ignored():
    model = doppio.Model(text_spec()).with_head(3, pool=False)
    ids, y = np.array([[1, 2, 3], [4, 5, 6]]), np.array([[0, 1, -100], [2, -100, -100]])
    value, _ = cross_entropy(model(ids)[y >= 0], y[y >= 0])
    assert model.evaluate(ids, y, batch_size=1)["loss"] == pytest.approx(value, 1e-5)


def test_a_function_gets_several_outputs_by_name():
    def loss(outputs, y):
        states = outputs["last_hidden_state"]
        return (states**2).mean(), {"last_hidden_state": 2 * states / states.size}

    model = doppio.Model(text_spec())
    losses = model.fit(np.array([[1, 2]]), loss=loss, lr=0.05, epochs=30)["loss"]
    assert losses[-1] < losses[0] / 10
    with pytest.raises(ValueError, match="output="):
        model.fit([[1, 2]], [0], loss="mse")


def noisy_model():
    n = caffe.NetSpec()
    n.x = layers.Input(shape={"dim": [1, 4]})
    n.norm = layers.BatchNorm(n.x, use_global_stats=True, eps=1)
    n.hidden = layers.InnerProduct(n.norm, num_output=8, weight_filler=GAUSSIAN)
    n.drop = layers.Dropout(n.hidden)
    n.fc = layers.InnerProduct(n.drop, num_output=3, weight_filler=GAUSSIAN)
    caffe.set_random_seed(1)
    return doppio.Model(n)


def test_dropout_and_batch_norm_train_only_in_fit():
    model = noisy_model()
    for blob, total in zip(model._net.params["norm"], [0, 999, 999], strict=True):
        blob.data = total  # As after a long run on other data.
    losses = model.fit(X + 100, LABELS, lr=0, epochs=60, batch_size=50, shuffle=False)["loss"]
    assert losses[0] != losses[1]
    assert np.abs(model(X + 100)).max() < 5
    assert_allclose(model(X)[:1], model(X[:1]), rtol=1e-5)


def test_a_seed_repeats_a_run():
    runs = [noisy_model().fit(X, LABELS, epochs=2, seed=seed) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize("freeze", [True, ["norm", "hid*"]])
def test_frozen_layers_keep_their_weights_and_statistics(freeze):
    model, start = noisy_model(), noisy_model()
    model.fit(X, LABELS, freeze=freeze, epochs=1)
    same = [(weights(model, name) == weights(start, name)).all() for name in model._net.params]
    assert same == [True, True, False]


def test_trained_layers_learn_slower_than_a_new_head():
    linear().save("m.prototxt")
    model, start = (doppio.load("m.prototxt").with_head(3, on="fc") for _ in range(2))
    model.fit(X, LABELS, optimizer="adam", epochs=1, batch_size=50)
    for name, rate in [("fc", 1e-4), ("head.output", 1e-3)]:
        assert_allclose(np.abs(weights(model, name) - weights(start, name)), rate, rtol=1e-2)


def test_a_shared_weight_keeps_its_own_rate():
    n = caffe.NetSpec()
    n.x = layers.Input(shape={"dim": [1, 4]})
    options = {"num_output": 4, "weight_filler": GAUSSIAN}
    n.first = layers.InnerProduct(n.x, param={"name": "tied"}, **options)
    n.second = layers.InnerProduct(n.first, param={"name": "tied", "lr_mult": 2}, **options)
    doppio.Model(n).save("m.prototxt")
    model, start = doppio.load("m.prototxt"), doppio.load("m.prototxt")
    model.fit(X, X, optimizer="adam", epochs=1, batch_size=50)
    for name in ("first", "second"):
        assert_allclose(np.abs(weights(model, name) - weights(start, name)), 2e-4, rtol=1e-2)


def test_ctrl_c_keeps_the_weights_and_the_history(tmp_path):
    calls = []

    def loss(scores, y):
        calls.append(y)
        if len(calls) == 5:
            signal.raise_signal(signal.SIGINT)
        return cross_entropy(scores, y)

    model = linear()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, LABELS, loss=loss, lr=0.1)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(model.history["loss"]) == 2
    assert model.evaluate(X, LABELS)["loss"] < linear().evaluate(X, LABELS)["loss"]
    end = events(tmp_path / "runs/1/fit.metrics.jsonl")[-1]
    assert (end["status"], end["iteration"]) == ("stopped", 5)


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (X, LABELS[:9], {}, "same number of items"),
        (X, LABELS + 1, {}, "the label 3"),
        (X, ["cat"] * 50, {}, '"cat", which is none'),
        (X, X[:, 0], {"loss": "mse"}, r"needs a y of \(32, 3\)"),
        (X, np.repeat([[1] * 3, [2] * 3], [49, 1], 0), {"loss": "binary_cross_entropy"}, "value 2"),
        (X * np.nan, LABELS, {}, '"x" has a NaN'),
        (X[:0], LABELS[:0], {}, "no batches"),
        (X, None, {}, "needs one array of targets"),
        (X, LABELS, {"loss": "crossentropy"}, 'Did you mean "cross_entropy"'),
        (X, LABELS, {"optimizer": "lion"}, "The choices are adamw"),
        (X, LABELS, {"freeze": "absent"}, "matches no layer"),
        (X, LABELS, {"validation": (X, LABELS + 1)}, "the label 3"),
        (X, LABELS, {"loss": lambda output, y: 1.0}, r"must return \(loss, gradient\)"),
        (X, LABELS, {"loss": lambda output, y: (1.0, y)}, r"gradient of shape \(32,\)"),
    ],
)
def test_a_mistake_gets_a_message_before_any_step(x, y, options, message):
    model = linear()
    with pytest.raises((TypeError, ValueError, doppio.Error), match=message):
        model.fit(x, y, **options)
    assert_array_equal(model(X), linear()(X))


def test_the_example_on_a_table_leaves_out_an_empty_column(python, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,\n" + "".join(f"{i},{2 * i},\n" for i in range(20)))
    done = python(ROOT / "examples/table/regress.py", "t.csv", "--epochs=1")
    assert "predicts b from a." in done.stdout, done.stderr


def test_the_example_on_a_table(python):
    done = python(ROOT / "examples/table/regress.py", "--epochs=5")
    assert done.returncode == 0, done.stderr
    words = done.stdout.splitlines()[-1].split()
    assert float(words[7].rstrip(".")) < float(words[-1].rstrip(".")) / 4
