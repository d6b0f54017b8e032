#!/usr/bin/python3
"""usage: fork_definitions.py FOLDER

Each definition that has a copy in FOLDER/public/forks must build, or lack only its Python layers.
"""

import csv
import re
import subprocess
import sys
from pathlib import Path

DOPPIO = Path(__file__).resolve().parents[2] / "bazel-bin/tools/doppio"

# The nets for faces say nothing of their images' size, which is this in their papers.
FACE_SHAPE = "--shape=data=2x3x112x96"
OWN_PYTHON_LAYER = re.compile(r'unknown layer type "Python"\. Its class is ')


def inspect(definition, *flags):
    words = [DOPPIO, "inspect", f"--model={definition}", *flags]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def reasons_against(definition, phase):
    """Why it does not build, other than for Python layers. None if it is not for this phase."""
    done = inspect(definition, f"--phase={phase}")
    if "give the shape of" in done.stderr:
        done = inspect(definition, f"--phase={phase}", FACE_SHAPE)
    if "only with phase" in done.stderr:
        return None
    if done.returncode == 0:
        return []
    if done.returncode != 1:
        return [f"status {done.returncode}: {done.stderr}"]
    message = done.stderr[done.stderr.index("error: ") :].splitlines()
    return [reason for reason in message[1:] or message if not OWN_PYTHON_LAYER.search(reason)]


def main(forks):
    with (forks / "definitions.tsv").open(encoding="utf-8") as table:
        copies = [row["copy"] for row in csv.DictReader(table, delimiter="\t") if row["copy"]]
    failed = 0
    for copy in copies:
        phases = [reasons_against(forks / copy, phase) for phase in ("TEST", "TRAIN")]
        reasons = [reason for phase in phases for reason in phase or []]
        if phases == [None, None]:
            reasons = [f"{copy} builds in neither phase"]
        for reason in dict.fromkeys(reasons):
            print(reason.strip())
        failed += bool(reasons)
    print(f"{len(copies) - failed} passed, {failed} failed")
    return 1 if failed or not copies else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) / "public/forks") if len(sys.argv) == 2 else __doc__)
