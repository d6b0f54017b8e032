"""The loop of `fit`: Python feeds each batch, and a solver takes the step."""

import itertools
import math
import sys
import time
import warnings
from collections.abc import Iterable
from pathlib import Path

import caffe
from caffe import _native
from caffe.proto.caffe_pb2 import SolverParameter
from doppio._batches import Batch, Batches
from doppio._definitions import BATCH_NORM_DECAY
from doppio._losses import LOSS
from doppio._objective import Objective
from doppio._recipe import Recipe


class History(dict[str, list[float]]):
    """A value for each epoch, under "loss", and under "val_loss", "val_accuracy" and the like.

    Attributes:
        run: The folder of the metrics, for `doppio report`. None if there are none.
    """

    run: Path | None = None


def new_run_folder(parent: Path) -> Path | None:
    """PARENT/1, PARENT/2 and so on, which no other process gets."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        taken = [int(path.name) for path in parent.iterdir() if path.name.isdecimal()]
        for number in itertools.count(max(taken, default=0) + 1):
            try:
                (parent / str(number)).mkdir()
                return parent / str(number)
            except FileExistsError:
                continue
    except OSError as error:
        warnings.warn(f"Training goes on without metrics: {error}", stacklevel=4)
    return None


def _shorten_memory_of_statistics(net: caffe.Net) -> None:
    """BatchNorm keeps sums over as many as 1000 batches, which a short run would hardly move.

    Dividing the sums and their count by a power of two changes no result.
    """
    for layer in net.layers:
        if layer.type == "BatchNorm" and len(layer.blobs) == 3:
            excess = layer.blobs[2].value.item() * (1 - BATCH_NORM_DECAY)
            for blob in layer.blobs if excess >= 2 else ():
                blob.value /= 2 ** math.floor(math.log2(excess))


def _figure(name: str, value: float) -> str:
    return f"{name} {value:#.4g}".rstrip(".")


class Training:
    """Changes the weights of `weights`, in a TRAIN net that shares them."""

    def __init__(
        self,
        objective: Objective,
        recipe: Recipe,
        options: SolverParameter,
        weights: caffe.Net,
        *,
        gpu: int | None,
        verbose: bool,
    ) -> None:
        self.history = History()
        self._objective = objective
        self._recipe = recipe
        self._verbose = verbose
        self._solver = caffe.get_solver(options)
        self._solver.net.share_with(weights)
        _shorten_memory_of_statistics(weights)
        self._solver.keep_only_outputs()
        self._solver._handle.stop_logging()
        if gpu is not None:
            self._solver.net._handle.set_gpu(gpu)
        self._scoring_net = objective.scoring_net(weights, gpu)

    def record_in(self, parent: Path) -> None:
        self.history.run = new_run_folder(parent)
        if self.history.run is not None:
            self._solver.param.snapshot_prefix = str(self.history.run.absolute() / "fit")

    def run(
        self, epochs: Iterable[Iterable[Batch]], length: int | None, validation: Batches | None
    ) -> None:
        """If the `length` of an epoch is unknown, the schedule starts with the second."""
        self._say(f"Training with {self._objective.loss.name} and {self._solver.param.type}")
        record = self._solver._handle
        try:
            for number, batches in enumerate(epochs, start=1):
                if length is not None:
                    self._recipe.set_length(self._solver.param, length)
                self._run_epoch(number, batches, length, validation)
                length = length or self._solver.iter
        except KeyboardInterrupt:
            record.end_steps(True)
            self._say(f"Stopped after {self._solver.iter} steps. The model keeps their weights.")
            raise
        except Exception as error:
            record.fail_steps(str(error))
            raise
        record.end_steps(False)
        if self.history.run is not None:
            self._say(f"For its curves: doppio report {self.history.run}")

    def _run_epoch(
        self, number: int, batches: Iterable[Batch], length: int | None, validation: Batches | None
    ) -> None:
        started = time.perf_counter()
        label = f"Epoch {number:{len(str(self._recipe.epochs))}}/{self._recipe.epochs}"
        bar = _native.ProgressBar(label, length or 0)
        try:
            scores = {"loss": self._train(batches, bar)}
            if validation is not None:
                scores |= self._validate(validation)
        finally:
            bar.clear()
        for name, value in scores.items():
            self.history.setdefault(name, []).append(value)
        figures = "  ".join(_figure(name, value) for name, value in scores.items())
        self._say(f"{label}  {figures}  {time.perf_counter() - started:.1f} s")

    def _train(self, batches: Iterable[Batch], bar: _native.ProgressBar) -> float:
        net = self._solver.net
        total, items = 0.0, 0
        for step, batch in enumerate(batches, start=1):
            self._objective.feed(net, batch)
            self._solver.step(1)
            total += float(net.blobs[LOSS].value) * len(batch)
            items += len(batch)
            if self._verbose:
                bar.update(step, _figure("loss", total / items))
        return total / items

    def _validate(self, batches: Batches) -> dict[str, float]:
        self._solver._handle.start_test()
        scores = self._objective.evaluate(self._scoring_net, batches)
        self._solver._handle.end_test(scores)
        return {f"val_{name}": value for name, value in scores.items()}

    def _say(self, line: str) -> None:
        if self._verbose:
            print(line, file=sys.stderr, flush=True)
