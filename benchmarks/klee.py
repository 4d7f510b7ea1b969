"""Times pathcomb and KLEE on the same C programs: some without inputs, and some with many paths."""

import argparse
import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from measuring import SUBJECTS, header, measure, row, summary

# As KLEE's manual compiles programs.
CLANG_FLAGS = ["-emit-llvm", "-c", "-g", "-O0", "-Xclang", "-disable-O0-optnone"]
# `check` writes no tests, so KLEE need not either. Depth first spares it memory and its searcher's own cost.
KLEE_FLAGS = ["--write-no-tests", "--search=dfs", "--use-forked-solver=false"]
FLAGS = ["--no-fuzz", "--prune=none", "--strategy=dfs", "--no-failing-allocations", "--jobs=1", "--time=600"]


@dataclass
class KleeRun:
    seconds: float
    instructions: int
    paths: int


def run_klee(arguments: argparse.Namespace, program: Path, *flags: str) -> KleeRun:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([arguments.klee_clang, *CLANG_FLAGS, program, "-o", "a.bc"], cwd=folder, check=True)
        command = [arguments.klee, *KLEE_FLAGS, *flags, "--output-dir=out", "a.bc"]
        started = time.monotonic()
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        seconds = time.monotonic() - started
        with closing(sqlite3.connect(Path(folder, "out", "run.stats"))) as database:
            (instructions,) = database.execute("SELECT max(Instructions) FROM stats").fetchone()
        paths = Path(folder, "out", "info").read_text().partition("completed paths = ")[2].split()[0]
        return KleeRun(seconds, instructions, int(paths))


def median_run(arguments: argparse.Namespace, program: Path, *flags: str) -> KleeRun:
    runs = sorted(
        (run_klee(arguments, program, *flags) for _ in range(arguments.repeats)), key=lambda it: it.seconds
    )
    return runs[len(runs) // 2]


def ours(arguments: argparse.Namespace, program: Path, field: str) -> tuple[float, float]:
    """The medians of the whole command's seconds, and of a statistic."""
    runs = [measure([arguments.pathcomb, "check", program], *FLAGS) for _ in range(arguments.repeats)]
    if not all(run.is_exhausted() for run in runs):
        raise SystemExit(f"pathcomb has not finished {program.name}")
    return statistics.median(run.seconds for run in runs), statistics.median(run.total(field) for run in runs)


def concrete(arguments: argparse.Namespace) -> None:
    header(
        "program", "million instructions", "a second, KLEE", "a second, pathcomb", "ratio", "whole commands"
    )
    ratios = []
    for program in sorted((SUBJECTS / "concrete").glob("*.c")):
        klee = median_run(arguments, program)
        seconds, running = ours(arguments, program, "run_seconds")
        millions = klee.instructions / 1e6
        ratios.append(klee.seconds / running)
        rates = (f"{millions / it:.1f}" for it in (klee.seconds, running))
        row(
            f"`{program.name}`",
            f"{millions:.0f}",
            *rates,
            f"{ratios[-1]:.0f}",
            f"{klee.seconds / seconds:.0f}",
        )
    summary(ratios)


def paths(arguments: argparse.Namespace) -> None:
    header("program", "paths, KLEE", "paths, pathcomb", "a second, KLEE", "a second, pathcomb", "ratio")
    ratios = []
    for program in sorted((SUBJECTS / "paths").glob("*.c")):
        klee = median_run(arguments, program)
        seconds, count = ours(arguments, program, "paths")
        rates = [klee.paths / klee.seconds, count / seconds]
        ratios.append(rates[1] / rates[0])
        row(
            f"`{program.name}`",
            f"{klee.paths:,}",
            *(f"{it:,.0f}" for it in (count, *rates)),
            f"{ratios[-1]:.1f}",
        )
    summary(ratios)


def main() -> None:
    tables = {"concrete": concrete, "paths": paths}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--pathcomb", default="pathcomb")
    parser.add_argument("--klee", default="klee")
    parser.add_argument("--klee-clang", default="clang-16", help="of the LLVM that KLEE was built against")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    tables[arguments.table](arguments)


if __name__ == "__main__":
    main()
