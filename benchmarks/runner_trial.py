"""One run of pathcomb, and what is measured of it."""

import contextlib
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SAMPLING_SECONDS = 0.1


@dataclass
class Trial:
    subject: str
    variant: str
    seed: int
    seconds: float = 0
    peak_bytes: int = 0
    error: str = ""
    lines: int = 0
    covered_lines: int = 0
    findings: int = 0
    runs: int = 0
    queries: int = 0
    cache_hits: int = 0
    solver_seconds: float = 0
    run_seconds: float = 0
    timelines: list[list[tuple[float, int]]] = field(default_factory=list)
    """For each file, the lines that were reached at some seconds into its search."""

    def lines_at(self, seconds: float) -> int:
        return sum(max((lines for at, lines in file if at <= seconds), default=0) for file in self.timelines)

    def measure(self, command: Sequence[str]) -> None:
        """Runs in an empty folder, so that neither the subjects nor other trials are touched."""
        with (
            tempfile.TemporaryDirectory() as folder,
            tempfile.TemporaryFile("w+", errors="replace") as errors,
        ):
            started = time.monotonic()
            with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors) as process:
                try:
                    while process.poll() is None:
                        self.peak_bytes = max(self.peak_bytes, memory_of_tree(process.pid))
                        with contextlib.suppress(subprocess.TimeoutExpired):
                            process.wait(SAMPLING_SECONDS)
                finally:
                    process.terminate()
            self.seconds = time.monotonic() - started
            report = Path(folder, "result.json")
            result = json.loads(report.read_text()) if report.exists() else None
            if result and result["interrupted"]:
                raise KeyboardInterrupt
            if result and process.returncode in (0, 1):
                self._read(result)
            else:
                errors.seek(0)
                said = [line for line in errors.read().splitlines() if line.startswith(("pathcomb", "error"))]
                self.error = f"status {process.returncode}: {said[-1] if said else 'no message'}"

    def _read(self, result: dict[str, Any]) -> None:
        for file in result["files"]:
            covered = len(file["coverage"]["covered_lines"])
            self.covered_lines += covered
            self.lines += covered + len(file["coverage"]["missed_lines"])
            if "timeline" in file:
                self.timelines.append([(sample["seconds"], sample["lines"]) for sample in file["timeline"]])
        self.findings = sum(finding["confirmed"] for finding in result["findings"])
        for target in result["targets"]:
            self.runs += target["runs"]
            self.queries += target["statistics"]["queries"]
            self.cache_hits += target["statistics"]["cache_hits"]
            self.solver_seconds += target["statistics"]["solver_seconds"]
            self.run_seconds += target["statistics"]["run_seconds"]


def memory_of_tree(root: int) -> int:
    """The bytes of a process and its descendants. A page that several of them share counts once."""
    children: dict[int, list[int]] = defaultdict(list)
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[1]
            children[int(parent)].append(int(folder.name))
    tree = [root]
    for process in tree:
        tree.extend(children[process])
    return sum(map(memory_of, tree))


def memory_of(process: int) -> int:
    # The proportional size is hidden where a process may not be traced. Its resident size is not.
    for file, label in (("smaps_rollup", b"Pss:"), ("status", b"VmRSS:")):
        with contextlib.suppress(OSError):
            for line in Path(f"/proc/{process}/{file}").read_bytes().splitlines():
                if line.startswith(label):
                    return 1024 * int(line.split()[1])
    return 0
