"""`write` makes the example's data. `compare` holds its printed outputs to predicted.npy."""

import random
import struct
import sys
from pathlib import Path

ITEMS, BATCH, CLASSES, PIXELS = 200, 32, 3, 64


def save(name, descr, code, shape, values):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}".ljust(117) + "\n"
    elements = struct.pack(f"<{len(values)}{code}", *values)
    Path(name).write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + elements)


def write():
    """The label of an image is its brightest channel."""
    random.seed(1)
    labels = [random.randrange(CLASSES) for _ in range(ITEMS)]
    pixels = [
        random.gauss(channel == label, 1)
        for label in labels
        for channel in range(CLASSES)
        for _ in range(PIXELS)
    ]
    save("labels.npy", "<i8", "q", (ITEMS,), labels)
    save("inputs.npy", "<f4", "f", (ITEMS, CLASSES, 8, 8), pixels)
    save("batch.npy", "<f4", "f", (BATCH, CLASSES, 8, 8), pixels[: BATCH * CLASSES * PIXELS])


def compare():
    count = BATCH * CLASSES
    predicted = struct.unpack(f"<{count}f", Path("predicted.npy").read_bytes()[-4 * count :])
    printed = [float(word) for word in Path("outputs.txt").read_text().split()]
    error = max(abs(a - b) for a, b in zip(predicted, printed, strict=True))
    print(f"The largest difference is {error:.2g}.")
    assert error <= 1e-5 * max(map(abs, predicted))
    losses = [float(line.split()[-1]) for line in Path("losses.txt").read_text().splitlines()]
    assert losses[-1] < losses[0] / 2, losses


{"write": write, "compare": compare}[sys.argv[1]]()
