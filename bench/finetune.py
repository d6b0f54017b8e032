"""Runs `doppio finetune` on Fashion-MNIST in JPEG folders, and its recipe in PyTorch."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import snapshot_download

BENCH = Path(__file__).resolve().parent
MAKE_CLASSES = BENCH.parent / "examples" / "finetune" / "make_classes.py"


def run(folder: Path, *command: object) -> tuple[str, float]:
    """The command's standard output, and its wall time in seconds."""
    start = time.perf_counter()
    done = subprocess.run(
        [str(word) for word in command], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout, time.perf_counter() - start


def recipe_of(output: Path) -> dict[str, object]:
    """What a run's net and solver say, under the names of the peer's flags."""
    text = (output / "net.prototxt").read_text() + (output / "solver.prototxt").read_text()

    def values(field: str) -> list[str]:
        return re.findall(rf"\b{field}: (\S+)", text)

    rate = float(values("base_lr")[0])
    return {
        "size": values("crop_size")[0],
        "batch_size": values("batch_size")[0],
        "epochs": values("max_epochs")[0],
        "seed": values("random_seed")[0],
        "rate": rate,
        "head_rate": rate * float(values("lr_mult")[-1]),
        "weight_decay": values("weight_decay")[0],
    }


def tune_in_both(doppio: Path, model: str, folder: Path, seed: int) -> list[tuple[float, float]]:
    """Each one's accuracy and time. PyTorch's time leaves out Python's start and its imports."""
    output = folder / f"run{seed}"
    flags = [f"--from={model}", f"--output={output}", f"--seed={seed}"]
    printed, seconds = run(folder, doppio, "finetune", "data", *flags)
    recipe = [f"--{name}={value}" for name, value in recipe_of(output).items()]
    peer = json.loads(
        run(folder, sys.executable, BENCH / "finetune_peer.py", "data", model, *recipe)[0]
    )
    accuracy = float(re.findall(r"accuracy = (\S+)", printed)[-1])
    return [(accuracy, seconds), (peer["accuracy"], peer["seconds"])]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-finetune", description=__doc__)
    parser.add_argument("--doppio", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--model", default="timm/resnet18.a1_in1k", help="one of timm's ResNets")
    parser.add_argument("--train", type=int, default=1000, help="images to train on")
    parser.add_argument("--val", type=int, default=2000, help="other images, to validate on")
    parser.add_argument("--seeds", type=int, default=5, help="runs of each, as accuracy varies")
    args = parser.parse_args()

    model = snapshot_download(args.model, allow_patterns=["*.json", "*.safetensors"])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        counts = [f"--train={args.train}", f"--val={args.val}"]
        run(folder, sys.executable, "-B", MAKE_CLASSES, "data", *counts)
        runs = [tune_in_both(args.doppio, model, folder, seed + 1) for seed in range(args.seeds)]
    print("| | Mean accuracy | By seed | Median wall time |\n| --- | ---: | --- | ---: |")
    for index, name in enumerate(("Doppio", f"PyTorch {torch.__version__}")):
        accuracies, seconds = zip(*(pair[index] for pair in runs), strict=True)
        each = ", ".join(f"{100 * accuracy:.1f}" for accuracy in accuracies)
        print(f"| {name} | {np.mean(accuracies):.1%} | {each} | {np.median(seconds):.1f} s |")


if __name__ == "__main__":
    main()
