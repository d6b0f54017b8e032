"""A model with a loss after it, for training and for scoring."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

import caffe
from caffe._arrays import Array
from caffe._spelling import suggestion
from caffe.proto.caffe_pb2 import NetParameter
from doppio._batches import Batch
from doppio._definitions import cut_at, declare_shapes
from doppio._function_loss import FunctionLoss
from doppio._inputs import Arrays
from doppio._losses import LOSS, NAMED_LOSSES, Loss, LossFunction, usual_loss


def choose_loss(
    loss: str | LossFunction | None,
    net: NetParameter,
    sample: Arrays,
    y: object,
    all_targets: Array | None,
) -> Loss:
    """`sample` has the outputs that the loss may read, for a batch whose targets are `y`.

    `all_targets` are those of the whole data, or None if it comes a batch at a time.
    """
    if callable(loss):
        return FunctionLoss(loss, list(sample))
    if loss is not None and loss not in NAMED_LOSSES:
        raise ValueError(
            f"there is no loss {loss!r}.{suggestion(loss, NAMED_LOSSES)} Give a function, or one "
            f"of {', '.join(NAMED_LOSSES)}."
        )
    if not isinstance(y, np.ndarray):
        raise TypeError(
            "a named loss needs one array of targets. Pass y, or batches that are pairs (x, y) or "
            'have the key "labels".'
        )
    output = "logits" if "logits" in sample else next(iter(sample))
    if len(sample) > 1 and output != "logits":
        raise ValueError(
            f"the model gives {list(sample)}. Say which the loss reads with output=, or call "
            "with_head first."
        )
    known = y if all_targets is None else all_targets
    kind = NAMED_LOSSES[loss or usual_loss(net, output, sample[output], known)]
    return kind(output, sample[output], y, list(net.class_name))


class Objective:
    """`definition` is the model's layers and the loss's, at the sizes of the first batch."""

    def __init__(self, model: NetParameter, loss: Loss, first: Batch) -> None:
        self.loss = loss
        self.definition = cut_at(model, loss.outputs)
        declare_shapes(self.definition, {name: array.shape for name, array in first.x.items()})
        loss.append_to(self.definition)

    def feed(self, net: caffe.Net, batch: Batch) -> None:
        for name, array in batch.x.items():
            net.blobs[name].value = array
        self.loss.feed(net, batch.y)

    def scoring_net(self, weights: caffe.Net, gpu: int | None) -> caffe.Net:
        net = caffe.Net(self.definition, caffe.TEST, outputs=[LOSS, *self.loss.outputs])
        net.share_with(weights)
        if gpu is not None:
            net._handle.set_gpu(gpu)
        return net

    def evaluate(self, net: caffe.Net, batches: Iterable[Batch]) -> dict[str, float]:
        """The mean of each score over all the items, whatever the sizes of the batches."""
        totals: dict[str, float] = {}
        terms: Counter[str] = Counter()
        for batch in batches:
            self.feed(net, batch)
            net._forward(0, len(net._layer_names) - 1)
            for name, (total, count) in self.loss.score(net, len(batch)).items():
                totals[name] = totals.get(name, 0) + total
                terms[name] += count
        return {name: total / max(terms[name], 1) for name, total in totals.items()}
