"""Times Doppio beside PyTorch, ONNX Runtime and OpenVINO, on the same nets, in float32.

Every measurement is a fresh process. The runners take turns, so that a machine that changes speed
treats them alike, and a result is the median over the rounds. To use an existing Python that has
bench/requirements.txt, set DOPPIO_BENCH_PYTHON to its path.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass
from importlib.metadata import PackageNotFoundError
from pathlib import Path

import machine
from chart import chart
from measure import NETS, Bench, RunError, Sample
from report import JOBS, Comparison, table

PEERS = {
    "eager": ["train", "infer"],
    "channels-last": ["train", "infer"],
    "compile": ["train"],
    "ort": ["infer"],
    "openvino": ["infer"],
}


@dataclass(frozen=True)
class Setting:
    processor: str
    threads: int
    rounds: int
    peak_gflops: float
    versions: dict[str, str]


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
    usual = ",".join(net for net in nets if net != "transformer")
    add(
        "--nets",
        type=some_of(nets),
        default=usual,
        help="of bench/nets, which has a transformer too",
    )
    add("--jobs", type=some_of(JOBS), default="train,infer", help="training includes the update")
    add("--peers", type=some_of(PEERS), default=",".join(PEERS), help="compile is slow to start")
    add("--rounds", type=positive, default=3, help="measurements of each runner")
    add("--seconds", type=float, default=3, help="the length of one, after its warm-up")
    add("--threads", type=positive, default=machine.default_threads(), help="for every runner")
    add("--json", type=Path, metavar="FILE", help="where to save every measurement")
    add("--chart", type=Path, metavar="FILE", help="where to draw the speed-ups, as SVG")
    add("--peak", type=Path, required=True, help=argparse.SUPPRESS)
    add("--doppio", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for job in arguments.jobs:
        if not any(job in PEERS[peer] for peer in arguments.peers):
            parser.error(f"none of these peers can {job}: change --peers or --jobs.")
    for file in (arguments.json, arguments.chart):
        if file and not file.parent.is_dir():
            parser.error(f"there is no folder {file.parent} for {file.name}.")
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


def print_report(comparisons: list[Comparison], setting: Setting) -> None:
    print(f"{setting.processor}; threads: {setting.threads}; rounds: {setting.rounds}.")
    print(f"Multiply-add peak: {setting.peak_gflops:.0f} GFLOP/s.")
    print(", ".join(f"{name} {version}" for name, version in setting.versions.items()) + ".")
    print("Times are of one step; memory is peak RSS. Ratios are to the best peer but OpenVINO.")
    for job in dict.fromkeys(each.job for each in comparisons):
        print(f"\n### {JOBS[job]}\n")
        print(table([each for each in comparisons if each.job == job], setting.peak_gflops))


def save(comparisons: list[Comparison], setting: Setting, file: Path) -> None:
    results = [
        asdict(each) | {"speedup": each.speedup(), "memory_ratio": each.memory_ratio()}
        for each in comparisons
    ]
    file.write_text(json.dumps(asdict(setting) | {"results": results}, indent=2) + "\n")


def main() -> None:
    arguments = parse_arguments()
    versions = machine.versions(arguments.peers)
    with tempfile.TemporaryDirectory() as scratch:
        doppio = arguments.doppio.absolute()
        bench = Bench(doppio, arguments.threads, arguments.seconds, Path(scratch))
        peak = bench.peak_gflops(arguments.peak)
        comparisons = [
            compare(bench, job, net, arguments.peers, arguments.rounds)
            for job in arguments.jobs
            for net in arguments.nets
        ]
    setting = Setting(machine.processor(), arguments.threads, arguments.rounds, peak, versions)
    print_report(comparisons, setting)
    if arguments.json:
        save(comparisons, setting, arguments.json)
    if arguments.chart:
        arguments.chart.write_text(chart(comparisons))


if __name__ == "__main__":
    try:
        main()
    except RunError as error:
        sys.exit(str(error))
    except PackageNotFoundError as error:
        sys.exit(f"{sys.executable} lacks {error.name}: install bench/requirements.txt in it.")
