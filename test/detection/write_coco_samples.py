"""Writes samples/: objects, detections of them, and what pycocotools makes of those.

    pip install pycocotools && python3 test/detection/write_coco_samples.py [SEED [IMAGES]]

coco_map_test.cpp holds Doppio to the figures. Other arguments give it other cases.
"""

import json
import random
import sys
from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

SAMPLES = Path(__file__).parent / "samples"
# The last has detections but no objects.
CATEGORIES = [2, 5, 9, 11]


def any_box(image, least, most):
    """With room for any box near it, since DetectionData clips an object to its image."""
    width, height = random.randint(least, most), random.randint(least, most)
    left = random.randint(2, image["width"] - width - 4)
    return [left, random.randint(2, image["height"] - height - 4), width, height]


def near(box):
    """In whole pixels, so that some overlaps are exactly a threshold."""
    reach = random.choice([0, 1, 1, 2])
    return [value + random.randint(-reach, reach) for value in box]


def make_case(count):
    images, objects, found = [], [], []

    def add_object(image, category, box, crowd):
        fields = {"image_id": image["id"], "category_id": category, "bbox": box, "iscrowd": crowd}
        objects.append({"id": len(objects) + 1, "area": box[2] * box[3], **fields})

    def add_found(image, category, box, least, most):
        score = round(random.uniform(least, most), 2)  # So that some are equal.
        found.append(
            {"image_id": image["id"], "category_id": category, "bbox": box, "score": score}
        )

    for index in range(count):
        width, height = random.randint(46, 70), random.randint(46, 70)
        image = {"id": index + 1, "file_name": f"{index}.png", "width": width, "height": height}
        images.append(image)
        for _ in range(random.randint(0, 4)):
            category, box = random.choice(CATEGORIES[:-1]), any_box(image, 8, 24)
            for twin in [box, near(box)][: random.randint(1, 2)]:
                add_object(image, category, twin, 0)
            for _ in range(random.randint(0, 3)):
                add_found(image, category, near(box), 0.3, 1)
        if index % 4 == 1:
            add_object(image, CATEGORIES[0], any_box(image, 30, 40), 1)
            for _ in range(4):
                add_found(image, CATEGORIES[0], any_box(image, 6, 20), 0.5, 1)
        add_found(image, random.choice(CATEGORIES), any_box(image, 8, 24), 0.1, 0.7)
    # A hit that does not count, as a hundred detections of its class come before it.
    add_object(images[0], CATEGORIES[1], [2, 2, 30, 30], 0)
    add_found(images[0], CATEGORIES[1], [2, 2, 30, 30], 0.01, 0.01)
    for _ in range(100):
        add_found(images[0], CATEGORIES[1], any_box(images[0], 3, 6), 0.02, 0.2)
    categories = [{"id": each, "name": f"class{each}"} for each in CATEGORIES]
    return {"categories": categories, "images": images, "annotations": objects}, found


def write(name, value):
    (SAMPLES / name).write_text(json.dumps(value, separators=(",", ":")) + "\n")


def main():
    random.seed(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
    instances, found = make_case(int(sys.argv[2]) if len(sys.argv) > 2 else 19)
    write("instances.json", instances)
    write("detections.json", found)
    truth = COCO(str(SAMPLES / "instances.json"))
    evaluation = COCOeval(truth, truth.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    write("figures.json", dict(zip(["mAP", "mAP50", "mAP75"], evaluation.stats[:3], strict=True)))


if __name__ == "__main__":
    main()
