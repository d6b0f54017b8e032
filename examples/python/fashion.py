"""Fashion-MNIST as arrays."""

import gzip
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
CLASSES = [
    "T-shirt",
    "trousers",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
]


def load(part: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The images of "train" or "t10k", (N, 1, 28, 28) from 0 to 1, and their labels."""

    def read(name: str, header: int) -> NDArray[np.float32]:
        content = gzip.decompress((FOLDER / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header).astype(np.float32)

    images = read("images-idx3", 16).reshape(-1, 1, 28, 28)
    images /= 255
    return images, read("labels-idx1", 8)
