"""The benchmark runner and its statistics."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PYTHON, required

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"
sys.path.append(str(BENCHMARKS))

import statistics_of_ranks as ranks  # noqa: E402
from runner import joined  # noqa: E402
from runner_report import mean_coverage, report  # noqa: E402
from runner_trial import Trial, memory_of_tree  # noqa: E402


def test_samples_without_ties_give_the_known_values():
    first, second = [19, 22, 16, 29, 24], [20, 11, 17, 12]
    assert (ranks.mann_whitney_u(first, second), ranks.mann_whitney_u(second, first)) == (17, 3)
    assert ranks.a12(first, second) == 0.85
    # Of the 126 ways to split nine values, 7 have a U of 3 or less. With the correction, z is 6.5 / 4.0825.
    assert ranks.p_value(first, second) == pytest.approx(14 / 126)
    assert ranks.approximate_p_value(first, second) == pytest.approx(0.11135, abs=1e-5)
    assert ranks.p_value(range(5), range(5, 10)) == pytest.approx(2 / 252)
    assert ranks.quartiles([5, 1, 4, 2, 3]) == (2, 3, 4) and ranks.quartiles([7]) == (7, 7, 7)


def test_ties_are_tested_as_by_trying_every_split():
    values = [1, 2, 2, 3, 5, 2, 3, 5, 5, 5, 8]

    def distance(chosen):
        rest = [value for index, value in enumerate(values) if index not in chosen]
        return abs(ranks.mann_whitney_u([values[index] for index in chosen], rest) - 15)

    distances = list(map(distance, itertools.combinations(range(11), 5)))
    expected = sum(it >= distances[0] for it in distances) / len(distances)
    assert ranks.p_value(values[:5], values[5:]) == pytest.approx(expected)
    assert ranks.a12([1, 2], [2, 3]) == 0.125
    assert ranks.p_value([4] * 3, [4] * 3) == ranks.p_value([4] * 30, [4] * 30) == 1
    # The ties take the variance from 4575 to 3432.2, and U is 150 from its mean.
    assert ranks.p_value([0] * 20 + [1] * 10, [0] * 10 + [1] * 20) == pytest.approx(0.01072, abs=1e-5)


def test_the_report_tells_a_faster_variant_from_an_equal_one():
    def trial(variant, seed, at):
        timelines = [[(0, 5), (at + seed / 100, 10), (4, 10)]]
        return Trial("a.py", variant, seed, seconds=4, lines=10, covered_lines=10, timelines=timelines)

    assert mean_coverage(trial("slow", 0, 2), 4) == 75
    trials = [trial(name, seed, at) for name, at in (("slow", 2), ("fast", 0.5)) for seed in range(5)]
    lines = list(report(trials, ["slow", "fast"]))
    assert "| fast | mean coverage % | 1.00 | 1 | 0 | 0 |" in lines
    assert "| fast | coverage % | 0.50 | 0 | 0 | 1 |" in lines
    assert "| a.py | slow | 50 | 50 | 50 | 100 | 100 |" in lines


def test_a_variant_replaces_a_common_option():
    words = joined(["--time", "5", "--jobs", "1", "--no-fuzz", "--", "-DA"], ["--jobs=2", "--", "-DB"])
    assert " ".join(words) == "--time 5 --no-fuzz --jobs=2 -- -DA -DB"


def test_the_memory_of_a_grandchild_counts():
    holder = "data = b'x' * 50_000_000; print(flush=True); input()"
    command = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, holder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        assert 50e6 < memory_of_tree(shell.pid) < 100e6
        shell.communicate(b"\n")


def test_the_runner_measures_a_folder_and_resumes(project):
    project.write(
        "subjects/sign.py", "def sign(n: int):\n    if n * 3 == 999:\n        return 1\n    return 0\n"
    )

    def run(options="--time 300", status=0):
        variants = ["--variant", "auto=", "--variant", "dfs=--strategy dfs", "--seeds", 2]
        chosen = ["--pathcomb", required("PATHCOMB"), f"--options={options} --jobs 1 --python {PYTHON}"]
        command = [
            sys.executable,
            "-B",
            BENCHMARKS / "runner.py",
            "subjects",
            "--out",
            "out",
            "--command",
            "check",
        ]
        return project.run(*command, *variants, *chosen, status=status)

    text = run().stdout
    assert text == project.read("out/report.md")
    for part in (
        "- hardware: ",
        "| sign.py | dfs | 2 | 100 | ",
        "## Coverage over time",
        "| dfs | runs/s | ",
    ):
        assert part in text
    lines = project.read("out/trials.jsonl").splitlines(keepends=True)
    assert len(lines) == 4
    assert all(
        trial["runs"] >= 2 and trial["peak_bytes"] and trial["timelines"] for trial in map(json.loads, lines)
    )

    project.write("out/trials.jsonl", "".join(lines)[:-20])
    assert run().stderr == "[4/4] sign.py, dfs, seed 1\n"
    assert project.read("out/trials.jsonl").splitlines(keepends=True)[:-1] == lines[:3]
    assert "name another --out" in run("--time 200", status=1).stderr
    assert [path.name for path in (project / "subjects").iterdir()] == ["sign.py"]


def test_a_soak_names_the_processes_that_are_left(project):
    soak = [sys.executable, "-B", BENCHMARKS / "soak.py", "sh", "-c"]
    assert "Status 0. Processes left: none." in project.run(*soak, "true").stdout
    # The reader ends once this test opens its pipe.
    left = project.run(*soak, "mkfifo pipe; cat pipe >/dev/null 2>&1 &", status=1).stdout
    project.run("sh", "-c", ": > pipe")
    assert "Status 0. Processes left: {" in left
