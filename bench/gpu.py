"""Times training on GPU 0 beside PyTorch, with channels-last images, at each precision.

Both wait for the GPU after every step.
"""

import argparse
import gc
import json
import math
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import peer
from catalog import NETS

BATCH_SIZES = {
    "lenet": 256,
    "alexnet": 256,
    "squeezenet": 128,
    "mobilenet": 128,
    "resnet50": 128,
    "vgg16": 64,
    "gpt2": 16,
}
PRECISIONS = ["BF16", "TF32", "FLOAT32"]
# For each peer and precision, the least geometric mean of the speed-ups.
TARGETS = {
    "channels-last": {"BF16": 1.3, "TF32": 1.2, "FLOAT32": 1.2},
    "compile": dict.fromkeys(PRECISIONS, 1.0),
}


def gpt2_small() -> str:
    """The net of nets/transformer_train.prototxt, at the sizes of GPT-2 small."""
    lines = (NETS / "transformer_train.prototxt").read_text().splitlines(keepends=True)
    block = [line for line in lines if 'name: "block1_' in line]
    start = lines.index(block[0])
    blocks = (
        "".join(block)
        .replace("block1_", f"block{number}_")
        .replace('"stream1"', f'"stream{number}"')
        .replace('"stream0"', f'"stream{number - 1}"')
        for number in range(1, 13)
    )
    head = "".join(line for line in lines[start:] if 'name: "block' not in line)
    text = "".join([*lines[:start], *blocks, head.replace('"stream2"', '"stream12"')])
    sizes = {"64": 1024, "128": 768, "256": 50257, "512": 3072, "4": 12}
    return re.sub(
        r"(dim: \d+ dim|input_dim|num_output|num_heads): (\d+)",
        lambda size: f"{size[1]}: {sizes[size[2]]}",
        text,
    )


def write_net(net: str, precision: str, folder: Path) -> Path:
    text = gpt2_small() if net == "gpt2" else (NETS / f"{net}_train.prototxt").read_text()
    text = re.sub(r"(shape \{ dim: )\d+", rf"\g<1>{BATCH_SIZES[net]}", text)
    path = folder / f"{net}.prototxt"
    path.write_text(f"precision: {precision}\n{text}")
    return path


def doppio_ms(arguments: argparse.Namespace, model: Path) -> float:
    """NaN for a run that fails, so that the others are still measured."""
    command = [str(arguments.doppio), "time", f"--model={model}", "--gpu=0", "--update", "--json"]
    command.append(f"--seconds={arguments.seconds}")
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if run.returncode != 0:
        print(f"{shlex.join(command)} ended with {run.returncode}.", file=sys.stderr)
        return math.nan
    print(f"{shlex.join(command)}: {run.stdout}", file=sys.stderr)
    return float(json.loads(run.stdout)["step_ms"])


def pytorch_ms(arguments: argparse.Namespace, model: Path, precision: str) -> float:
    """In this process, as importing PyTorch takes longer than timing it."""
    import torch

    job = argparse.Namespace(
        peer=arguments.peer,
        net=str(model),
        precision=precision,
        gpu=True,
        threads=torch.get_num_threads(),
    )
    milliseconds = peer.median_step_ms(peer.torch_step(job), arguments.seconds)
    torch.compiler.reset()
    gc.collect()
    torch.cuda.empty_cache()
    return milliseconds


def print_rows(arguments: argparse.Namespace, precision: str, folder: Path) -> list[str]:
    """Returns what went wrong."""
    problems = []
    speedups = []
    for net in arguments.nets:
        model = write_net(net, precision, folder)
        ours = doppio_ms(arguments, model)
        theirs = pytorch_ms(arguments, model, precision)
        speedups.append(theirs / ours)
        print(
            f"| {net} | {BATCH_SIZES[net]} | {precision} | {theirs:.2f} | {ours:.2f} "
            f"| {speedups[-1]:.2f} |",
            flush=True,
        )
        if math.isnan(ours):
            problems.append(f"A run of {net} in {precision} failed.")
    mean = statistics.geometric_mean(speedups) if not problems else math.nan
    print(f"| Geometric mean | | {precision} | | | {mean:.2f} |", flush=True)
    target = TARGETS[arguments.peer][precision]
    if mean < target and not arguments.no_target:
        problems.append(f"The mean is below {target} in {precision}.")
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--doppio", type=Path, required=True)
    parser.add_argument("--nets", nargs="+", choices=BATCH_SIZES, default=list(BATCH_SIZES))
    parser.add_argument("--precisions", nargs="+", choices=PRECISIONS, default=PRECISIONS)
    parser.add_argument("--peer", choices=TARGETS, default="channels-last", help="PyTorch's mode")
    parser.add_argument("--seconds", type=float, default=1, help="the length of one measurement")
    parser.add_argument("--no-target", action="store_true", help="fail only if a run fails")
    arguments = parser.parse_args()
    print("| Net | Batch | Precision | PyTorch, ms | Doppio, ms | Speed-up |")
    print("| --- | ---: | --- | ---: | ---: | ---: |", flush=True)
    problems = []
    with tempfile.TemporaryDirectory() as scratch:
        for precision in arguments.precisions:
            problems += print_rows(arguments, precision, Path(scratch))
    if problems:
        print("\n".join(problems))
        sys.exit(1)


if __name__ == "__main__":
    main()
