"""Reads Fashion-MNIST, from which the example's three data sets are made."""

import gzip
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

FOLDER = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
GARMENTS = [
    "t-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "boot",
]
# A garment's darker pixels count as the background of its photograph.
DARKEST = 24


def read_garments(part: str) -> tuple[Bytes, Bytes]:
    """The 28 x 28 images of the part "train" or "t10k", and their labels."""

    def read(name: str, header: int) -> Bytes:
        data = gzip.decompress((FOLDER / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
