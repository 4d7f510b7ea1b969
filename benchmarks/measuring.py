"""What the benchmarks of speed share: one measured command, and tables."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SUBJECTS = Path(__file__).parent.resolve() / "subjects"


@dataclass
class Measured:
    seconds: float
    result: dict[str, Any]

    def total(self, field: str) -> float:
        """The sum over all targets of one of their fields or statistics."""
        return float(sum({**it, **it["statistics"]}[field] for it in self.result["targets"]))

    def is_exhausted(self) -> bool:
        return all(target["stop"] == "exhausted" for target in self.result["targets"])


def measure(command: Sequence[str | Path], *options: str) -> Measured:
    """Runs pathcomb in an empty folder, so paths must be absolute."""
    with tempfile.TemporaryDirectory() as folder:
        words = [*map(str, command), *options, "--no-store", "--no-config", "--json", "result.json"]
        started = time.monotonic()
        done = subprocess.run(words, capture_output=True, text=True, cwd=folder, check=False)
        seconds = time.monotonic() - started
        if done.returncode not in (0, 1):
            raise SystemExit(done.stderr)
        return Measured(seconds, json.loads(Path(folder, "result.json").read_text()))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    row(*names)
    print("|---" * len(names) + "|")


def summary(ratios: Iterable[float]) -> None:
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.1f}")
