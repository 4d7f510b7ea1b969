"""Assertions, assumptions and configured types in C."""

import re

import pytest
from c_harness import bugs, confirmed
from harness import clangs

HINTED = """struct job { int parts; };
int run(void *context, int shift) { return (1 << shift % 8) / (((struct job *)context)->parts ^ 7); }
"""


def test_preconditions_filter_inputs_and_later_claims_are_checked(project):
    search = project.add("c/contracts.c").cover("contracts.c", runs=40)
    assert confirmed(search) == bugs(project, "contracts.c")
    calls = re.findall(
        r"\((?:asserted|builtin|harnessed|unreachable)\(([^)]*)\)", project.read("tests/test_contracts.c")
    )
    assert len(calls) >= 4
    assert [call for call in calls if re.search(r"(^|, )(0|-|INT_MIN)", call)] == []
    project.run(clangs()[-1], "-Itests/test_contracts_inputs", "tests/test_contracts.c", "-o", "run-tests")
    project.run("./run-tests")


def hinted(project, hints):
    project.write("job.c", HINTED)
    project.write("pathcomb.toml", f"[types]\n{hints}\n")
    return project


def test_a_hint_says_what_a_pointer_is_to_and_narrows_an_integer(project):
    hinted(project, 'run = { context = "struct job *", shift = "uint8_t" }\n"*" = { shift = "list[int]" }')
    assert confirmed(project.check("job.c", runs=40, status=1)) == {("job.c", 2, "division-by-zero")}


@pytest.mark.parametrize(
    ("hint", "message"),
    [('context = "struct jb *"', "did you mean `struct job`"), ('shift = "char *"', "declared as `int`")],
)
def test_a_hint_that_cannot_hold_is_an_error(project, hint, message):
    assert message in hinted(project, f"run = {{ {hint} }}").pathcomb("check", "job.c", status=2).stderr
