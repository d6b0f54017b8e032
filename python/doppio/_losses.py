"""Losses, as the layers that follow a model, and the scores that go with each."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np

from caffe import Net
from caffe._arrays import Array
from caffe._spelling import suggestion
from caffe.proto.caffe_pb2 import LayerParameter, NetParameter, ReductionParameter
from doppio._definitions import add_layer, add_operator, bypass, kind_of, last_step
from doppio._inputs import converted, require_finite

# (output, y) -> (the batch's mean loss, its gradient with respect to the output).
LossFunction: TypeAlias = Callable[[Any, Any], tuple[Any, Any]]
# By name, a sum and the number of its terms.
Sums: TypeAlias = dict[str, tuple[float, int]]

LOSS = "fit.loss"
TARGETS = "fit.targets"
IGNORED_LABEL = -100  # PyTorch's.
ITEMS_CHECKED_AT_ONCE = 256  # The targets may be masks that are mapped from a file.


class Loss(ABC):
    """Of some of a model's outputs."""

    name: str
    outputs: list[str]

    @abstractmethod
    def append_to(self, net: NetParameter) -> None:
        """Adds the layers, which end in the blob LOSS."""

    def check(self, y: Any) -> None:  # noqa: B027  A function may take any targets.
        """Raises the error that `feed` would raise for these targets, before training starts."""

    @abstractmethod
    def feed(self, net: Net, y: Any) -> None:
        """Gives such a net the targets of its next pass."""

    @abstractmethod
    def score(self, net: Net, items: int) -> Sums:
        """The loss of that pass, and any other scores."""


class NamedLoss(Loss):
    """Compares one output with an array of targets. It is made for a sample of each."""

    # It reads what goes into a last layer of this kind, which is more accurate.
    includes: ClassVar[str | None] = None

    def __init__(self, output: str, sample: Array, y: Array, class_names: Sequence[str]) -> None:
        self.outputs = [output]
        self._labels = {name: label for label, name in enumerate(class_names)}
        self._output_shape = sample.shape
        self._target_shape = y.shape

    def append_to(self, net: NetParameter) -> None:
        self._require_shape(self._needed_shape())
        if kind_of(last := _producer_of(net, self.outputs[0])) == self.includes:
            bypass(net, last)
        add_layer(net, "Input", TARGETS, input_param={"shape": {"dim": self._target_shape}})
        self._compare(net, self.outputs[0])

    def check(self, y: Any) -> None:
        for part in _parts_of(y):
            self._numbers(part)

    def feed(self, net: Net, y: Any) -> None:
        if not isinstance(y, np.ndarray):
            raise TypeError(f"{self.name} needs one array of targets in every batch.")
        net.blobs[TARGETS].value = self._numbers(y)

    def score(self, net: Net, items: int) -> Sums:
        sums = self._measure(net.blobs[self.outputs[0]].value, net.blobs[TARGETS].value)
        terms = next(iter(sums.values()))[1]
        return {"loss": (float(net.blobs[LOSS].value) * terms, terms), **sums}

    @abstractmethod
    def _compare(self, net: NetParameter, output: str) -> None: ...

    @abstractmethod
    def _measure(self, output: Array, targets: Array) -> Sums: ...

    def _needed_shape(self) -> tuple[int, ...]:
        return self._output_shape

    def _numbers(self, y: Array) -> Array:
        targets = converted("y", y, np.dtype(np.float32))
        require_finite("y", targets)
        return targets

    def _require_shape(self, needed: tuple[int, ...]) -> None:
        if _without_ones(self._target_shape) != _without_ones(needed):
            raise ValueError(
                f'for a batch, the output "{self.outputs[0]}" is {self._output_shape}, so '
                f"{self.name} needs a y of {needed}, but y is {self._target_shape}. If the model "
                "is for another task, call with_head first."
            )


