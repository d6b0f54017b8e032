"""Models."""

import itertools
import math
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

import caffe
from caffe import _native
from caffe._locks import new_lock
from caffe._spelling import suggestion
from caffe.proto.caffe_pb2 import NetParameter
from doppio import _files, _heads
from doppio._batches import Batch, Batches, batches_of, require_batch_size, validation_batches
from doppio._definitions import copy_of, fixed_batch_size
from doppio._files import PathLike
from doppio._inputs import Arrays, Inputs, count_items
from doppio._losses import LossFunction
from doppio._objective import Objective, choose_loss
from doppio._recipe import Recipe
from doppio._training import History, Training


def load(source: PathLike, weights: PathLike | None = None, *, gpu: int | None = None) -> "Model":
    """Reads a trained model.

    Args:
        source: An .onnx file; a prototxt; a folder that `doppio finetune` wrote; a folder with a
            config.json and safetensors; or a name on huggingface.co, which is downloaded once.
        weights: A file of weights. For a prototxt, by default the one with the same stem.
        gpu: The number of the GPU to compute on.
    """
    model = Model._of(_files.read(source, weights), gpu)
    if fresh := model._handle.fresh_layers():
        layers = f'layer "{fresh[0]}"' + (f" and {len(fresh) - 1} more" if fresh[1:] else "")
        warnings.warn(f"{source} has no trained weights for {layers}.", stacklevel=2)
        model._new_layers = set(fresh)
    return model


