"""Runs one long command, and reports its memory over time and any process that outlives it."""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import time
import uuid
from pathlib import Path

from measuring import header, row
from runner_trial import memory_of, memory_of_tree

SAMPLING_SECONDS = 0.5
PARTS = 6


def marked(mark: str) -> list[str]:
    """The processes whose environment has the mark, each by its id and its name."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark.encode() in (folder / "environ").read_bytes():
                found.append(f"{folder.name} {(folder / 'comm').read_text().strip()}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="pathcomb, and its arguments")
    command = parser.parse_args().command or parser.error("name the command")
    mark, started = uuid.uuid4().hex, time.monotonic()
    samples: list[tuple[float, float, int]] = []
    with subprocess.Popen(command, env={**os.environ, "SOAK_MARK": mark}, stdout=sys.stderr) as process:
        while process.poll() is None:
            samples.append(
                (memory_of(process.pid) / 1e6, memory_of_tree(process.pid) / 1e6, len(marked(mark)))
            )
            time.sleep(SAMPLING_SECONDS)
    minutes = (time.monotonic() - started) / 60
    header("minutes", "pathcomb's MB: median", "peak", "all processes' MB: median", "peak", "most processes")
    for part in range(PARTS):
        if stretch := samples[part * len(samples) // PARTS : (part + 1) * len(samples) // PARTS]:
            own, whole, counts = zip(*stretch, strict=True)
            sizes = (f"{pick(it):.0f}" for it in (own, whole) for pick in (statistics.median, max))
            row(f"{part * minutes / PARTS:.1f} to {(part + 1) * minutes / PARTS:.1f}", *sizes, max(counts))
    left = marked(mark)
    print(f"\nStatus {process.returncode}. Processes left: {', '.join(left) or 'none'}.")
    sys.exit(bool(left) or process.returncode not in (0, 1))


if __name__ == "__main__":
    main()
