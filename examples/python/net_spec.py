"""Writes a net with NetSpec, trains it, and saves it for the other examples."""

import os
from pathlib import Path

import caffe
import fashion
from caffe import layers, params
from caffe.proto import caffe_pb2

ITERATIONS = int(os.environ.get("ITERATIONS", "1000"))
XAVIER = {"type": "xavier"}


def add_features(n: caffe.NetSpec) -> None:
    n.conv1 = layers.Convolution(n.data, num_output=16, kernel_size=5, weight_filler=XAVIER)
    n.relu1 = layers.ReLU(n.conv1, in_place=True)
    n.pool1 = layers.Pooling(n.relu1, pool=params.Pooling.MAX, kernel_size=2, stride=2)
    n.conv2 = layers.Convolution(n.pool1, num_output=32, kernel_size=5, weight_filler=XAVIER)
    n.relu2 = layers.ReLU(n.conv2, in_place=True)
    n.pool2 = layers.Pooling(n.relu2, pool=params.Pooling.MAX, kernel_size=2, stride=2)


def add_scores(n: caffe.NetSpec) -> None:
    add_features(n)
    n.scores = layers.InnerProduct(n.pool2, num_output=10, weight_filler=XAVIER)


def training_net() -> caffe.NetSpec:
    """The net up to its scores. The caller adds a loss."""
    n = caffe.NetSpec()
    n.data, n.label = layers.MemoryData(batch_size=50, channels=1, height=28, width=28, ntop=2)
    add_scores(n)
    return n


def deployed_net() -> caffe.NetSpec:
    n = caffe.NetSpec()
    n.data = layers.Input(shape={"dim": [100, 1, 28, 28]})
    add_scores(n)
    n.prob = layers.Softmax(n.scores)
    return n


def train(n: caffe.NetSpec) -> caffe.Net:
    """Trains, prints the test accuracy, and returns the deployed net with the trained weights."""
    options = caffe_pb2.SolverParameter(
        net_param=n.to_proto(),
        base_lr=0.003,
        momentum=0.9,
        lr_policy="poly",
        power=1,
        max_iter=ITERATIONS,
        random_seed=1,
    )
    solver = caffe.AdamSolver(options)
    solver.net.set_input_arrays(*fashion.load("train"))
    solver.step(ITERATIONS)

    net = caffe.Net(deployed_net(), caffe.TEST)
    net.share_with(solver.net)
    images, labels = fashion.load("t10k")
    guesses = net.forward_all(data=images)["prob"].argmax(axis=1)
    print(f"Test accuracy after {solver.iter} iterations: {(guesses == labels).mean():.3f}")
    return net


def main() -> None:
    n = training_net()
    n.loss = layers.SoftmaxWithLoss(n.scores, n.label)
    caffe.draw.draw_net_to_file(n.to_proto(), "net.svg", "TB")
    train(n).save("net.caffemodel")
    Path("deploy.prototxt").write_text(str(deployed_net().to_proto()))


if __name__ == "__main__":
    main()
