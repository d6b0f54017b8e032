"""Writes Fashion-MNIST as JPEG files, in train/CLASS/ and val/CLASS/."""

import argparse
from pathlib import Path

from PIL import Image

from garments import GARMENTS, read_garments


def write_part(part: str, count: int, folder: Path) -> None:
    images, labels = read_garments(part)
    for number, (image, label) in enumerate(zip(images[:count], labels[:count], strict=True)):
        path = folder / GARMENTS[label] / f"{number:05}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path, quality=95)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--train", type=int, default=1000, help="images to train on")
    parser.add_argument("--val", type=int, default=500, help="other images, to validate on")
    args = parser.parse_args()
    write_part("train", args.train, args.folder / "train")
    write_part("t10k", args.val, args.folder / "val")


if __name__ == "__main__":
    main()
