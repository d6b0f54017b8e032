"""Holds `doppio.dnn` to OpenCV 4's results, and times both.

Each folder in FOLDER has a deploy.prototxt and a weights.caffemodel. The input is the first `in.*`
of its expected.npz, or else noise of the declared shape. Exits with 1 if a result differs.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import caffe
import doppio.dnn
from caffe._arrays import Array

TOLERANCE = 1e-3  # Of the largest output.
LEAST_SCORE = 0.1  # Weaker detections are too close to each other to have one order.
ROUNDS = 5
SIZES = 40  # More than a net keeps programs for.


def input_of(folder: Path) -> Array:
    if (folder / "expected.npz").exists():
        with np.load(folder / "expected.npz") as arrays:
            return next(np.array(arrays[key]) for key in arrays if key.startswith("in."))
    net = caffe.Net(folder / "deploy.prototxt", caffe.TEST)
    return np.random.default_rng(0).random(net.blobs[net.inputs[0]].shape, np.float32)


def read(library: Any, folder: Path) -> Callable[[Array], Sequence[Array]]:
    net = library.readNetFromCaffe(
        str(folder / "deploy.prototxt"), str(folder / "weights.caffemodel")
    )
    names = net.getUnconnectedOutLayersNames()

    def run(blob: Array) -> Any:
        net.setInput(blob)
        return net.forward(names)

    return run


def read_and_run(library: Any, folder: Path, blob: Array) -> None:
    read(library, folder)(blob)


def other_sizes(blob: Array, run: Callable[[Array], object]) -> list[Array]:
    """Larger images that OpenCV can run, or if there are none, larger batches."""
    for step in (2, 32):
        margins = [(step * (i // 8), step * (i % 8)) for i in range(1, SIZES + 1)]
        blobs = [np.pad(blob, [(0, 0), (0, 0), (0, h), (0, w)], "wrap") for h, w in margins]
        try:
            for each in blobs:
                run(each)
        except cv2.error:
            continue
        return blobs
    return [np.resize(blob, (i, *blob.shape[1:])) for i in range(1, SIZES + 1)]


def error_of(ours: Array, theirs: Array) -> float:
    if ours.shape != theirs.shape:
        return np.inf
    if ours.shape[:2] == (1, 1) and ours.shape[3:] == (7,):
        ours, theirs = (np.where(rows[..., 2:3] > LEAST_SCORE, rows, 0) for rows in (ours, theirs))
    return float(np.abs(ours - theirs).max() / max(np.abs(theirs).max(), 1e-6))


def milliseconds(jobs: Sequence[Callable[[Array], object]], blobs: Sequence[Array]) -> list[float]:
    """The median time of each job for one blob, over rounds in which they take turns."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(ROUNDS):
        for job, taken in zip(jobs, times, strict=True):
            time.sleep(0.05)  # For the other library's threads to go to sleep.
            start = time.perf_counter()
            for blob in blobs:
                job(blob)
            taken.append((time.perf_counter() - start) * 1000 / len(blobs))
    return [statistics.median(taken) for taken in times]


def compare(folder: Path) -> bool:
    blob = input_of(folder)
    try:
        theirs = read(cv2.dnn, folder)
        theirs(blob)
    except cv2.error as refusal:
        print(f"| {folder.name} | OpenCV cannot run it: {refusal.err.strip()} | | | |")
        return True
    ours = read(doppio.dnn, folder)
    resized = other_sizes(blob, theirs)
    checked = (blob, resized[-1], blob)
    # With a fresh net of OpenCV's, whose PriorBox keeps the steps of the first size that it sees.
    error = max(max(map(error_of, ours(each), read(cv2.dnn, folder)(each))) for each in checked)
    starts = [partial(read_and_run, library, folder) for library in (doppio.dnn, cv2.dnn)]
    times = (
        milliseconds(starts, [blob]),
        milliseconds([ours, theirs], [blob] * SIZES),
        milliseconds([ours, theirs], resized),
    )
    cells = " | ".join(f"{mine:.3g} / {other:.3g}" for mine, other in times)
    print(f"| {folder.name} | {error:.1e} | {cells} |", flush=True)
    return error <= TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=doppio.get_num_threads())
    options = parser.parse_args()
    folders = sorted(file.parent for file in options.folder.glob("**/deploy.prototxt"))
    if not folders:
        parser.error(f"there is no deploy.prototxt in {options.folder}, or in a folder below it.")
    caffe.init_log(2)
    cv2.setNumThreads(options.threads)
    doppio.set_num_threads(options.threads)
    print(f"Milliseconds of Doppio / OpenCV {cv2.__version__}, on {options.threads} threads.\n")
    print("| Model | Error | Reading and first pass | A pass | A pass at a new size |")
    print("| --- | --- | --- | --- | --- |")
    agreements = [compare(folder) for folder in folders]
    sys.exit(0 if all(agreements) else 1)


if __name__ == "__main__":
    main()
