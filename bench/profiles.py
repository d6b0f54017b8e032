"""Where Doppio's time goes in a step, and the least that the processor would allow."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

# A step of `doppio time` is of the first kind whose word is in the name of one of its kernels.
KINDS = {
    "Winograd": "Winograd",
    "ConvolveTwice": "Product and depthwise",
    "depthwise": "Depthwise",
    "Convolve": "Products",
    "Gemm": "Products",
    "MatMul": "Products",
}
REST = "The rest"
TITLES = ["Products", "Winograd", "Product and depthwise", "Depthwise", REST]
# How many of a layer's multiply-adds take the time of one in float32, at best.
SAVINGS = {"int8": 4, "Winograd": 4, "bf16": 2}
WEIGHT_BYTES = {"FLOAT32": 4, "BF16": 2, "INT8": 1}


@dataclass(frozen=True)
class Peaks:
    gflops: float
    gigabytes_per_second: float


@dataclass(frozen=True)
class Profile:
    shares: dict[str, float]  # Of the time, by kind of step.
    flops: float  # As the layers define them. A backward pass counts as two forward ones.
    float32_flops: float  # As many as would take the same time at the peak.
    bytes_moved: float

    def bounds_ms(self, peaks: Peaks) -> tuple[float, float]:
        """The time of its multiply-adds, and of its bytes."""
        return (
            self.float32_flops / peaks.gflops / 1e6,
            self.bytes_moved / peaks.gigabytes_per_second / 1e6,
        )


def first_match(words: Iterable[str], step: Mapping[str, Any]) -> str:
    return next((word for word in words if word in " ".join(step["kernels"])), "")


def profile_of(timing: Mapping[str, Any], weights: int, precision: str, trains: bool) -> Profile:
    """From the JSON of `doppio time`, and the number of the net's weights."""
    times = dict.fromkeys(TITLES, 0.0)
    flops = float32_flops = 0.0
    for step in timing["steps"]:
        kind = KINDS.get(first_match(KINDS, step), REST)
        times[kind] += step["forward_ms"] + step["backward_ms"]
        flops += step["flops"]
        float32_flops += step["flops"] / SAVINGS.get(first_match(SAVINGS, step), 1)
    shares = {kind: time / sum(times.values()) for kind, time in times.items()}
    if trains:  # It writes and reads the weights, and what the backward pass needs.
        bytes_moved = 2 * (WEIGHT_BYTES["FLOAT32"] * weights + timing["peak_memory_bytes"])
        return Profile(shares, 3 * flops, 3 * float32_flops, bytes_moved)
    return Profile(shares, flops, float32_flops, WEIGHT_BYTES[precision] * weights)
