"""Times Doppio beside PyTorch and ONNX Runtime, on the same nets and threads, in float32.

Every measurement is a fresh process. The runners take turns, so that a machine that changes speed
treats them alike, and a result is the median over the rounds. To use an existing Python that has
bench/requirements.txt, set DOPPIO_BENCH_PYTHON to its path.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Collection
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError
from pathlib import Path

import machine
from measure import NETS, Bench, RunError, Sample
from report import Comparison, table

JOBS = {"train": "Training", "infer": "Inference"}
PEERS = {
    "eager": ["train", "infer"],
    "channels-last": ["train", "infer"],
    "compile": ["train", "infer"],
    "ort": ["infer"],
}


def some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        for name in names:
            if name not in choices:
                raise argparse.ArgumentTypeError(f'"{name}" is not one of {", ".join(choices)}.')
        return names

    return parse


def positive(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number above 0.')
    return int(text)


def parse_arguments() -> argparse.Namespace:
    nets = sorted(path.stem.removesuffix("_train") for path in NETS.glob("*_train.prototxt"))
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--nets", type=some_of(nets), default=",".join(nets), help="of bench/nets")
    add("--jobs", type=some_of(JOBS), default="train,infer", help="training includes the update")
    add("--peers", type=some_of(PEERS), default="eager,channels-last,ort", help="also: compile")
    add("--rounds", type=positive, default=3, help="measurements of each runner")
    add("--seconds", type=float, default=3, help="the length of one, after its warm-up")
    add("--threads", type=positive, default=machine.default_threads(), help="for every runner")
    add("--json", type=Path, metavar="FILE", help="where to save every measurement")
    add("--doppio", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for job in arguments.jobs:
        if not any(job in PEERS[peer] for peer in arguments.peers):
            parser.error(f"none of these peers can {job}: change --peers or --jobs.")
    if arguments.json and not arguments.json.parent.is_dir():
        parser.error(f"--json: there is no folder {arguments.json.parent}.")
    return arguments


def compare(bench: Bench, job: str, net: str, peers: list[str], rounds: int) -> Comparison:
    runners = ["doppio", *(peer for peer in peers if job in PEERS[peer])]
    samples: dict[str, list[Sample]] = {runner: [] for runner in runners}
    for turn in range(rounds):
        first = turn % len(runners)
        for runner in runners[first:] + runners[:first]:
            sample = bench.measure(runner, net, job)
            samples[runner].append(sample)
            print(f"{job} {net} {runner}: {sample.step_ms:.2f} ms", file=sys.stderr)
    return Comparison(job, net, samples)


def print_report(
    comparisons: list[Comparison], arguments: argparse.Namespace, versions: dict[str, str]
) -> None:
    print(f"{machine.processor()}; threads: {arguments.threads}; rounds: {arguments.rounds}.")
    print(", ".join(f"{name} {version}" for name, version in versions.items()) + ".")
    print("Times are of one step. The speed-up is over the fastest peer; memory is peak RSS.")
    for job in arguments.jobs:
        print(f"\n### {JOBS[job]}\n")
        print(table([each for each in comparisons if each.job == job]))


def save(
    comparisons: list[Comparison], arguments: argparse.Namespace, versions: dict[str, str]
) -> None:
    record = {
        "processor": machine.processor(),
        "threads": arguments.threads,
        "versions": versions,
        "results": [
            asdict(each) | {"speedup": each.speedup(), "memory_ratio": each.memory_ratio()}
            for each in comparisons
        ],
    }
    arguments.json.write_text(json.dumps(record, indent=2) + "\n")


def main() -> None:
    arguments = parse_arguments()
    versions = machine.versions()
    with tempfile.TemporaryDirectory() as scratch:
        doppio = arguments.doppio.absolute()
        bench = Bench(doppio, arguments.threads, arguments.seconds, Path(scratch))
        comparisons = [
            compare(bench, job, net, arguments.peers, arguments.rounds)
            for job in arguments.jobs
            for net in arguments.nets
        ]
    print_report(comparisons, arguments, versions)
    if arguments.json:
        save(comparisons, arguments, versions)


if __name__ == "__main__":
    try:
        main()
    except RunError as error:
        sys.exit(str(error))
    except PackageNotFoundError as error:
        sys.exit(f"{sys.executable} lacks {error.name}: install bench/requirements.txt in it.")
