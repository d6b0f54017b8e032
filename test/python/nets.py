"""Small nets for tests."""

from pathlib import Path

import numpy as np

import caffe
from caffe import layers
from caffe.proto import caffe_pb2

ROOT = Path(__file__).absolute().parents[2]
GAUSSIAN = {"type": "gaussian", "std": 0.3}


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def classifier_spec():
    n = caffe.NetSpec()
    n.data = layers.Input(shape={"dim": [2, 3, 8, 8]})
    n.conv = layers.Convolution(n.data, num_output=4, kernel_size=3, weight_filler=GAUSSIAN)
    n.scale = layers.Scale(n.conv, in_place=True)
    n.relu = layers.ReLU(n.scale)
    n.scores = layers.InnerProduct(n.relu, num_output=5, weight_filler=GAUSSIAN)
    n.prob = layers.Softmax(n.scores)
    return n


def text_spec():
    n = caffe.NetSpec()
    n.input_ids, n.attention_mask = layers.Input(
        shape={"dim": [1, 4]}, dtype=caffe_pb2.Element.INT64, ntop=2
    )
    n.last_hidden_state = layers.Embed(
        n.input_ids, input_dim=10, num_output=8, weight_filler=GAUSSIAN
    )
    n.lengths = layers.Reduction(n.attention_mask, axis=1)
    return n


def regression_spec():
    n = caffe.NetSpec()
    n.x, n.y = layers.DummyData(
        shape=[{"dim": [4, 3]}, {"dim": [4, 2]}], data_filler={"value": 1}, ntop=2
    )
    n.fit = layers.InnerProduct(n.x, num_output=2, weight_filler=GAUSSIAN)
    n.loss = layers.EuclideanLoss(n.fit, n.y)
    return n


def solver_options(spec, **options):
    return caffe_pb2.SolverParameter(
        net_param=spec.to_proto(), base_lr=0.1, lr_policy="fixed", **options
    )
