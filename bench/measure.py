"""Measures one step of one runner, Doppio or a peer, in a fresh process."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

NETS = Path(__file__).parent / "nets"
PEER = Path(__file__).parent / "peer.py"


class RunError(Exception):
    """A program failed. The message has its command and what it wrote."""


@dataclass(frozen=True)
class Sample:
    step_ms: float
    peak_mib: float
    forward_flops: float  # Only Doppio counts them.


@dataclass(frozen=True)
class Bench:
    doppio: Path
    threads: int
    seconds: float
    scratch: Path  # Keeps the ONNX files.

    def measure(self, runner: str, net: str, job: str) -> Sample:
        model = NETS / f"{net}_{job}.prototxt"
        if runner == "doppio":
            mode = ["--update"] if job == "train" else ["--forward_only", "--phase=TEST"]
            command = [str(self.doppio), "time", f"--model={model}", "--json", *mode]
        else:
            command = [sys.executable, str(PEER), runner, str(model), f"--threads={self.threads}"]
        if runner in ("ort", "openvino"):
            command.append(f"--onnx={self._exported(model)}")
        output, peak_mib = self._run([*command, f"--seconds={self.seconds}"])
        result = json.loads(output)
        flops = sum(step["flops"] for step in result.get("steps", []))
        return Sample(result["step_ms"], peak_mib, flops)

    def peak_gflops(self, program: Path) -> float:
        return float(self._run([str(program)])[0])

    def _exported(self, model: Path) -> Path:
        onnx = self.scratch / f"{model.stem}.onnx"
        if not onnx.exists():
            self._run([sys.executable, str(PEER), "export", str(model), f"--onnx={onnx}"])
        return onnx

    def _run(self, command: list[str]) -> tuple[str, float]:
        """Returns what the command prints, and its peak resident memory in MiB.

        Linux starts a child's peak at its parent's, so this process must import nothing large.
        """
        environment = os.environ | {"OMP_NUM_THREADS": str(self.threads)}
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
            child = subprocess.Popen(command, stdout=output, stderr=log, env=environment)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode != 0:
                log.seek(0)
                raise RunError(f"{log.read()}{shlex.join(command)} ended with {child.returncode}.")
            output.seek(0)
            return output.read(), usage.ru_maxrss / 1024
