"""What a result must say of the machine and the software that gave it."""

import math
import os
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path


def processor() -> str:
    found = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def default_threads() -> int:
    """Doppio's rule: OMP_NUM_THREADS, else what the affinity mask and the CPU quota allow."""
    if (chosen := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        return int(chosen)
    cores = len(os.sched_getaffinity(0))
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        files = [Path("/sys/fs/cgroup", name) for name in names]
        words = [word for file in files if file.exists() for word in file.read_text().split()]
        if len(words) == 2 and words[0].isdigit():
            return min(cores, math.ceil(int(words[0]) / int(words[1])))
    return cores


def doppio_version() -> str:
    command = ["git", "-C", str(Path(__file__).parent), "describe", "--always", "--dirty"]
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return "unversioned"


def versions(peers: list[str]) -> dict[str, str]:
    """Raises metadata.PackageNotFoundError if this Python lacks a peer."""
    packages = {"ort": "onnxruntime", "openvino": "openvino"}
    needed = dict.fromkeys(["torch", *(packages[peer] for peer in peers if peer in packages)])
    return {"Doppio": doppio_version()} | {name: metadata.version(name) for name in needed}
