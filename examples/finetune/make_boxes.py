"""Pastes Fashion-MNIST's garments on backgrounds, and writes the scenes with their boxes.

    python3 examples/finetune/make_boxes.py boxes --format yolo
    doppio finetune boxes --output detector

Needs NumPy and Pillow. The scenes for validation show garments of the test set. One seed gives the
same scenes in every format.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from garments import DARKEST, GARMENTS, Bytes, read_garments


class Box(NamedTuple):
    label: int
    left: int
    top: int
    width: int
    height: int

    def meets(self, other: "Box") -> bool:
        across = other.left - self.width < self.left < other.left + other.width
        return across and other.top - self.height < self.top < other.top + other.height


class Scene(NamedTuple):
    name: str
    image: Image.Image
    boxes: list[Box]


Parts = dict[str, list[Scene]]


def cut_out(photo: Bytes, side: int) -> Bytes:
    """The photograph at that size, without its margins."""
    levels = np.asarray(Image.fromarray(photo).resize((side, side), Image.Resampling.BILINEAR))
    rows, columns = np.nonzero(levels > DARKEST)
    return levels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def make_scene(
    garments: tuple[Bytes, Bytes], options: argparse.Namespace, random: np.random.Generator
) -> tuple[Image.Image, list[Box]]:
    """Up to four garments that do not overlap, on smooth patches of dim colours."""
    size = options.size
    patches = Image.fromarray(random.integers(0, 60, (4, 4, 3), np.uint8))
    pixels = np.array(patches.resize((size, size), Image.Resampling.BICUBIC))
    photos, labels = garments
    boxes: list[Box] = []
    for index in random.integers(len(photos), size=random.integers(1, 5)):
        levels = cut_out(photos[index], round(size * random.uniform(*options.sides)))
        height, width = levels.shape
        for _ in range(20):
            top, left = random.integers([size - height + 1, size - width + 1])
            box = Box(int(labels[index]), int(left), int(top), width, height)
            if not any(box.meets(other) for other in boxes):
                window = pixels[top : top + height, left : left + width]
                window[levels > DARKEST] = levels[levels > DARKEST, None]
                boxes.append(box)
                break
    return Image.fromarray(pixels), boxes


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_images(folder: Path, scenes: list[Scene]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for scene in scenes:
        scene.image.save(folder / f"{scene.name}.png")


def write_coco(folder: Path, parts: Parts) -> None:
    categories = [{"id": label + 1, "name": name} for label, name in enumerate(GARMENTS)]
    for part, scenes in parts.items():
        write_images(folder / part, scenes)
        images = [
            {"id": i, "file_name": f"{name}.png", "width": image.width, "height": image.height}
            for i, (name, image, _) in enumerate(scenes, 1)
        ]
        boxes = [(i, box) for i, scene in enumerate(scenes, 1) for box in scene.boxes]
        objects = [
            {
                "id": number,
                "image_id": image_id,
                "category_id": box.label + 1,
                "bbox": box[1:],
                "area": box.width * box.height,
                "iscrowd": 0,
            }
            for number, (image_id, box) in enumerate(boxes, 1)
        ]
        instances = {"categories": categories, "images": images, "annotations": objects}
        write_text(folder / "annotations" / f"instances_{part}.json", json.dumps(instances))


def write_yolo(folder: Path, parts: Parts) -> None:
    write_text(folder / "data.yaml", f"train: images/train\nval: images/val\nnames: {GARMENTS}\n")
    for part, scenes in parts.items():
        write_images(folder / "images" / part, scenes)
        for name, image, boxes in scenes:
            lines = [
                f"{label} {(left + width / 2) / image.width:.6f} "
                f"{(top + height / 2) / image.height:.6f} "
                f"{width / image.width:.6f} {height / image.height:.6f}\n"
                for label, left, top, width, height in boxes
            ]
            write_text(folder / "labels" / part / f"{name}.txt", "".join(lines))


def write_voc(folder: Path, parts: Parts) -> None:
    for part, scenes in parts.items():
        write_images(folder / "JPEGImages", scenes)
        names = "".join(f"{scene.name}\n" for scene in scenes)
        write_text(folder / "ImageSets" / "Main" / f"{part}.txt", names)
        for name, image, boxes in scenes:
            size = f"  <size><width>{image.width}</width><height>{image.height}</height></size>\n"
            objects = "".join(
                f"  <object><name>{GARMENTS[label]}</name><bndbox>"
                f"<xmin>{left}</xmin><ymin>{top}</ymin>"
                f"<xmax>{left + width}</xmax><ymax>{top + height}</ymax></bndbox></object>\n"
                for label, left, top, width, height in boxes
            )
            text = (
                f"<annotation>\n  <filename>{name}.png</filename>\n{size}{objects}</annotation>\n"
            )
            write_text(folder / "Annotations" / f"{name}.xml", text)


WRITERS: dict[str, Callable[[Path, Parts], None]] = {
    "coco": write_coco,
    "yolo": write_yolo,
    "voc": write_voc,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Makes scenes of garments, with their boxes.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--format", choices=WRITERS, default="coco")
    parser.add_argument("--train", type=int, default=1000, help="how many scenes to train on")
    parser.add_argument("--val", type=int, default=200, help="how many to validate on")
    parser.add_argument("--size", type=int, default=128, help="their side, in pixels")
    parser.add_argument(
        "--sides",
        type=float,
        nargs=2,
        default=[0.25, 0.6],
        help="the least and the greatest side of a garment, in fractions of the scene's",
    )
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    parts: Parts = {}
    for part, source, count in (("train", "train", options.train), ("val", "t10k", options.val)):
        garments = read_garments(source)
        random = np.random.default_rng([options.seed, len(parts)])
        parts[part] = [
            Scene(f"{part}_{index:04}", *make_scene(garments, options, random))
            for index in range(count)
        ]
    WRITERS[options.format](options.folder, parts)
    print(f"Wrote {options.train} + {options.val} scenes to {options.folder}")


if __name__ == "__main__":
    main()
