"""The forks for R-FCN, YOLO, FaceBoxes, TextBoxes, SegNet and RCF, against NumPy and OpenCV."""

import itertools

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import caffe

RANDOM = np.random.default_rng(7)


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


@pytest.fixture
def run(tmp_path):
    """Builds a net of these layers and inputs, and runs it forward."""

    def forward(layers, phase=caffe.TEST, **inputs):
        declared = "".join(
            f"input: '{name}' input_shape {{ dim: {list(x.shape)} }} " for name, x in inputs.items()
        )
        path = tmp_path / "net.prototxt"
        path.write_text(f"force_backward: true {declared} {layers}")
        net = caffe.Net(str(path), phase)
        for name, x in inputs.items():
            net.blobs[name].data[...] = x
        net.forward()
        return net

    return forward


def layer(kind, bottoms, tops, options=""):
    return f"layer {{ type: '{kind}' bottom: {bottoms.split()} top: {tops.split()} {options} }}"


def reorg_pairs(shape, stride):
    """For each element of an item, where Darknet has it in the item's larger and thinner form."""
    channels, height, width = shape
    planes = channels // stride**2
    c, y, x = np.indices(shape)
    down, across = np.divmod(c // planes, stride)
    large = (planes, height * stride, width * stride)
    return np.ravel_multi_index((c % planes, y * stride + down, x * stride + across), large).ravel()


@pytest.mark.parametrize(("shape", "stride"), [((8, 4, 6), 2), ((64, 26, 26), 2), ((9, 6, 3), 3)])
def test_reorg_has_darknets_order(run, shape, stride):
    x = normal(2, *shape)
    net = run(
        layer("Reorg", "x", "y", f"reorg_param {{ stride: {stride} }}")
        + layer("Reorg", "x", "back", f"reorg_param {{ stride: {stride} reverse: true }}"),
        x=x,
    )
    channels, height, width = shape
    y, back = net.blobs["y"].data, net.blobs["back"].data
    assert y.shape == (2, channels * stride**2, height // stride, width // stride)
    assert back.shape == (2, channels // stride**2, height * stride, width * stride)
    pairs = reorg_pairs(shape, stride)
    assert_array_equal(y.reshape(2, -1), x.reshape(2, -1)[:, pairs])
    assert_array_equal(back.reshape(2, -1)[:, pairs], x.reshape(2, -1))


def test_reorg_is_opencvs_for_darknet(run, tmp_path):
    (tmp_path / "net.cfg").write_text("[net]\nwidth=6\nheight=4\nchannels=8\n[reorg]\nstride=2\n")
    darknet = cv2.dnn.readNetFromDarknet(str(tmp_path / "net.cfg"))
    x = normal(1, 8, 4, 6)
    darknet.setInput(x)
    assert_array_equal(run(layer("Reorg", "x", "y"), x=x).blobs["y"].data, darknet.forward())


def overlap(a, b):
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


def yolo_rows(image, maps, anchors, classes_of, threshold):
    """`anchors` are in cells, for each map. `classes_of` gives pairs of a class and its score."""
    found = []
    for whole, sizes in zip(maps, anchors, strict=True):
        _, _, height, width = whole.shape
        boxes = whole[image].astype(float).reshape(len(sizes), -1, height, width)
        for a, y, x in np.ndindex(len(sizes), height, width):
            t = boxes[a, :, y, x]
            centre = (np.array([x, y]) + sigmoid(t[:2])) / (width, height)
            half = np.exp(t[2:4]) * sizes[a] / (width, height) / 2
            for label, score in classes_of(t[5:]):
                if score * sigmoid(t[4]) > threshold:
                    corners = [*(centre - half), *(centre + half)]
                    found.append(np.array([image, label + 1, score * sigmoid(t[4]), *corners]))
    kept = []
    for row in sorted(found, key=lambda row: -row[2]):
        if all(overlap(row[3:], other[3:]) < 0.45 for other in kept):
            kept.append(row)
    assert 3 < len(kept) < len(found)
    return kept


def test_yolo_v2_keeps_each_boxs_best_class(run):
    maps = [normal(2, 16, 3, 4), normal(2, 16, 6, 8)]
    options = "num_classes: 3 num_box: 2 confidence_threshold: 0.3 biases: [1, 2, 3.5, 2.5]"
    net = run(
        layer("YoloDetectionOutput", "a b", "y", f"yolo_detection_output_param {{ {options} }}"),
        a=maps[0],
        b=maps[1],
    )

    def best(logits):
        return [(logits.argmax(), softmax(logits, 0).max())]

    anchors = [[(1, 2), (3.5, 2.5)]] * 2
    want = [row for image in (0, 1) for row in yolo_rows(image, maps, anchors, best, 0.3)]
    assert_allclose(net.blobs["y"].data, [[want]], atol=1e-5)


def test_yolo_v3_takes_each_maps_anchors_by_its_mask(run):
    maps = [normal(2, 16, 3, 4), normal(2, 16, 6, 8)]
    biases = np.array([(20, 30), (40, 25), (60, 90), (100, 70)])
    options = (
        f"num_classes: 3 num_box: 2 confidence_threshold: 0.4 biases: {biases.ravel().tolist()} "
        "mask: [2, 3, 1, 0] anchors_scale: [32, 16]"
    )
    block = f"yolov3_detection_output_param {{ {options} }}"
    net = run(layer("Yolov3DetectionOutput", "a b", "y", block), a=maps[0], b=maps[1])

    def each(logits):
        return enumerate(sigmoid(logits))

    anchors = [biases[[2, 3]] / 32, biases[[1, 0]] / 16]
    want = [row for image in (0, 1) for row in yolo_rows(image, maps, anchors, each, 0.4)]
    assert_allclose(net.blobs["y"].data, [[want]], atol=1e-5)

    net.blobs["a"].data[...] = net.blobs["b"].data[...] = -9
    assert_array_equal(net.forward()["y"], [[[[0] + [-1] * 6, [1] + [-1] * 6]]])


def test_hard_example_mining_learns_from_each_images_worst_regions(run):
    count, kept = 12, 3
    rois = np.abs(normal(count, 5, 1, 1))
    rois[:, 0, 0, 0] = images = np.array([0, 1] * 5 + [0, 2])
    labels = RANDOM.integers(0, 4, (count, 1, 1, 1))
    weights = RANDOM.integers(0, 2, (count, 8, 1, 1))
    scores, offsets, targets = (
        normal(count, 4, 1, 1),
        normal(count, 8, 1, 1),
        normal(count, 8, 1, 1),
    )
    mining = f"box_annotator_ohem_param {{ roi_per_img: {kept} }}"
    fixed = "loss_param { normalization: PRE_FIXED pre_fixed_normalizer: 128 }"
    net = run(
        layer("SoftmaxWithLossOHEM", "scores labels", "a p by_class", "loss_weight: [0, 0, 0]")
        + layer("SmoothL1LossOHEM", "offsets targets weights", "b by_box", "loss_weight: [0, 0]")
        + layer("Eltwise", "by_class by_box", "losses")
        + layer("BoxAnnotatorOHEM", "rois losses labels weights", "hard hard_weights", mining)
        + layer("SmoothL1LossOHEM", "offsets targets hard_weights", "loss", fixed),
        caffe.TRAIN,
        rois=rois,
        labels=labels,
        weights=weights,
        scores=scores,
        offsets=offsets,
        targets=targets,
    )
    by_class = -np.log(np.take_along_axis(softmax(scores, 1), labels, 1))
    errors = weights * (offsets - targets)
    by_box = np.where(abs(errors) < 1, errors**2 / 2, abs(errors) - 0.5).sum(1, keepdims=True)
    losses = (by_class + by_box).ravel()
    rank = np.array([((images == images[i]) & (losses > losses[i])).sum() for i in range(count)])
    is_hard = (rank < kept).reshape(count, 1, 1, 1)
    want = {
        "a": by_class.mean(),
        "p": softmax(scores, 1),
        "by_class": by_class,
        "b": by_box.mean(),
        "by_box": by_box,
        "hard": np.where(is_hard, labels, -1),
        "hard_weights": is_hard * weights,
        "loss": (is_hard * by_box).sum() / 128,
    }
    for name, value in want.items():
        assert net.blobs[name].data.shape == np.shape(value)
        assert_allclose(net.blobs[name].data, value, rtol=1e-5, atol=1e-6, err_msg=name)
    net.backward()
    assert_allclose(net.blobs["offsets"].diff, is_hard * errors.clip(-1, 1) / 128, atol=1e-7)


def test_an_ignored_label_has_no_loss_of_its_own(run):
    scores, labels = normal(3, 4), np.array([2, -1, 0])
    options = "loss_param { ignore_label: -1 normalization: PRE_FIXED pre_fixed_normalizer: 5 }"
    net = run(layer("SoftmaxWithLossOHEM", "x t", "loss p each", options), x=scores, t=labels)
    each = -np.log(softmax(scores, 1)[[0, 1, 2], labels]) * [1, 0, 1]
    assert_allclose(net.blobs["each"].data, each, rtol=1e-5)
    assert_allclose(net.blobs["loss"].data, each.sum() / 5, rtol=1e-5)


@pytest.mark.parametrize("is_used", [True, False])
def test_class_weighting_leaves_the_divisor(run, is_used):
    scores, labels = normal(2, 3, 4, 5), RANDOM.integers(0, 4, (2, 1, 4, 5))
    options = f"weight_by_label_freqs: {is_used} class_weighting: [0.25, 3, 1.5] ignore_label: 3"
    net = run(
        layer("SoftmaxWithLoss", "x t", "loss", f"loss_param {{ {options} }}"), x=scores, t=labels
    )
    weights = np.array([0.25, 3, 1.5, 0] if is_used else [1, 1, 1, 0])[labels] / (labels < 3).sum()
    is_label = labels == np.arange(3).reshape(3, 1, 1)
    p = softmax(scores, 1)
    assert_allclose(net.blobs["loss"].data, -(weights * is_label * np.log(p)).sum(), rtol=1e-5)
    net.backward()
    assert_allclose(net.blobs["x"].diff, weights * (p - is_label), atol=1e-7)


def test_rcf_balances_each_image_by_itself(run):
    scores = 3 * normal(3, 1, 6, 7)
    targets = RANDOM.choice([0, 0, 0, 1, 2], scores.shape)
    targets[2] = 2
    options = "loss_param { balance_classes: true negative_weight: 1.1 }"
    net = run(layer("SigmoidCrossEntropyLoss", "x t", "loss", options), x=scores, t=targets)
    weights = np.zeros(scores.shape)
    for weight, target in zip(weights[:2], targets[:2], strict=True):
        share = (target == 1).sum() / (target < 2).sum()
        weight[target == 1], weight[target == 0] = 1 - share, 1.1 * share
    p = sigmoid(scores.astype(float))
    loss = -(weights * np.log(np.where(targets == 1, p, 1 - p))).sum() / 3
    assert_allclose(net.blobs["loss"].data, loss, rtol=1e-5)
    net.backward()
    assert_allclose(net.blobs["x"].diff, weights * (p - targets) / 3, atol=1e-6)

    with pytest.raises(Exception, match="RCF needs balance_classes"):
        run(layer("SigmoidCrossEntropyLoss", "x t", "loss"), x=scores, t=targets)


def priors(rows, columns, step, boxes):
    """For an image of 64 x 96. `boxes` are the shifts of a centre, and the sides."""
    centres = [((x + 0.5) * step, (y + 0.5) * step) for y, x in np.ndindex(rows, columns)]
    corners = [
        (x + dx - w / 2, y + dy - h / 2, x + dx + w / 2, y + dy + h / 2)
        for (x, y), (dx, dy, w, h) in itertools.product(centres, boxes)
    ]
    return (np.array(corners) / (96, 64, 96, 64)).ravel()


def detector(run, first, second, count, classes=2):
    """With priors for a map of 2 x 3 and one of 1 x 1, and `count` predictions."""
    options = f"detection_output_param {{ num_classes: {classes} }}"
    return run(
        layer("PriorBox", "fine image", "a", f"prior_box_param {{ step: 32 {first} }}")
        + layer("PriorBox", "coarse image", "b", f"prior_box_param {{ step: 64 {second} }}")
        + layer("Concat", "a b", "priors", "concat_param { axis: 2 }")
        + layer("DetectionOutput", "offsets scores priors", "found", options)
        + layer("DetectionOutput", "offsets scores priors", "again", options),
        image=normal(1, 1, 64, 96),
        fine=normal(1, 1, 2, 3),
        coarse=normal(1, 1, 1, 1),
        offsets=normal(1, 4 * count),
        scores=normal(1, classes * count),
    )


@pytest.mark.parametrize("rule", ["", "rule: FACEBOXES"])
def test_faceboxes_tiles_a_cell_with_its_small_priors(run, rule):
    net = detector(run, f"min_size: [32, 64, 128] {rule}", f"min_size: 256 {rule}", 6 * 21 + 1)
    cell = [(x, y, 31, 31) for y in (-16, -8, 0, 8) for x in (-16, -8, 0, 8)]
    cell += [(x, y, 63, 63) for y in (-16, 0) for x in (-16, 0)] + [(0, 0, 127, 127)]
    want = [*priors(2, 3, 32, cell), *priors(1, 1, 64, [(0, 0, 255, 255)])]
    assert_allclose(net.blobs["priors"].data[0, 0], want, atol=1e-6)


@pytest.mark.parametrize("rule", ["", "rule: TEXTBOXES", "denser_prior_boxes: true"])
def test_textboxes_repeats_each_prior_half_a_cell_lower(run, rule):
    first = f"min_size: 10 max_size: 40 aspect_ratio: 4 flip: false {rule}"
    net = detector(run, first, f"min_size: 30 {rule}", 6 * 6 + 2)
    cell = [(0, down, w, h) for w, h in [(10, 10), (20, 20), (20, 5)] for down in (0, 16)]
    want = [*priors(2, 3, 32, cell), *priors(1, 1, 64, [(0, 0, 30, 30), (0, 32, 30, 30)])]
    assert_allclose(net.blobs["priors"].data[0, 0], want, atol=1e-6)


@pytest.mark.parametrize(
    ("rule", "count", "classes"), [("", 15, 2), ("rule: SSD", 14, 2), ("", 14, 3)]
)
def test_no_forks_rule_hides_a_wrong_number_of_boxes(run, rule, count, classes):
    with pytest.raises(Exception, match=r"7 priors need 28 offsets.*FaceBoxes or TextBoxes"):
        detector(run, f"min_size: 10 {rule}", "min_size: 30", count, classes)


@pytest.fixture
def dense(run, tmp_path):
    """Reads an image of 21 x 30 and its mask, which it also gives."""
    image = RANDOM.integers(0, 256, (21, 30, 3), np.uint8)
    mask = np.arange(21 * 30).reshape(21, 30).astype(np.uint8)
    cv2.imwrite(str(tmp_path / "image.png"), image)
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    (tmp_path / "list.txt").write_text("image.png mask.png\r\n")

    def read(options, transform=""):
        blocks = (
            f"dense_image_data_param {{ source: 'list.txt' {options} }} "
            f"transform_param {{ {transform} }}"
        )
        net = run(f"layer {{ type: 'DenseImageData' top: ['x', 'label'] {blocks} }}")
        return net.blobs["x"].data.transpose(0, 2, 3, 1), net.blobs["label"].data[:, 0]

    return read, image, mask


def test_dense_image_data_prepares_only_the_images(dense):
    read, image, mask = dense
    x, labels = read("batch_size: 2", "mean_value: 100 scale: 0.5")
    assert_array_equal(x, [(image - 100.0) / 2] * 2)
    assert_array_equal(labels, [mask] * 2)
    assert read("is_color: false")[0].shape == (1, 21, 30, 1)


@pytest.mark.parametrize("factor", [1, 8])
def test_dense_image_data_resizes_as_opencv(dense, factor):
    read, image, mask = dense
    x, labels = read(f"new_height: 32 new_width: 56 label_divide_factor: {factor}")
    assert_allclose(x[0], cv2.resize(image, (56, 32)), atol=1)
    size = (56 // factor, 32 // factor)
    assert_array_equal(labels[0], cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST))


def test_dense_image_data_crops_and_mirrors_both_alike(dense):
    read, image, mask = dense
    parts = {
        mask[y : y + 19, x : x + 29][:, ::way].tobytes(): image[y : y + 19, x : x + 29][:, ::way]
        for y, x, way in itertools.product(range(3), range(2), (1, -1))
    }
    x, labels = read("batch_size: 300 crop_height: 19 crop_width: 29 mirror: true")
    keys = [label.astype(np.uint8).tobytes() for label in labels]
    assert set(keys) == set(parts)
    assert_array_equal(x, [parts[key] for key in keys])


@pytest.mark.parametrize(
    ("options", "transform", "message"),
    [
        ("new_height: 8", "", "Give both"),
        ("crop_height: 22 crop_width: 4", "", "list.txt:1.*only 21 x 30"),
        ("label_divide_factor: 0", "", "1 or more"),
        ("", "mirror: true", "masks would not follow"),
    ],
)
def test_dense_image_data_says_what_is_wrong(dense, options, transform, message):
    with pytest.raises(Exception, match=message):
        dense[0](options, transform)
