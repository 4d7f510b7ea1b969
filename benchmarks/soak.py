"""Runs one long command, and reports its memory over time and any process that outlives it."""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import time
import uuid
from collections import Counter
from pathlib import Path

from measuring import header, row
from runner_trial import memory_of

SAMPLING_SECONDS = 0.5
PARTS = 6


def marked(mark: str) -> dict[int, str]:
    """The processes whose environment has the mark, with the names of their programs."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark.encode() in (folder / "environ").read_bytes():
                found[int(folder.name)] = (folder / "exe").readlink().name
    return found


def sample(mark: str) -> Counter[str]:
    """The bytes that the processes of each program have."""
    sizes: Counter[str] = Counter()
    for process, name in marked(mark).items():
        size = memory_of(process)
        sizes.update({name: size, "all": size})
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="pathcomb, and its arguments")
    command = parser.parse_args().command or parser.error("name the command")
    mark, started, samples = uuid.uuid4().hex, time.monotonic(), []
    with subprocess.Popen(command, env={**os.environ, "SOAK_MARK": mark}, stdout=sys.stderr) as process:
        while process.poll() is None:
            samples.append(sample(mark))
            time.sleep(SAMPLING_SECONDS)
    minutes = (time.monotonic() - started) / 60
    names = [name for name, _ in sum(samples, Counter()).most_common(4)]
    header("minutes", *(f"{name}: median MB (peak)" for name in names))
    for part in range(PARTS):
        if stretch := samples[part * len(samples) // PARTS : (part + 1) * len(samples) // PARTS]:
            sizes = ([it[name] / 1e6 for it in stretch] for name in names)
            cells = (f"{statistics.median(it):.0f} ({max(it):.0f})" for it in sizes)
            row(f"{part * minutes / PARTS:.1f} to {(part + 1) * minutes / PARTS:.1f}", *cells)
    left = marked(mark)
    print(f"\nStatus {process.returncode}. Processes left: {left or 'none'}.")
    sys.exit(bool(left) or process.returncode not in (0, 1))


if __name__ == "__main__":
    main()
