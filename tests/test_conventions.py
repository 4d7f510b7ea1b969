"""Preconditions, invariants, and the conventions of PyExZ3."""

import pytest
from harness import marked

SIGN = """\
def sign(n):
    if n < 0:
        return -1
    if n > 500:
        return 1
    return 1


def {oracle}():
    return {results}
"""


def test_preconditions_and_invariants_filter_inputs(project):
    search = project.add("conventions/guarded.py").check("guarded.py", status=1)
    assert search.findings == marked(project / "guarded.py", "BUG")
    assert search.finding("nth")["reproducer"]["code"].endswith("nth(3)\n")
    assert {target["name"] for target in search.result["targets"]} == {
        "split",
        "nth",
        "Grid.__init__",
        "Span.density",
        "Span.slice",
    }


def test_symbolic_and_concrete_work_without_pyexz3(project):
    search = project.add("conventions/decorated.py").cover("decorated.py")
    oracle = search.target("decorated")["oracle"]
    assert sorted(oracle["found"]) == ['"other"', '"sum"']
    assert oracle["missing"] == oracle["unexpected"] == []
    assert " passed" in project.pytest().stdout


@pytest.mark.parametrize(
    ("oracle", "results", "missing", "unexpected"),
    [
        ("expected_result", "[1, -1, 1]", [], []),
        ("expected_result", "[1, -1]", [], ["1"]),
        ("expected_result_set", "{1, -1}", [], []),
        ("expected_result_set", "{1, -1, 0}", ["0"], []),
        ("expected_result_set", "{1}", [], ["-1"]),
    ],
)
def test_the_oracle_takes_one_result_for_each_path(project, oracle, results, missing, unexpected):
    project.write("sign.py", SIGN.format(oracle=oracle, results=results))
    differs = bool(missing or unexpected)
    search = project.check("sign.py", status=int(differs))
    verdict = search.target("sign")["oracle"]
    assert (verdict["missing"], verdict["unexpected"]) == (missing, unexpected)
    assert search.findings == ({(9, "assertion")} if differs else set())
