"""Fine-tunes ResNet-18 on Fashion-MNIST JPEG folders with one recipe in Doppio and in PyTorch."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torchvision.datasets.folder import default_loader

from finetune_peer import for_testing, pretrained

BENCH = Path(__file__).resolve().parent
EXAMPLE = BENCH.parent / "examples" / "finetune"
DATASET = os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist")


def run(folder: Path, *command: object) -> tuple[str, float]:
    """The command's standard output, and its wall time in seconds."""
    start = time.perf_counter()
    done = subprocess.run(
        [str(word) for word in command], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout, time.perf_counter() - start


def copy_with(name: str, folder: Path, changes: dict[str, str]) -> None:
    """Copies a file of the example, with what each pattern matches replaced."""
    text = (EXAMPLE / name).read_text()
    for pattern, replacement in changes.items():
        text, count = re.subn(pattern, replacement, text)
        if count == 0:
            sys.exit(f"{EXAMPLE / name} no longer has {pattern}")
    (folder / name).write_text(text)


def score_difference(doppio: Path, weights: Path, folder: Path) -> float:
    """Between the pretrained nets' scores for one input, as a share of the largest."""
    picture = for_testing(224)(default_loader(min(folder.glob("test/*/*.jpg"))))[None]
    np.save(folder / "picture.npy", picture.numpy())
    model = [f"--model={EXAMPLE / 'resnet18.prototxt'}", "--stage=deploy", f"--weights={weights}"]
    run(folder, doppio, "predict", *model, "--blobs=scores", "--output=scores.npy", "picture.npy")
    with torch.inference_mode():
        expected = pretrained(weights).eval()(picture).numpy()
    return float(np.abs(np.load(folder / "scores.npy") - expected).max() / np.abs(expected).max())


def tune_in_doppio(
    args: argparse.Namespace, weights: Path, folder: Path, seed: int
) -> tuple[float, float]:
    split = r'"pictures"  validation_share: \S+'
    net_changes = {
        rf"{split}(?=  batch_size: 20)": '"train"',
        split: '"test"',
        r"\b224\b": str(args.size),
        'name: "fc"': 'name: "classifier"',
        "num_output: 1000": "num_output: 10",
    }
    copy_with("resnet18.prototxt", folder, net_changes)
    copy_with(
        "solver.prototxt", folder, {r"(max|interval)_epochs: .*": rf"\1_epochs: {args.epochs}"}
    )
    flags = ["--solver=solver.prototxt", f"--weights={weights}", f"--seed={seed}"]
    output, seconds = run(folder, args.doppio, "train", *flags)
    return float(re.findall(r"accuracy = (\S+)", output)[-1]), seconds


def tune_in_pytorch(
    args: argparse.Namespace, weights: Path, folder: Path, seed: int
) -> tuple[float, float]:
    """The time leaves out Python's start and its imports."""
    peer = [sys.executable, BENCH / "finetune_peer.py", weights]
    result = json.loads(run(folder, *peer, args.size, args.epochs, seed)[0])
    return result["accuracy"], result["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-finetune", description=__doc__)
    parser.add_argument("--doppio", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--write-pictures", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--pictures", type=int, default=1000, help="to train on")
    parser.add_argument("--tests", type=int, default=2000, help="other pictures, to test on")
    parser.add_argument("--size", type=int, default=64, help="the side of the net's input")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=5, help="runs of each, as accuracy varies")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        weights = Path(run(folder, EXAMPLE / "fetch.sh")[0].strip())
        run(folder, args.write_pictures, f"{DATASET}/train", args.pictures, "train")
        run(folder, args.write_pictures, f"{DATASET}/t10k", args.tests, "test")
        difference = score_difference(args.doppio, weights, folder)
        print(f"The pretrained scores differ by {difference:.1e} of the largest.\n")
        runs = [
            [tune(args, weights, folder, seed) for tune in (tune_in_doppio, tune_in_pytorch)]
            for seed in range(1, args.seeds + 1)
        ]
    print("| | Mean accuracy | By seed | Median wall time |\n| --- | ---: | --- | ---: |")
    for index, name in enumerate(("Doppio", f"PyTorch {torch.__version__}")):
        accuracies, seconds = zip(*(pair[index] for pair in runs), strict=True)
        each = ", ".join(f"{100 * accuracy:.1f}" for accuracy in accuracies)
        print(f"| {name} | {np.mean(accuracies):.1%} | {each} | {np.median(seconds):.1f} s |")


if __name__ == "__main__":
    main()
