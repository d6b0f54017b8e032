"""Turns the classifier of net_spec.py into a net that slides over an image of any size."""

import numpy as np

import caffe
import fashion
from caffe import layers
from net_spec import add_features

ITEMS = 4
# Two poolings lie between the image and the scores, so a step of the scores is four pixels.
STEPS_PER_ITEM = 28 // 4


def sliding_net() -> caffe.NetSpec:
    n = caffe.NetSpec()
    n.data = layers.Input(shape={"dim": [1, 1, 28, 28 * ITEMS]})
    add_features(n)
    # An InnerProduct on 32 x 4 x 4 is a convolution whose kernel covers all of that.
    n.score_map = layers.Convolution(n.pool2, num_output=10, kernel_size=4)
    n.prob = layers.Softmax(n.score_map)
    return n


def main() -> None:
    classifier = caffe.Net("deploy.prototxt", caffe.TEST, weights="net.caffemodel")
    sliding = caffe.Net(sliding_net(), caffe.TEST)
    for name, weights in sliding.params.items():
        sources = classifier.params["scores" if name == "score_map" else name]
        for weight, source in zip(weights, sources, strict=True):
            weight.data[...] = source.data.reshape(weight.shape)
    sliding.save("sliding.caffemodel")

    images = fashion.load("t10k")[0][:ITEMS]
    side_by_side = np.concatenate(list(images), axis=2)[np.newaxis]
    at_items = sliding.forward(data=side_by_side)["prob"][0, :, 0, ::STEPS_PER_ITEM].T
    print("From left to right:", ", ".join(fashion.CLASSES[i] for i in at_items.argmax(axis=1)))
    one_by_one = classifier.forward_all(data=images)["prob"]
    print("The same as the classifier:", np.allclose(at_items, one_by_one, atol=1e-4))


if __name__ == "__main__":
    main()
