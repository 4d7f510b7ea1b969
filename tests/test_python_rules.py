"""Interface rules on Python's classes, and on those of its library."""

import pytest
from harness import marked


@pytest.fixture(scope="module")
def plant(new_project):
    return new_project("python_rules")


def test_exactly_the_marked_calls_break_their_rules_and_replay(plant):
    search = plant.check("plant.py", "--rules", "plant.toml", runs=60, status=1)
    assert search.findings == marked(plant / "plant.py", "BUG")
    assert all(finding["confirmed"] for finding in search.result["findings"])
    calls = search.finding("restart")["rule"]["calls"]
    assert [call["note"] for call in calls] == ["open", "shut", "shut"]


def test_a_case_that_breaks_a_rule_is_listed_but_not_run(plant):
    plant.cover("plant.py::swap", "--rules", "plant.toml", runs=30)
    (file,) = (plant / "tests").glob("test_*.py")
    assert "run=False" in file.read_text()
    assert "1 passed, 1 xfailed" in plant.pytest().stdout


@pytest.mark.parametrize(
    ("right", "wrong", "advice"),
    [
        ('"Meter"', '"Metre"', "`Meter`"),
        ("litres !=", "liters !=", "`litres`"),
        ("write*", "writ*", "`write`"),
    ],
)
def test_a_misspelt_name_is_an_error_with_a_suggestion(plant, right, wrong, advice):
    plant.write("wrong.toml", plant.read("plant.toml").replace(right, wrong))
    done = plant.pathcomb("check", "plant.py", "--rules", "wrong.toml", "--runs", 1, status=2)
    assert f"did you mean {advice}" in done.stderr
