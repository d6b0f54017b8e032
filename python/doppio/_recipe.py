"""From the options of `fit` to those of a solver."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from caffe._spelling import suggestion
from caffe.proto.caffe_pb2 import NetParameter, ParamSpec, SolverParameter
from doppio._definitions import copy_of, let_statistics_train

Choice = TypeVar("Choice")

# With the rate for weights that start from nothing.
OPTIMIZERS: dict[str, dict[str, Any]] = {
    "adamw": {"type": "AdamW", "base_lr": 1e-3, "weight_decay": 0.01},
    "adam": {"type": "Adam", "base_lr": 1e-3, "momentum": 0.9},
    "rmsprop": {"type": "RMSProp", "base_lr": 1e-3},
    "sgd": {"type": "SGD", "base_lr": 1e-2, "momentum": 0.9},
    "nesterov": {"type": "Nesterov", "base_lr": 1e-2, "momentum": 0.9},
}
SCHEDULES: dict[str, dict[str, Any]] = {
    "cosine": {"lr_policy": "cosine"},
    "linear": {"lr_policy": "poly", "power": 1},
    "constant": {"lr_policy": "fixed"},
}
# Unless a rate is given, weights that came trained get this share of it.
SHARE_FOR_TRAINED = 0.1


@dataclass
class Recipe:
    """The fields have the meanings that `Model.fit` gives them."""

    epochs: int
    lr: float | None
    optimizer: str
    schedule: str
    warmup: float
    weight_decay: float | None
    clip_gradients: float | None
    freeze: bool | str | Iterable[str]
    seed: int | None

    def __post_init__(self) -> None:
        self._rule = _choose("optimizer", self.optimizer, OPTIMIZERS)
        self._policy = _choose("schedule", self.schedule, SCHEDULES)
        if self.epochs < 1:
            raise ValueError(f"epochs is {self.epochs}, but must be at least 1.")
        if not 0 <= self.warmup <= 1:
            raise ValueError(f"warmup is {self.warmup}, but is a share of the steps, from 0 to 1.")
        if self.lr is not None and not self.lr >= 0:
            raise ValueError(f"lr is {self.lr}, but must not be negative.")

    def solver_options(
        self, net: NetParameter, weight_counts: Mapping[str, int], new_layers: set[str]
    ) -> SolverParameter:
        """With a constant rate, until `set_length`. `weight_counts` are by layer."""
        net = copy_of(net)
        let_statistics_train(net)
        counts = {
            layer.name: weight_counts[layer.name]
            for layer in net.layer
            if layer.name in weight_counts
        }
        if not counts:
            raise ValueError("the model has no weights to train.")
        if self.lr is None:
            _slow_down(net, {name: counts[name] for name in counts.keys() - new_layers})
        given = {
            "base_lr": self.lr,
            "weight_decay": self.weight_decay,
            "clip_gradients": self.clip_gradients,
            "random_seed": self.seed,
        }
        fields = self._rule | {name: value for name, value in given.items() if value is not None}
        frozen = self._frozen(list(counts))
        return SolverParameter(net_param=net, lr_policy="fixed", freeze=frozen, **fields)

    def set_length(self, options: SolverParameter, steps_of_epoch: int) -> None:
        steps = self.epochs * steps_of_epoch
        warmup = int(self.warmup * steps)
        options.MergeFrom(SolverParameter(max_iter=steps, warmup_iter=warmup, **self._policy))

    def _frozen(self, layers: list[str]) -> list[str]:
        if isinstance(self.freeze, str):
            return [self.freeze]
        if not isinstance(self.freeze, bool):
            return list(self.freeze)
        head = [name for name in layers if name.startswith("head.")] or layers[-1:]
        return [name for name in layers if self.freeze and name not in head]


def _slow_down(net: NetParameter, weight_counts: Mapping[str, int]) -> None:
    specs = []
    for layer in net.layer:
        if layer.name in weight_counts:
            layer.param.extend([ParamSpec()] * (weight_counts[layer.name] - len(layer.param)))
            specs.extend(layer.param)
    # Of the layers that share a weight, one may give its rate for all.
    shared = {spec.name: spec.lr_mult for spec in specs if spec.name and spec.HasField("lr_mult")}
    for spec in specs:
        spec.lr_mult = SHARE_FOR_TRAINED * shared.get(spec.name, spec.lr_mult)


def _choose(option: str, name: str, choices: Mapping[str, Choice]) -> Choice:
    if str(name).lower() not in choices:
        raise ValueError(
            f"there is no {option} {name!r}.{suggestion(name, choices)} The choices are "
            f"{', '.join(choices)}."
        )
    return choices[name.lower()]