class CrossEntropy(NamedLoss):
    name = "cross_entropy"
    includes = "Softmax"

    def __init__(self, output: str, sample: Array, y: Array, class_names: Sequence[str]) -> None:
        super().__init__(output, sample, y, class_names)
        self._is_soft = y.shape == sample.shape
        is_by_token = sample.ndim == 3 and (self._is_soft or y.shape == sample.shape[:2])
        self._axis = 2 if is_by_token else 1
        if sample.ndim < 2 or sample.shape[self._axis] < 2:
            raise ValueError(
                f'cross_entropy needs a score for each class, but "{output}" is {sample.shape}. '
                "For one score, use binary_cross_entropy."
            )
        self._classes: int = sample.shape[self._axis]

    def _needed_shape(self) -> tuple[int, ...]:
        shape = self._output_shape
        return shape if self._is_soft else shape[: self._axis] + shape[self._axis + 1 :]

    def _compare(self, net: NetParameter, output: str) -> None:
        if self._is_soft:
            axis = {"name": "axis", "i": self._axis}
            logs = add_operator(net, "LogSoftmax", "fit.logs", output, attribute=[axis])
            _add_mean(net, add_operator(net, "Mul", "fit.terms", logs, TARGETS), -self._classes)
        else:
            add_layer(
                net,
                "SoftmaxWithLoss",
                LOSS,
                output,
                TARGETS,
                softmax_param={"axis": self._axis},
                loss_param={"ignore_label": IGNORED_LABEL},
            )

    def _measure(self, output: Array, targets: Array) -> Sums:
        labels = (targets.argmax(self._axis) if self._is_soft else targets).ravel()
        is_right = output.argmax(self._axis).ravel() == labels
        return {"accuracy": (int(is_right.sum()), int((labels != IGNORED_LABEL).sum()))}

    def _numbers(self, y: Array) -> Array:
        if y.size > 0 and isinstance(y.flat[0], str):
            y = np.reshape([self._label_of(str(name)) for name in y.flat], y.shape)
        labels = super()._numbers(y)
        if self._is_soft:
            self._require_probabilities(labels)
        else:
            self._require_classes(labels)
        return labels

    def _require_probabilities(self, y: Array) -> None:
        if not _are_probabilities(y, self._axis):
            raise ValueError(
                "y has a number for each class, so cross_entropy needs probabilities that add up "
                'to 1. For items with several classes or none, pass loss="binary_cross_entropy".'
            )

    def _require_classes(self, y: Array) -> None:
        is_class = (y >= 0) & (y < self._classes) & (y == np.floor(y))
        if (wrong := y[~is_class & (y != IGNORED_LABEL)]).size > 0:
            is_name = f"{wrong[0]:g}" in self._labels
            advice = " If y holds the classes' names, pass them as strings." if is_name else ""
            raise ValueError(
                f"y has the label {wrong[0]:g}, but the model's {self._classes} classes are "
                f"numbered from 0 to {self._classes - 1}.{advice}"
            )

    def _label_of(self, name: str) -> int:
        if name not in self._labels:
            advice = suggestion(name, self._labels) or " Give with_head the classes' names."
            raise ValueError(f'y has "{name}", which is none of the model\'s class_names.{advice}')
        return self._labels[name]


class BinaryCrossEntropy(NamedLoss):
    name = "binary_cross_entropy"
    includes = "Sigmoid"

    def _compare(self, net: NetParameter, output: str) -> None:
        if kind_of(_producer_of(net, output)) == "Softmax":
            raise ValueError(f'"{output}" comes from a Softmax, so its loss is cross_entropy.')
        mean = {"normalize": True}
        add_layer(net, "SigmoidCrossEntropyLoss", LOSS, output, TARGETS, loss_param=mean)

    def _measure(self, output: Array, targets: Array) -> Sums:
        is_right = (output.ravel() > 0) == (targets.ravel() > 0.5)
        return {"accuracy": (int(is_right.sum()), is_right.size)}

    def _numbers(self, y: Array) -> Array:
        targets = super()._numbers(y)
        if (wrong := targets[(targets < 0) | (targets > 1)]).size > 0:
            raise ValueError(
                f"y has the value {wrong[0]:g}, but binary_cross_entropy needs targets from 0 to "
                '1. For regression, pass loss="mse".'
            )
        return targets