class Model:
    """A net and its weights. `load` and `mlp` make one. Threads that share it take turns.

    Attributes:
        inputs: The names of the arrays that it takes.
        outputs: The names of those that it gives.
        history: What the last `fit` returned, or the epochs that it finished if it was interrupted.
    """

    def __init__(self, definition: caffe.NetSpec | NetParameter, *, gpu: int | None = None) -> None:
        """An untrained model of your own layers, with Input layers and no loss."""
        layers = definition.to_proto() if isinstance(definition, caffe.NetSpec) else definition
        if not isinstance(layers, NetParameter):
            raise TypeError(
                "Model takes a NetSpec or a NetParameter. For a file, call doppio.load."
            )
        self._attach(_native.build_model(layers.SerializeToString()), gpu)
        self._new_layers = set(self._net.params)

    @classmethod
    def _of(cls, handle: _native.Model, gpu: int | None) -> Self:
        model = cls.__new__(cls)
        model._attach(handle, gpu)
        return model

    def _attach(self, handle: _native.Model, gpu: int | None) -> None:
        self._handle = handle
        self._gpu = gpu
        self._lock = new_lock()
        self._definition = NetParameter.FromString(handle.definition())
        self._net = caffe.Net._of(handle.net(), self._lock)
        self._inputs = Inputs(self._net)
        self._new_layers = set()  # Those that did not come with trained weights.
        self._last_loss: tuple[str | LossFunction | None, str | None] = None, None
        if not self._net.inputs:
            raise _native.Error("the model has no Input layer, so it cannot be given arrays.")
        if gpu is not None:
            self._net._handle.set_gpu(gpu)

        self.inputs: list[str] = list(self._net.inputs)
        self.outputs = [name for name in self._net.outputs if name not in self.inputs]
        self.outputs = self.outputs or list(self._net.outputs)  # Layers in place on an input.
        self.history = History()
        self._declared = {name: blob.shape for name, blob in self._net.blobs.items()}

    @property
    def class_names(self) -> list[str]:
        """By label; empty if the model has none. `with_head` gives others."""
        return list(self._definition.class_name)

    @property
    def definition(self) -> NetParameter:
        """A copy of the layers, with no weights. Print it for the names of layers and blobs."""
        return copy_of(self._definition)

    def __call__(self, /, *arrays: Any, **named: Any) -> Any:
        """Runs one batch, of any size: `model(x)`, `model(name=x, ...)` or `model({name: x})`.

        Returns:
            A new NumPy array; or if the model has several outputs, a dict of them.
        """
        x = self._inputs.named(arrays[0] if len(arrays) == 1 else arrays, **named)
        size = fixed_batch_size(self._definition)
        fits = size == 0 or any(array.shape[:1] == (size,) for array in x.values())
        return self._unpacked(self._run(x) if fits else self._run_in_batches(x, size))

    def predict(self, x: Any, *, batch_size: int = 32) -> Any:
        """Like a call, but runs a batch at a time, so that any number of items fits in memory."""
        size = fixed_batch_size(self._definition) or batch_size
        return self._unpacked(self._run_in_batches(self._inputs.named(x), size))

    def with_head(
        self,
        outputs: int | Sequence[str],
        *,
        on: str | None = None,
        pool: bool = True,
        seed: int = 0,
    ) -> Self:
        """A copy of the model that ends in a new linear layer, whose output is "logits".

        Args:
            outputs: How many numbers it gives, or the names of the classes.
            on: The blob that it reads. By default, what the model's own classifier reads; or the
                model's features, if it has none.
            pool: Whether a map or a sequence is averaged first. If not, each pixel or token gets
                its own outputs.
            seed: Fixes the layer's first weights.
        """
        self._require_float32("Give it a head")
        with self._lock:
            base, on, rank = (
                (self, on, len(self._declared.get(on, ()))) if on else self._features(pool)
            )
            net = _heads.with_new_head(base._definition, on, rank, outputs, pool)
            model = self._of(base._handle.with_layers(net.SerializeToString()), self._gpu)
        head = net.layer[-1].name
        _heads.draw_weights(model._net, [head], seed)
        model._new_layers = self._new_layers | {head}
        return model

    def fit(
        self,
        x: Any,
        y: Any = None,
        *,
        loss: str | LossFunction | None = None,
        output: str | None = None,
        validation: Any = None,
        epochs: int = 10,
        batch_size: int = 32,
        lr: float | None = None,
        optimizer: str = "adamw",
        schedule: str = "cosine",
        warmup: float = 0.1,
        weight_decay: float | None = None,
        clip_gradients: float | None = None,
        freeze: bool | str | Iterable[str] = False,
        shuffle: bool = True,
        seed: int | None = None,
        gpu: int | None = None,
        log_dir: PathLike | None = "runs",
        verbose: bool = True,
    ) -> History:
        """Trains the model's weights. After Ctrl-C, it keeps those of the last whole step.

        Args:
            x: An array, or a dict of them by input. With no `y`, also an iterable of batches such
                as a DataLoader, or a function that gives one for each epoch. A batch is a pair
                (x, y), or a dict of the inputs and "labels".
            y: The targets. Classes may be numbers, or any of `class_names`.
            loss: "cross_entropy", "binary_cross_entropy", "mse" or "mae"; by default, the one that
                suits `y`. Or a function `(output, y) -> (loss, gradient)`.
            output: The output that the loss reads, if there are several.
            validation: A pair (x, y), or batches. It is scored after each epoch.
            batch_size: For arrays, as is `shuffle`.
            lr: The highest learning rate. By default 0.001 for new layers, or 0.01 with "sgd" and
                "nesterov", and a tenth of that for those that came trained.
            optimizer: "adamw", "adam", "rmsprop", "sgd" or "nesterov".
            schedule: How the rate falls to 0: "cosine" or "linear". Or "constant".
            warmup: The share of the steps over which the rate first rises.
            weight_decay: By default 0.01 for "adamw", and otherwise 0.
            clip_gradients: The most that the norm of the whole gradient may be.
            freeze: Names of layers that do not learn, with * and ?. True leaves only the head.
            seed: Fixes the order of the arrays, and Dropout.
            gpu: The GPU to train on, in place of the model's.
            log_dir: Gets a new numbered folder of metrics, for `doppio report`. None writes none.
            verbose: Whether to show progress, on standard error.
        """
        self._require_float32("Train it")
        recipe = Recipe(
            epochs, lr, optimizer, schedule, warmup, weight_decay, clip_gradients, freeze, seed
        )
        shuffler = np.random.default_rng(seed) if shuffle else None
        batches = batches_of(self._inputs, x, y, batch_size, shuffler=shuffler)
        if batches.runs_once and epochs > 1:
            raise ValueError(
                f"a generator runs only once, but epochs is {epochs}. Pass the function that makes "
                "it, or list(generator), or epochs=1."
            )
        if validation is not None:
            validation = validation_batches(self._inputs, validation, batch_size)
        with self._lock:
            objective, first_epoch = self._objective(loss, output, batches)
            for data in (batches, validation):
                if data is not None and data.targets is not None:
                    objective.loss.check(data.targets)
            counts = {name: len(blobs) for name, blobs in self._net.params.items()}
            options = recipe.solver_options(objective.definition, counts, self._new_layers)
            gpu = self._gpu if gpu is None else gpu
            training = Training(objective, recipe, options, self._net, gpu=gpu, verbose=verbose)
            if log_dir is not None:
                training.record_in(Path(log_dir).expanduser())
            self.history = training.history
            self._last_loss = loss or objective.loss.name, output
            training.run([first_epoch, *[batches] * (epochs - 1)], batches.length, validation)
        return self.history

    def evaluate(
        self,
        x: Any,
        y: Any = None,
        *,
        loss: str | LossFunction | None = None,
        output: str | None = None,
        batch_size: int = 32,
    ) -> dict[str, float]:
        """The mean "loss" on data as for `fit`, with the "accuracy" or, for regression, the "mae".

        By default the loss is that of the last `fit`.
        """
        with self._lock:
            objective, batches = self._objective(
                loss or self._last_loss[0],
                output or self._last_loss[1],
                batches_of(self._inputs, x, y, batch_size),
            )
            return objective.evaluate(objective.scoring_net(self._net, self._gpu), batches)

    def quantize(self, x: Any, *, skip: Iterable[str] = (), batch_size: int = 32) -> Self:
        """A copy whose convolutions and fully connected layers run in int8.

        Args:
            x: A few hundred typical inputs, as arrays or batches, to choose the ranges from.
            skip: Layers to leave in float32.
        """
        if self._handle.is_int8():
            raise ValueError("the model is in int8 already.")
        with self._lock:
            quantizer = _native.Quantizer(
                self._handle, [skip] if isinstance(skip, str) else [*skip]
            )
            for batch in batches_of(self._inputs, x, None, batch_size, needs_targets=False):
                self._feed(batch.x)
                quantizer.observe()
            model = self._of(quantizer.finish(), self._gpu)
        model._last_loss = self._last_loss
        return model

    def save(self, path: PathLike) -> None:
        """Writes the format that the extension names.

        That is .onnx; .prototxt, with a .caffemodel beside it; or .caffemodel, .safetensors, .npz
        or .h5 for the weights, with a .prototxt beside them unless there is one already. It warns
        if that one describes another model.
        """
        with self._lock:
            _files.write(self._handle, path)

    def __repr__(self) -> str:
        def described(names: list[str]) -> str:
            blobs = self._net.blobs
            return ", ".join(f"{name} {blobs[name].dtype}{self._declared[name]}" for name in names)

        weights = sum(math.prod(blob.shape) for each in self._net.params.values() for blob in each)
        precision = ", in int8" if self._handle.is_int8() else ""
        lines = [f"{self._definition.name!r}, with {weights:,} weights{precision}"]
        lines += [f"inputs: {described(self.inputs)}", f"outputs: {described(self.outputs)}"]
        if names := self.class_names:
            more = f", and {len(names) - 5} more" if len(names) > 5 else ""
            lines.append(f"classes: {', '.join(map(repr, names[:5]))}{more}")
        return "<doppio.Model " + "\n  ".join(lines) + ">"

    def _require_float32(self, change: str) -> None:
        if self._handle.is_int8():
            raise ValueError(f"the model is in int8. {change} first, and then quantize it.")

    def _features(self, pool: bool) -> tuple[Self, str, int]:
        """The model and the blob that a new head reads by default, and the blob's rank.

        The rank is given as 2 where the old classifier flattened the blob, so the new one does too.
        """
        classifier = _heads.classifier_of(self._definition, self.outputs)
        if classifier is not None:
            read = classifier.bottom[0]
            flattens = pool and classifier.inner_product_param.axis == 1
            return self, read, 2 if flattens else len(self._declared[read])
        base, blob = self, _heads.known_features(self.inputs, self.outputs)
        if blob is None and pool and [len(self._declared[name]) for name in self.inputs] == [4]:
            base = self._of(self._handle.without_head(), None)
        if blob is None and len(base.outputs) > 1:
            raise ValueError(f"the model gives {self.outputs}. Say which the head reads with on=.")
        blob = blob or base.outputs[0]
        return base, blob, len(base._declared[blob])

    def _feed(self, x: Arrays) -> None:
        for name, array in self._inputs.typed(x).items():
            self._net.blobs[name].value = array

    def _run(self, x: Arrays) -> Arrays:
        with self._lock:
            self._feed(x)
            self._net._forward(0, len(self._net._layer_names) - 1)
            return {name: self._net.blobs[name].value for name in self.outputs}

    def _run_in_batches(self, x: Arrays, size: int) -> Arrays:
        require_batch_size(size)
        count = count_items(x)
        if count == 0:
            raise ValueError("there are no items to run the model on.")
        pads = fixed_batch_size(self._definition) > 0
        if count == size or (count < size and not pads):
            return self._run(x)
        results = []
        for start in range(0, count, size):
            # A model for one batch size gets the last item again, to fill its batch.
            rows = np.arange(start, start + size if pads else min(start + size, count))
            rows = rows.clip(max=count - 1)
            outputs = self._run({name: array[rows] for name, array in x.items()})
            for name, array in outputs.items():
                if array.shape[:1] != rows.shape:
                    raise ValueError(
                        f'the output "{name}" is {array.shape} for a batch of {len(rows)}. Its '
                        "first axis is not the batch, so batches cannot be joined or cut. Call "
                        f"the model on one batch of {size} at a time."
                    )
            results.append(outputs)
        joined = {name: np.concatenate([each[name] for each in results]) for name in self.outputs}
        return {name: array[:count] for name, array in joined.items()}

    def _unpacked(self, outputs: Arrays) -> Any:
        return outputs if len(outputs) > 1 else outputs[self.outputs[0]]

    def _objective(
        self, loss: str | LossFunction | None, output: str | None, batches: Batches
    ) -> tuple[Objective, Iterable[Batch]]:
        """Reads the first batch for its shapes, so it also returns the epoch with that put back."""
        if output is not None and output not in self.outputs:
            hint = suggestion(output, self.outputs)
            raise ValueError(f'the model has no output "{output}". It gives {self.outputs}.{hint}')
        rest = iter(batches)
        first = next(rest)
        sample = self._run(first.x)
        if output is not None:
            sample = {output: sample[output]}
        chosen = choose_loss(loss, self._definition, sample, first.y, batches.targets)
        return Objective(self._definition, chosen, first), itertools.chain([first], rest)
