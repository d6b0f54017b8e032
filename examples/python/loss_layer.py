"""Focal loss as a Python layer: checks its gradient, and trains with it."""

import numpy as np

import caffe
from caffe import layers
from net_spec import train, training_net


class FocalLoss(caffe.Layer):
    """The mean of -(1 - p)^gamma log p, where p is the softmax's chance of the right class.

    The bottoms are scores, (N, classes), and labels. `param_str` is gamma, from 1 up.
    """

    def setup(self, bottom: caffe.BlobVec, top: caffe.BlobVec) -> None:
        if len(bottom) != 2:
            raise ValueError("FocalLoss takes scores and labels.")
        self.gamma = float(self.param_str)

    def reshape(self, bottom: caffe.BlobVec, top: caffe.BlobVec) -> None:
        top[0].reshape()

    def forward(self, bottom: caffe.BlobVec, top: caffe.BlobVec) -> None:
        scores = bottom[0].data - bottom[0].data.max(axis=1, keepdims=True)
        log_chances = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
        self.chances = np.exp(log_chances)
        self.is_right = np.arange(scores.shape[1]) == bottom[1].data.reshape(-1, 1)
        self.log_p = log_chances[self.is_right]
        top[0].data[...] = -np.mean((1 - np.exp(self.log_p)) ** self.gamma * self.log_p)

    def backward(
        self, top: caffe.BlobVec, propagate_down: list[bool], bottom: caffe.BlobVec
    ) -> None:
        if propagate_down[0]:
            p = np.exp(self.log_p)
            by_log_p = (1 - p) ** (self.gamma - 1) * (self.gamma * p * self.log_p - (1 - p))
            by_scores = by_log_p[:, np.newaxis] * (self.is_right - self.chances)
            bottom[0].diff[...] = (
                top[0].diff * by_scores / len(p)
            )  # The top's diff is the loss weight.


def main() -> None:
    scores = np.random.default_rng(0).normal(size=(4, 10))
    caffe.check_gradients(
        FocalLoss, scores, [3, 1, 4, 1], param_str="2", propagate_down=[True, False]
    )
    print("The gradient is right.")

    n = training_net()
    n.loss = layers.Python(
        n.scores, n.label, module="loss_layer", layer="FocalLoss", param_str="2", loss_weight=1
    )
    train(n)


if __name__ == "__main__":
    main()
