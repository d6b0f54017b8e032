"""Pastes Fashion-MNIST's garments on backgrounds, and writes the scenes with their masks.

    python3 examples/finetune/make_scenes.py scenes
    doppio finetune scenes --output segmenter

Needs NumPy and Pillow. The folder gets images/, masks/ and classes.txt.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from garments import DARKEST, GARMENTS, Bytes, read_garments


def background(size: int, random: np.random.Generator) -> NDArray[np.float64]:
    """Smooth patches of dim colours, with noise."""
    patches = Image.fromarray(random.integers(0, 140, (4, 4, 3), np.uint8))
    smooth = np.asarray(patches.resize((size, size), Image.Resampling.BICUBIC), np.float64)
    return smooth + random.normal(0, 6, smooth.shape)


def make_scene(
    garments: list[Bytes], size: int, random: np.random.Generator
) -> tuple[Bytes, Bytes]:
    """An image with one to three garments, and its mask. `garments[i]` are those of class i + 1."""
    image = background(size, random)
    mask = np.zeros((size, size), np.uint8)
    for label in random.integers(len(garments), size=random.integers(1, 4)):
        side = int(size * random.uniform(0.3, 0.55))
        photo = Image.fromarray(garments[label][random.integers(len(garments[label]))])
        levels = np.asarray(photo.resize((side, side), Image.Resampling.BILINEAR))
        top, left = random.integers(size - side + 1, size=2)
        window = np.s_[top : top + side, left : left + side]
        inside = levels > DARKEST
        image[window][inside] = 60 + levels[inside, None] * random.uniform(0.4, 0.8, 3)
        mask[window][inside] = label + 1
    return image.clip(0, 255).astype(np.uint8), mask


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Makes scenes of garments, with their masks.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=500, help="how many scenes")
    parser.add_argument("--size", type=int, default=96, help="their side, in pixels")
    parser.add_argument(
        "--classes",
        nargs="+",
        choices=GARMENTS,
        default=["trouser", "pullover", "dress", "sneaker", "bag"],
    )
    parser.add_argument("--binary", action="store_true", help="masks of 0 and 255, for any garment")
    parser.add_argument("--test", action="store_true", help="take garments of the test set")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    photos, labels = read_garments("t10k" if options.test else "train")
    garments = [photos[labels == GARMENTS.index(name)] for name in options.classes]
    random = np.random.default_rng([options.seed, options.test])
    for name in ("images", "masks"):
        (options.folder / name).mkdir(parents=True, exist_ok=True)
    for index in range(options.count):
        image, mask = make_scene(garments, options.size, random)
        if options.binary:
            mask[mask > 0] = 255
        Image.fromarray(image).save(options.folder / "images" / f"{index:04}.png")
        Image.fromarray(mask).save(options.folder / "masks" / f"{index:04}.png")
    names = ["background", *(["garment"] if options.binary else options.classes)]
    (options.folder / "classes.txt").write_text("\n".join(names) + "\n")
    print(f"Wrote {options.count} scenes to {options.folder}")


if __name__ == "__main__":
    main()
