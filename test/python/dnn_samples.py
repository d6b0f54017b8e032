"""Small nets in the manner of OpenCV's samples, with random weights."""

import numpy as np

import caffe
from caffe import layers, params
from caffe.model_libs import ConvBNLayer, CreateMultiBoxHead

MAX = params.Pooling.MAX


def save(folder, definition, without=()):
    """Writes the two files, and returns their paths. The layers in `without` get no weights."""
    text = definition if isinstance(definition, str) else str(definition.to_proto())
    prototxt, caffemodel = folder / "deploy.prototxt", folder / "weights.caffemodel"
    prototxt.write_text(text)
    net = caffe.Net(prototxt, caffe.TEST)
    random = np.random.default_rng(0)
    for name, blobs in net.params.items():
        for blob in blobs:
            values = random.normal(size=blob.shape) / np.sqrt(blob.count / blob.shape[0])
            is_statistic = net.layer_dict[name].type == "BatchNorm"
            blob.data[...] = np.abs(values) + 1 if is_statistic else values
    net.save(caffemodel)
    stored = caffe.proto.caffe_pb2.NetParameter.FromString(caffemodel.read_bytes())
    for layer in stored.layer:
        if layer.name in without:
            layer.ClearField("blobs")
    caffemodel.write_bytes(stored.SerializeToString())
    return str(prototxt), str(caffemodel)


def start(*shape):
    n = caffe.NetSpec()
    n.data = layers.Input(shape={"dim": list(shape)})
    return n


def classifier():
    """With a convolution that is not named as its top, two layers of one name, and two ends."""
    n = start(10, 3, 20, 20)
    n.features = layers.Convolution(n.data, name="conv", num_output=8, kernel_size=3)
    n.relu = layers.ReLU(n.features, in_place=True)
    n.pool = layers.Pooling(n.relu, pool=MAX, kernel_size=3, stride=2)
    n.norm = layers.LRN(n.pool, local_size=5, alpha=1e-4, beta=0.75)
    n.left, n.right = layers.Slice(n.norm, name="halves", ntop=2)
    n.flat = layers.Reshape(n.right, name="drop", shape={"dim": [-1]})
    n.fc = layers.InnerProduct(n.left, num_output=6)
    n.drop = layers.Dropout(n.fc, in_place=True, include={"phase": caffe.TRAIN})
    n.prob = layers.Softmax(n.drop, name="loss")
    return n


def detector(classes=3, threshold=0.3):
    n = start(1, 3, 64, 64)
    ConvBNLayer(n, "data", "near", True, True, 8, 3, 1, 4)
    ConvBNLayer(n, "near", "far", False, True, 8, 3, 1, 4)
    sizes = {"min_sizes": [12, 30], "max_sizes": [[], 48], "aspect_ratios": [2, [2, 3]]}
    loc, conf, priors = CreateMultiBoxHead(
        n, "data", classes, ["near", "far"], False, [20, -1], False, clip=False, **sizes
    )
    n.rows = layers.Reshape(conf, shape={"dim": [0, -1, classes]})
    n.softmax = layers.Softmax(n.rows, axis=2)
    n.scores = layers.Flatten(n.softmax)
    n.detection_out = layers.DetectionOutput(
        loc,
        n.scores,
        priors,
        num_classes=classes,
        share_location=True,
        background_label_id=0,
        nms_param={"nms_threshold": 0.45, "top_k": 10},
        code_type=params.PriorBox.CENTER_SIZE,
        keep_top_k=25,
        confidence_threshold=threshold,
    )
    return n


def pose():
    """Its declared input is a placeholder."""
    n = start(1, 3, 1, 1)
    n.conv = layers.Convolution(n.data, num_output=4, kernel_size=3, pad=1)
    n.prelu = layers.PReLU(n.conv, in_place=True)
    n.pool = layers.Pooling(n.prelu, pool=MAX, kernel_size=2, stride=2)
    n.maps = layers.Convolution(n.pool, num_output=3, kernel_size=7, pad=3)
    n.net_output = layers.Concat(n.maps, n.pool, name="concat_stage")
    return n


def edges():
    n = start(1, 3, 16, 16)
    n.conv = layers.Convolution(n.data, num_output=1, kernel_size=3, pad=5, stride=2)
    n.up = layers.Deconvolution(n.conv, num_output=1, kernel_size=4, stride=2)
    n.crop = layers.Crop(n.up, n.data)
    n.fuse = layers.Sigmoid(n.crop)
    return n


def colours():
    n = start(1, 1, 12, 12)
    n.bins = layers.Convolution(n.data, num_output=13, kernel_size=3)
    n.rebalanced = layers.Scale(n.bins, bias_term=False)
    n.shares = layers.Softmax(n.rebalanced)
    n.ab = layers.Convolution(n.shares, num_output=2, kernel_size=1)
    n.Silence = layers.Silence(n.ab, ntop=0)
    return n
