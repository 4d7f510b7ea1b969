"""Counts the runs that guided and random search need to break the rule of each protocol program."""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

PROTOCOLS = Path(__file__).parent.parent / "tests" / "fixtures" / "protocols"
SEARCHES = {
    "guided": ["--no-fuzz"],
    "random": ["--no-fuzz", "--strategy", "random"],
    "default": [],
    "mutation": ["--no-solver"],
}


def runs_needed(pathcomb: str, program: Path, options: list[str], most: int) -> int:
    """The runs of all targets up to the finding. A search that misses it counts as `most`."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "result.json")
        command = [pathcomb, "check", program, "--rules", program.with_suffix(".toml"), "--json", report]
        limits = ["--runs", str(most), "--max-findings", "1", "--prune", "none"]
        done = subprocess.run(
            [*map(str, command), *limits, *options], capture_output=True, text=True, cwd=folder
        )
        if done.returncode > 1:
            raise SystemExit(done.stderr)
        result = json.loads(report.read_text())
    is_found = any(finding["kind"] == "rule" and finding["confirmed"] for finding in result["findings"])
    return min(most, sum(target["runs"] for target in result["targets"])) if is_found else most


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, help="each beside a rule file of its name")
    parser.add_argument("--pathcomb", default="pathcomb")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=5000, help="where a search is given up")
    parser.add_argument("--searches", nargs="+", choices=SEARCHES, default=["guided", "random"])
    arguments = parser.parse_args()
    programs = arguments.programs or sorted(path for path in PROTOCOLS.glob("*.*") if path.suffix != ".toml")
    print(
        "program", *(f"{name}: median (misses)" for name in arguments.searches), "first / second", sep=" | "
    )
    ratios = []
    for program in programs:
        medians, cells = [], []
        for name in arguments.searches:
            seeds = (["--seed", str(seed), *SEARCHES[name]] for seed in range(arguments.seeds))
            counts = [runs_needed(arguments.pathcomb, program.resolve(), it, arguments.runs) for it in seeds]
            medians.append(statistics.median(counts))
            cells.append(f"{medians[-1]:g} ({counts.count(arguments.runs)})")
        ratios.append(medians[0] / medians[min(1, len(medians) - 1)])
        print(program.name, *cells, f"{ratios[-1]:.3f}", sep=" | ", flush=True)
    print(f"median ratio {statistics.median(ratios):.3f}; {sum(it <= 0.2 for it in ratios)} at most a fifth")


if __name__ == "__main__":
    main()
