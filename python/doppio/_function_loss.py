"""A loss that is a Python function."""

from collections.abc import Mapping
from typing import Any

from caffe import BlobVec, Layer, Net
from caffe._spelling import suggestion
from caffe.proto.caffe_pb2 import NetParameter
from doppio._definitions import add_layer
from doppio._inputs import Arrays, to_array
from doppio._losses import LOSS, Loss, LossFunction, Sums


class FunctionLoss(Loss):
    def __init__(self, function: LossFunction, outputs: list[str]) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self.outputs = outputs
        self._function = function
        self._y: Any = None

    def append_to(self, net: NetParameter) -> None:
        caller = {"module": __name__, "layer": Caller.__name__}
        add_layer(net, "Python", LOSS, *self.outputs, python_param=caller, loss_weight=[1])

    def feed(self, net: Net, y: Any) -> None:
        caller = net.layer_dict[LOSS]
        assert isinstance(caller, Caller)
        caller.loss = self
        self._y = y

    def score(self, net: Net, items: int) -> Sums:
        return {"loss": (float(net.blobs[LOSS].value) * items, items)}

    def compute(self, outputs: Arrays) -> tuple[float, Arrays]:
        """The loss, and the gradients of those outputs that have one."""
        is_one = len(outputs) == 1
        result = self._function(outputs[self.outputs[0]] if is_one else dict(outputs), self._y)
        if not (isinstance(result, tuple) and len(result) == 2):
            raise TypeError(
                f"{self.name} must return (loss, gradient): a number, and its gradient with "
                "respect to the model's output."
            )
        loss, given = to_array(result[0]), result[1]
        if loss.size != 1:
            raise ValueError(f"{self.name} gave a loss of shape {loss.shape}. Return its mean.")
        if not (is_one or isinstance(given, Mapping)):
            raise TypeError(f"{self.name} must give a dict of gradients, for {self.outputs}.")
        named = given if isinstance(given, Mapping) else {self.outputs[0]: given}
        gradients = {name: to_array(gradient) for name, gradient in named.items()}
        for name, gradient in gradients.items():
            if name not in outputs:
                hint = suggestion(name, outputs)
                raise ValueError(f'{self.name} gave a gradient for "{name}", no output.{hint}')
            if gradient.shape != outputs[name].shape:
                raise ValueError(
                    f'{self.name} gave a gradient of shape {gradient.shape}, but "{name}" is '
                    f"{outputs[name].shape}."
                )
        return float(loss.item()), gradients


class Caller(Layer):
    """The layer. Where `doppio report` times a recorded net, it has no loss to call."""

    loss: FunctionLoss | None = None

    def reshape(self, bottom: BlobVec, top: BlobVec) -> None:
        top[0].reshape()

    def forward(self, bottom: BlobVec, top: BlobVec) -> None:
        names = [] if self.loss is None else self.loss.outputs
        outputs = {name: blob.value for name, blob in zip(names, bottom, strict=False)}
        value, gradients = (0.0, {}) if self.loss is None else self.loss.compute(outputs)
        top[0].data[...] = value
        self._gradients = {names.index(name): each for name, each in gradients.items()}

    def backward(self, top: BlobVec, propagate_down: list[bool], bottom: BlobVec) -> None:
        for index, blob in enumerate(bottom):
            if propagate_down[index]:
                blob.diff[...] = self._gradients.get(index, 0)
