"""What `Net.getLayer` gives."""

from collections.abc import Callable, Iterable

from caffe._arrays import Array, ArraySource
from doppio.dnn._definition import Node
from doppio.dnn._weights import Weights


class Layer:
    """A layer's `name` and `type`, and its weights."""

    def __init__(self, node: Node, weights: Weights, on_change: Callable[[], None]) -> None:
        self.name = node.name
        self.type = node.type if node.stored_name or node.definition.bottom else ""
        self._node = node
        self._weights = weights
        self._on_change = on_change

    @property
    def blobs(self) -> tuple[Array, ...]:
        """Copies of the weights. Assigning a list replaces them all, from the next pass on."""
        return self._weights.get(self._node)

    @blobs.setter
    def blobs(self, arrays: Iterable[ArraySource]) -> None:
        self._weights.assign(self._node, arrays)
        self._on_change()

    def outputNameToIndex(self, outputName: str) -> int:
        """For layer 0, which of the net's inputs has this name, or -1. For any other layer, 0."""
        if self._node.definition.type != "Input":
            return 0
        inputs = list(self._node.definition.top)
        return inputs.index(outputName) if outputName in inputs else -1

    def __repr__(self) -> str:
        return f"<doppio.dnn.Layer {self.name!r} ({self.type})>"