class MeanSquaredError(NamedLoss):
    name = "mse"

    def _compare(self, net: NetParameter, output: str) -> None:
        errors = _add_errors(net, output)
        _add_mean(net, add_layer(net, "Power", "fit.terms", errors, power_param={"power": 2}))

    def _measure(self, output: Array, targets: Array) -> Sums:
        errors = np.abs(output.ravel() - targets.ravel())
        return {"mae": (float(errors.sum(dtype=np.float64)), errors.size)}


class MeanAbsoluteError(MeanSquaredError):
    name = "mae"

    def _compare(self, net: NetParameter, output: str) -> None:
        _add_mean(net, add_layer(net, "AbsVal", "fit.terms", _add_errors(net, output)))


NAMED_LOSSES: dict[str, type[NamedLoss]] = {
    CrossEntropy.name: CrossEntropy,
    BinaryCrossEntropy.name: BinaryCrossEntropy,
    MeanSquaredError.name: MeanSquaredError,
    MeanAbsoluteError.name: MeanAbsoluteError,
}


def usual_loss(net: NetParameter, output: str, sample: Array, y: Array) -> str:
    """The name of the loss that suits a sample of an output, and targets of any number of items."""

    def all_targets(condition: Callable[[Array], Any]) -> bool:
        return all(np.all(condition(part)) for part in _parts_of(y))

    if math.prod(y.shape[1:]) != math.prod(sample.shape[1:]):
        has_fractions = y.dtype.kind == "f" and not all_targets(lambda part: part == np.floor(part))
        return MeanSquaredError.name if has_fractions else CrossEntropy.name
    last = kind_of(_producer_of(net, output))
    if last in ("Softmax", "LogSoftmax"):
        return CrossEntropy.name
    if last == "Sigmoid":
        return BinaryCrossEntropy.name
    has_classes = len(net.class_name) > 0
    is_binary = y.dtype == bool or (
        (has_classes or output == "logits") and all_targets(lambda part: np.isin(part, (0, 1)))
    )
    may_be_probabilities = (is_binary or has_classes) and y.ndim == 2 and y.shape[1] > 1
    if may_be_probabilities and all_targets(lambda part: _are_probabilities(part, axis=1)):
        return CrossEntropy.name
    return BinaryCrossEntropy.name if is_binary else MeanSquaredError.name


def _producer_of(net: NetParameter, output: str) -> LayerParameter:
    """The layer that computes an output's values, in whatever order and type."""
    return last_step(net, output, besides=("Cast", "Permute", "Transpose", "Unsqueeze"))


def _parts_of(y: Array) -> Iterator[Array]:
    for start in range(0, len(y), ITEMS_CHECKED_AT_ONCE):
        yield y[start : start + ITEMS_CHECKED_AT_ONCE]


def _are_probabilities(y: Array, axis: int) -> bool:
    """Allows for values that were rounded to two decimals."""
    return bool((y >= 0).all() and np.allclose(y.sum(axis, dtype=np.float64), 1, atol=0.05))


def _add_errors(net: NetParameter, output: str) -> str:
    flat = {"shape": {"dim": [-1]}}
    output = add_layer(net, "Reshape", "fit.flat_output", output, reshape_param=flat)
    targets = add_layer(net, "Reshape", "fit.flat_targets", TARGETS, reshape_param=flat)
    return add_operator(net, "Sub", "fit.errors", output, targets)


def _add_mean(net: NetParameter, terms: str, factor: float = 1) -> None:
    mean = {"operation": ReductionParameter.MEAN, "coeff": factor}
    add_layer(net, "Reduction", LOSS, terms, reduction_param=mean, loss_weight=[1])


def _without_ones(shape: Sequence[int]) -> list[int]:
    return [size for size in shape if size != 1]
