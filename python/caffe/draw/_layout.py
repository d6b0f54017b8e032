"""Places the boxes of a graph in ranks, with its edges between them."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from caffe.draw._graph import Node

Point = tuple[float, float]

FONT_SIZE = 12
LINE_HEIGHT = 15
PADDING = 6
_CHARACTER_WIDTH = 7.2
_RANK_GAP = 26
_GAP = 16
_SWEEPS = 4


@dataclass
class Box:
    node: Node
    left: float
    top: float
    width: float
    height: float


@dataclass
class Drawing:
    width: float
    height: float
    boxes: list[Box]
    edges: list[list[Point]]


@dataclass(eq=False)
class _Slot:
    """The room of a box, or of an edge that passes through a rank, along the flow and across it."""

    rank: int
    length: float = 0
    breadth: float = 0
    along: float = 0
    across: float = 0
    before: list["_Slot"] = field(default_factory=list)
    after: list["_Slot"] = field(default_factory=list)


def lay_out(nodes: list[Node], rankdir: str) -> Drawing:
    horizontal = rankdir in ("LR", "RL")
    slots = {}
    for node, rank in _ranks(nodes).items():
        width, height = _size(node)
        slots[node] = _Slot(rank, *((width, height) if horizontal else (height, width)))
    paths = [_path(slots[source], slots[node]) for node in nodes for source in node.sources]
    every = [*slots.values(), *(slot for path in paths for slot in path[1:-1])]
    ranks: list[list[_Slot]] = [[] for _ in range(max((s.rank for s in every), default=-1) + 1)]
    for slot in every:
        ranks[slot.rank].append(slot)
    length, breadth = _place_along(ranks), _place_across(ranks)

    def point(slot: _Slot, side: float = 0) -> Point:
        along = slot.along + side * slot.length / 2
        along = length - along if rankdir in ("RL", "BT") else along
        return (along, slot.across) if horizontal else (slot.across, along)

    boxes = []
    for node, slot in slots.items():
        (x, y), (width, height) = point(slot), _size(node)
        boxes.append(Box(node, x - width / 2, y - height / 2, width, height))
    edges = [[point(slot, side) for slot in path for side in (-1, 1)][1:-1] for path in paths]
    return Drawing(*((length, breadth) if horizontal else (breadth, length)), boxes, edges)


def _size(node: Node) -> Point:
    width = max(map(len, node.lines)) * _CHARACTER_WIDTH
    return width + 2 * PADDING, len(node.lines) * LINE_HEIGHT + 2 * PADDING


def _ranks(nodes: list[Node]) -> dict[Node, int]:
    ranks: dict[Node, int] = {}
    for node in nodes:
        ranks[node] = max((ranks[source] + 1 for source in node.sources), default=0)
    return ranks


def _path(start: _Slot, end: _Slot) -> list[_Slot]:
    path = [start, *(_Slot(rank) for rank in range(start.rank + 1, end.rank)), end]
    for earlier, later in pairwise(path):
        earlier.after.append(later)
        later.before.append(earlier)
    return path


def _place_along(ranks: list[list[_Slot]]) -> float:
    """Returns the length of the drawing."""
    start = float(_GAP)
    for rank in ranks:
        length = max(slot.length for slot in rank)
        for slot in rank:
            slot.along = start + length / 2
            slot.length = slot.length or length
        start += length + _RANK_GAP
    return max(start - _RANK_GAP, 0) + _GAP


def _place_across(ranks: list[list[_Slot]]) -> float:
    """Draws each slot towards its neighbours, in sweeps up and down. Returns the breadth."""
    for _ in range(_SWEEPS):
        for rank in reversed(ranks):
            _spread({slot: fmean(each.across for each in slot.after or [slot]) for slot in rank})
        for rank in ranks:
            _spread({slot: fmean(each.across for each in slot.before or [slot]) for slot in rank})
    every = [slot for rank in ranks for slot in rank]
    low = min((slot.across - slot.breadth / 2 for slot in every), default=0)
    for slot in every:
        slot.across += _GAP - low
    return max((slot.across + slot.breadth / 2 for slot in every), default=0) + _GAP


def _spread(wishes: dict[_Slot, float]) -> None:
    """Lines the slots up in the order of the places that they wish for, and around those."""
    edge = -math.inf
    for slot in sorted(wishes, key=wishes.__getitem__):
        slot.across = max(wishes[slot], edge + slot.breadth / 2)
        edge = slot.across + slot.breadth / 2 + _GAP
    drift = fmean(slot.across - wish for slot, wish in wishes.items())
    for slot in wishes:
        slot.across -= drift
