"""Runs `bazel test` with the given arguments, and ends with the line "N passed, N failed".

Bazel counts test programs; this counts their cases. A program that writes no report of its own is
one case. A crash, a timeout and a target that does not build are each one failed case.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

Event = dict[str, Any]


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if case.find("skipped") is not None or case.get("status") == "notrun":
        return "skipped"
    return "passed"


def count_report(uri: str) -> Counter[str]:
    """Counts the cases of an XML report, or none if the program died while writing it."""
    try:
        report = ElementTree.parse(unquote(urlparse(uri).path))
    except (OSError, ElementTree.ParseError):
        return Counter()
    return Counter(outcome(case) for case in report.iter("testcase"))


def count_run(result: Event) -> Counter[str]:
    """Counts the cases of one run of a test program."""
    counts: Counter[str] = Counter()
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            counts += count_report(output["uri"])
    if result["status"] != "PASSED":
        counts["failed"] = max(counts["failed"], 1)
    return counts


def is_unbuilt_target(event: Event) -> bool:
    return "targetCompleted" in event["id"] and not event.get("completed", {}).get("success")


def count_events(events: list[Event]) -> Counter[str]:
    """Counts the cases in a stream of Bazel's Build Event Protocol."""
    counts: Counter[str] = Counter()
    for event in events:
        if "testResult" in event:
            counts += count_run(event["testResult"])
        elif is_unbuilt_target(event):
            counts["failed"] += 1
    return counts


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "events.json")
        log.touch()
        command = ["bazel", "test", "--keep_going", f"--build_event_json_file={log}"]
        status = subprocess.run([*command, *sys.argv[1:]], check=False).returncode
        with log.open(encoding="utf-8") as lines:
            counts = count_events([json.loads(line) for line in lines])
    if status != 0:
        counts["failed"] = max(counts["failed"], 1)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
