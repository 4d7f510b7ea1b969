"""`check` reports the bugs that there are, and no others."""

import pytest
from harness import PYTHON, marked


@pytest.fixture(scope="module")
def faulty(new_project):
    project = new_project("check/faulty.py")
    return project, project.check("faulty.py", status=1)


def test_exactly_the_marked_lines_are_reported_once_each(faulty):
    project, search = faulty
    assert search.findings == marked(project / "faulty.py", "BUG")
    assert len(search.result["findings"]) == len(search.findings)
    assert all(finding["confirmed"] for finding in search.result["findings"])


@pytest.mark.parametrize(
    ("target", "call"),
    [
        ("per_guest", "per_guest(0, 1, 1)"),
        ("weekday", "weekday(5)"),
        ("rebate", "rebate(50123)"),
        ("initial", "initial(None)"),
        ("rate", 'rate("")'),
        ("longest_gap", "longest_gap([0, 0, 0])"),
    ],
)
def test_the_input_is_the_smallest(faulty, target, call):
    _, search = faulty
    assert search.finding(target)["reproducer"]["code"].splitlines()[-1] == call


def test_a_finding_shows_its_place_its_line_and_a_call(faulty):
    _, search = faulty
    assert f"faulty.py:{search.finding('per_guest')['line']}: division-by-zero" in search.stdout
    assert "return bill // (guests - absent)" in search.stdout
    assert "per_guest(0, 1, 1)" in search.stdout


def test_each_call_can_be_pasted(faulty):
    project, search = faulty
    for finding in search.result["findings"]:
        traceback = project.run(PYTHON, "-c", finding["reproducer"]["code"], status=1).stderr
        assert f'faulty.py", line {finding["line"]},' in traceback


def test_no_tests_are_written(faulty):
    project, _ = faulty
    assert not (project / "tests").exists()


def test_deliberate_raises_wrong_guesses_and_private_state_raise_no_alarm(project):
    assert project.add("check/sound.py").check("sound.py", runs=500).result["findings"] == []


def test_a_failure_in_a_library_is_placed_in_the_users_code(project):
    project.write(
        "mean.py", "import statistics\n\n\ndef mean(ns: list[int]):\n    return statistics.mode(ns)\n"
    )
    assert project.check("mean.py", status=1).findings == {(5, "exception")}


def test_a_cycle_or_a_function_of_our_making_is_no_finding(project):
    project.write(
        "m.py",
        "from __future__ import annotations\n"
        "from dataclasses import dataclass\n"
        "@dataclass\n"
        "class Link:\n"
        "    rest: Link | None = None\n"
        "def length(link: Link | None) -> int:\n"
        "    return 0 if link is None else 1 + length(link.rest)\n"
        "def twice(step):\n"
        "    return step(step('text'))\n",
    )
    assert project.check("m.py").findings == set()
