"""The JSON result, the table of coverage, and getting the same output twice."""

import shutil

from harness import marked


def test_the_fields(project):
    result = project.add("misc/gates.py").cover("gates.py", "--seed", 5, "--no-fuzz").result
    assert (result["format"], result["command"], result["seed"]) == (1, "cover", 5)
    assert (result["reproducible"], result["interrupted"]) == (True, False)
    assert result["findings"] == result["incidents"] == []

    (target,) = result["targets"]
    assert (target["name"], target["file"], target["line"]) == ("gates", "gates.py", 4)
    assert target["pruned"] == target["divergences"] == 0
    statistics = target["statistics"]
    assert target["runs"] >= statistics["traced_runs"] >= statistics["paths"] > 1
    assert statistics["path_lengths"] == {"min": 3, "mean": 3, "max": 3}
    assert statistics["queries"] == statistics["sat"] + statistics["unsat"] + statistics["unknown"] > 0
    assert statistics["cache_hits"] <= statistics["queries"]
    assert {"solver_seconds", "run_seconds", "solver_calls", "concretised"} <= statistics.keys()

    (file,) = result["files"]
    assert file["test_file"] == "tests/test_gates.py"
    assert f"{file['tests']} passed" in project.pytest().stdout
    assert file["coverage"]["covered_lines"] == list(range(4, 13))
    assert file["coverage"]["branches"] == file["coverage"]["covered_branches"] == 6


def test_each_missed_line_has_its_reason(project):
    search = project.add("misc/missed.py").cover("missed.py")
    assert search.missed == marked(project / "missed.py", "MISSED")
    assert "infeasible" in search.stdout
    assert "sha256" in search.stdout


def test_a_line_that_needs_more_runs_is_put_down_to_the_budget(project):
    search = project.add("misc/gates.py").cover("gates.py", runs=1)
    assert {reason for _, reason in search.missed} == {"budget"}
    assert "budget" in search.stdout


def test_the_table_has_a_row_for_each_file(project):
    search = project.add("misc/gates.py", "misc/observed.py").cover(".")
    rows = [line.split() for line in search.stdout.splitlines()]
    assert ["9/9", "100%", "6/6", "100%"] in [row[1:5] for row in rows if row and row[0].endswith("gates.py")]
    assert "test_observed.py" in search.stdout


def test_a_budget_of_runs_gives_the_same_output_with_any_number_of_jobs(project):
    project.add("cover/strings.py", "cover/classes.py", "cover/unannotated.py", "check/faulty.py")

    def output(jobs):
        search = project.cover(".", "--seed", 3, runs=100, jobs=jobs)
        for target in search.result["targets"]:
            del target["statistics"]["solver_seconds"], target["statistics"]["run_seconds"]
        tests = {path.name: path.read_text() for path in (project / "tests").glob("*.py")}
        shutil.rmtree(project / "tests")
        assert search.result["reproducible"] is True
        assert len(tests) == 4
        return tests, search.stdout, search.result

    assert output(jobs=1) == output(jobs=2)


def test_a_reason_names_nothing_of_ours(project):
    project.write(
        "m.py",
        "from typing import Callable\n"
        "def h(f: Callable[[int], int]):\n    if f(1) - f(2) == 4242:\n        return 1\n",
    )
    assert "<locals>" not in project.cover("m.py").stdout
