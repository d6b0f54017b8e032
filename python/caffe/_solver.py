"""Solvers."""

import operator
import os
import weakref
from collections.abc import Callable
from typing import ClassVar, TypeAlias

from google.protobuf.message import Message

from caffe import _native
from caffe._arrays import PathLike
from caffe._interruption import deferring_interrupt
from caffe._locks import new_lock
from caffe._net import Net
from caffe._sources import encode_source
from caffe.proto import caffe_pb2

Options: TypeAlias = PathLike | Message


class Solver:
    """Trains a net, from a solver prototxt or a `SolverParameter`.

    A subclass uses its own rule, whatever the `type` in the options; `get_solver` obeys that type.
    Ctrl-C stops training after the present iteration, and the solver can then go on.

    Attributes:
        net: The net that is trained.
        test_nets: The nets that test it, which share its weights.
        param: The options. A change, such as `solver.param.base_lr = 0.001`, holds from the next
            call or callback on. One to an option that the solver was built from, such as `net`,
            is an error then.
    """

    _rule: ClassVar[str | None] = None

    def __init__(self, filename: Options) -> None:
        self._attach(_native.build_solver(*encode_source(filename, "SolverParameter"), self._rule))

    def _attach(self, handle: _native.Solver) -> None:
        self._handle = handle
        self._lock = new_lock()
        self._callbacks: list[Callable[[], object]] = []
        # They keep their callbacks and Python layers alive, whatever becomes of the public names.
        self._nets = tuple(Net._of(net, self._lock) for net in handle.nets())
        self.net, *self.test_nets = self._nets
        self.param = caffe_pb2.SolverParameter.FromString(handle.options())
        self._applied = self.param.SerializeToString()

    @property
    def iter(self) -> int:
        """The number of updates so far."""
        return self._handle.iter()

    @property
    def lr(self) -> float:
        """The rate of the next update."""
        with self._lock:
            self._apply_param()
            return self._handle.rate()

    def step(self, iterations: int) -> None:
        """Takes this many steps, with the tests and the snapshots that fall due."""
        with self._lock, deferring_interrupt(self._handle.set_stopping):
            self._apply_param()
            self._resume_plans()
            self._handle.step(operator.index(iterations))

    def solve(self, resume_file: PathLike | None = None) -> None:
        """Trains up to `max_iter`, from a .solverstate if one is given."""
        with self._lock, deferring_interrupt(self._handle.set_stopping):
            self._apply_param()
            self._resume_plans()
            self._handle.solve(None if resume_file is None else os.fsencode(resume_file))

    def apply_update(self) -> None:
        """Updates the weights from their diffs, and counts one iteration."""
        with self._lock:
            self._apply_param()
            self._handle.apply_update()

    def snapshot(self) -> None:
        """Writes PREFIX_iter_N.caffemodel and .solverstate."""
        with self._lock:
            self._apply_param()
            self._handle.snapshot()

    def restore(self, resume_file: PathLike) -> None:
        """Resumes from a .solverstate, with its weights, data positions and random streams."""
        with self._lock:
            self._apply_param()
            self._handle.restore(os.fsencode(resume_file))

    def share_weights(self, net: Net) -> None:
        """Has `net` use the weights that are being trained."""
        net.share_with(self.net)

    def add_callback(
        self, on_start: Callable[[], object], on_gradients_ready: Callable[[], object]
    ) -> None:
        """Calls these before each iteration, and between its backward pass and its update."""
        with self._lock:
            callbacks = [self._then_apply_param(each) for each in (on_start, on_gradients_ready)]
            self._callbacks += callbacks
            self._handle.add_callback(*callbacks)

    def keep_only_outputs(self) -> None:
        """Promises that only the nets' inputs, outputs and weights will be read, and no diff.

        Training is then as fast, and as small, as the command's.
        """
        with self._lock:
            self._handle.keep_only_outputs()
            for net in self._nets:
                net._promised = net._kept = sorted(net.outputs)

    def _apply_param(self) -> None:
        """Hands on any change to `param`, or takes it back if it is refused."""
        options = self.param.SerializeToString()
        if options == self._applied:
            return
        try:
            self._handle.set_options(options)
        except _native.Error:
            self.param.ParseFromString(self._applied)
            raise
        self._applied = options

    def _then_apply_param(self, callback: Callable[[], object]) -> Callable[[], None]:
        solver = weakref.proxy(self)

        def call() -> None:
            callback()
            solver._apply_param()

        return call

    def _resume_plans(self) -> None:
        """Undoes any `outputs=` of a net's last forward call."""
        for net in self._nets:
            net._keep(net._promised)


class SGDSolver(Solver):
    """Stochastic gradient descent, with `momentum`."""

    _rule = "SGD"


class NesterovSolver(Solver):
    """Nesterov's accelerated gradient."""

    _rule = "Nesterov"


class AdaGradSolver(Solver):
    """Divides by the root of the sum of all squared gradients so far."""

    _rule = "AdaGrad"


class RMSPropSolver(Solver):
    """Divides by the root of a running mean of squared gradients."""

    _rule = "RMSProp"


class AdaDeltaSolver(Solver):
    """Scales by the ratio of recent updates to recent gradients."""

    _rule = "AdaDelta"


class AdamSolver(Solver):
    """Follows running means of the gradient and of its square."""

    _rule = "Adam"


class AdamWSolver(Solver):
    """Adam, with a decay that shrinks the weights directly."""

    _rule = "AdamW"


def get_solver(filename: Options) -> Solver:
    """The solver of the type that the options name."""
    handle = _native.build_solver(*encode_source(filename, "SolverParameter"), None)
    classes = (each for each in Solver.__subclasses__() if each._rule == handle.type())
    solver = object.__new__(next(classes, Solver))
    solver._attach(handle)
    return solver
