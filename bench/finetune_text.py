"""Fine-tunes MiniLM on text with one recipe in Doppio and in PyTorch.

Unless a CSV file is given, the task is to tell which package of Python's library a line of a
docstring is from. Each run is a process of its own. Its time is that of loading the model, training
and testing, without Python's start and its imports.
"""

import argparse
import ast
import csv
import json
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer

SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
PACKAGES = ("asyncio", "email", "importlib", "logging", "unittest", "xml")
BATCH_SIZE = 32
LONGEST = 64
RATE = 1e-4
WARMUP = 0.1
WEIGHT_DECAY = 0.01

Batch = tuple[dict[str, np.ndarray], np.ndarray]
# (The model's folder, its classes, every epoch's batches, the test batches, the seed) -> accuracy.
Tuner = Callable[[str, int, list[Batch], list[Batch], int], float]


def docstring_lines() -> dict[str, str]:
    """The package of each line of six words or more."""
    documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
    packages = {}
    for package in PACKAGES:
        for path in sorted(Path(sysconfig.get_path("stdlib"), package).glob("**/*.py")):
            nodes = [] if "test" in path.parts else ast.walk(ast.parse(path.read_bytes()))
            for node in nodes:
                text = ast.get_docstring(node) if isinstance(node, documented) else None
                for words in map(str.split, (text or "").splitlines()):
                    if len(words) >= 6 and all(len(word) < 20 for word in words):
                        packages[" ".join(words)] = package
    return packages


def labelled_texts(path: Path | None) -> dict[str, str]:
    if path is None:
        return docstring_lines()
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["text"]: row["label"] for row in csv.DictReader(file)}


def doppio_tuner() -> Tuner:
    import doppio  # A process has only the library that it times.

    def tune(folder: str, classes: int, train: list[Batch], test: list[Batch], seed: int) -> float:
        model = doppio.load(folder).with_head(classes, seed=seed)
        recipe: dict[str, Any] = {"lr": RATE, "warmup": WARMUP, "weight_decay": WEIGHT_DECAY}
        model.fit(train, epochs=1, schedule="linear", seed=seed, log_dir=None, **recipe)
        return model.evaluate(test)["accuracy"]

    return tune


def pytorch_tuner() -> Tuner:
    import torch
    from transformers import BertModel

    def tune(folder: str, classes: int, train: list[Batch], test: list[Batch], seed: int) -> float:
        torch.manual_seed(seed)
        bert = BertModel.from_pretrained(folder, add_pooling_layer=False)
        head = torch.nn.Linear(bert.config.hidden_size, classes)

        def scores(x: dict[str, np.ndarray]) -> Any:
            inputs = {name: torch.from_numpy(array) for name, array in x.items()}
            mask = inputs["attention_mask"][..., None]
            return head((bert(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1))

        weights = [*bert.parameters(), *head.parameters()]
        optimizer = torch.optim.AdamW(weights, RATE, weight_decay=WEIGHT_DECAY, fused=True)
        warmup = max(int(WARMUP * len(train)), 1)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: (1 - step / len(train)) * min((step + 1) / warmup, 1)
        )
        bert.train()
        for x, y in train:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(scores(x), torch.from_numpy(y)).backward()
            optimizer.step()
            schedule.step()
        bert.eval()
        with torch.inference_mode():
            right = np.concatenate([scores(x).argmax(1).numpy() == y for x, y in test])
        return float(right.mean())

    return tune


TUNERS = {"Doppio": doppio_tuner, "PyTorch": pytorch_tuner}


def run_once(args: argparse.Namespace) -> dict[str, float]:
    """Both libraries get the same batches, each padded to its longest text."""
    labelled = labelled_texts(args.csv)
    texts = list(labelled)
    names, labels = np.unique(list(labelled.values()), return_inverse=True)
    tokenizer = Tokenizer.from_file(f"{args.folder}/tokenizer.json")
    tokenizer.enable_truncation(LONGEST)
    tokenizer.enable_padding()

    def batches(order: np.ndarray) -> list[Batch]:
        made = []
        for rows in np.split(order, range(BATCH_SIZE, len(order), BATCH_SIZE)):
            encodings = tokenizer.encode_batch([texts[row] for row in rows])
            ids = np.array([each.ids for each in encodings])
            mask = np.array([each.attention_mask for each in encodings])
            made.append(({"input_ids": ids, "attention_mask": mask}, labels[rows]))
        return made

    order = np.random.default_rng(0).permutation(len(texts))
    test, train = order[: args.tests], order[args.tests :][: args.texts]
    random = np.random.default_rng(args.seed)
    steps = [batch for _ in range(args.epochs) for batch in batches(random.permutation(train))]
    tests = batches(test)
    tune = TUNERS[args.library]()
    wall, cpu = time.perf_counter(), time.process_time()
    accuracy = tune(args.folder, len(names), steps, tests, args.seed)
    return {
        "accuracy": accuracy,
        "wall": time.perf_counter() - wall,
        "cpu": time.process_time() - cpu,
    }


def run_in_process(folder: str, library: str, seed: int) -> Any:
    flags = [f"--folder={folder}", f"--library={library}", f"--seed={seed}"]
    done = subprocess.run(
        [sys.executable, *sys.argv, *flags], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{library} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-text", description=__doc__)
    parser.add_argument("--csv", type=Path, help='with the columns "text" and "label"')
    parser.add_argument("--texts", type=int, default=800, help="to train on")
    parser.add_argument("--tests", type=int, default=1000, help="other texts, to test on")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3, help="runs of each, as accuracy varies")
    parser.add_argument("--folder", help=argparse.SUPPRESS)
    parser.add_argument("--library", choices=TUNERS, help=argparse.SUPPRESS)
    parser.add_argument("--seed", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.library:
        print(json.dumps(run_once(args)))
        return

    folder = snapshot_download(SOURCE, allow_patterns=["*.json", "model.safetensors"])
    runs = [
        {library: run_in_process(folder, library, seed) for library in TUNERS}
        for seed in range(1, args.seeds + 1)
    ]
    print("| | Mean accuracy | By seed | Median wall time | Median CPU time |")
    print("| --- | ---: | --- | ---: | ---: |")
    for library in TUNERS:
        accuracies = [run[library]["accuracy"] for run in runs]
        each = ", ".join(f"{100 * accuracy:.1f}" for accuracy in accuracies)
        wall, cpu = (np.median([run[library][kind] for run in runs]) for kind in ("wall", "cpu"))
        print(f"| {library} | {np.mean(accuracies):.1%} | {each} | {wall:.1f} s | {cpu:.1f} s |")


if __name__ == "__main__":
    main()
