"""Contracts in docstrings and decorators, and pytest's functions as properties."""

import pytest
from harness import marked


@pytest.mark.parametrize("file", ["documented.py", "decorated.py", "guarded.py", "test_laws.py"])
def test_exactly_the_marked_contracts_are_broken_and_replay(project, file):
    search = project.add(f"contracts/{file}").check(file, runs=150, status=1)
    assert search.findings == marked(project / file, "BUG")
    assert all(finding["confirmed"] for finding in search.result["findings"])
    project.pathcomb("replay", "result.json", 2, status=1)


def test_preconditions_filter_the_inputs_of_tests(project):
    project.write(
        "halves.py",
        "import icontract\n\n\n"
        "@icontract.require(lambda n: n > 500)\n"
        "def half(n: int) -> int:\n"
        '    """\n    pre: n % 2 == 0\n    post: _ != 400\n    """\n'
        "    return n // 2\n",
    )
    project.cover("halves.py", runs=40)
    project.write(
        "conftest.py",
        "import halves\n\nreal = halves.half\n\n\n"
        "def half(n):\n    assert n > 500 and n % 2 == 0 and n != 800\n    return real(n)\n\n\n"
        "halves.half = half\n",
    )
    assert "passed, 1 xfailed" in project.pytest().stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pre: n >", "the precondition `n >` cannot be read: invalid syntax"),
        ("post: lenn(_) > 0", "the postcondition `lenn(_) > 0` cannot be read: `lenn` is not defined"),
    ],
)
def test_a_contract_that_cannot_be_read_is_an_error(project, line, cause):
    project.write("bad.py", f'def f(n: int):\n    """Counts.\n\n    {line}\n    """\n    return [n]\n')
    assert f"bad.py:4: {cause}" in project.pathcomb("check", "bad.py", status=2).stderr


def test_a_configured_type_takes_the_place_of_an_annotation(project):
    project.write("money.py", "def inverse(amount: str):\n    return amount.as_integer_ratio()[1]\n")
    project.write("pathcomb.toml", 'types.inverse.amount = "fractions.Fraction"\n')
    project.cover("money.py", runs=20)
    assert "inverse(Fraction(" in project.read("tests/test_money.py")
    project.write("pathcomb.toml", 'types.inverse.amount = "Fractoin"\n')
    assert "`Fractoin` for `amount` of `inverse`" in project.pathcomb("list", "money.py", status=2).stderr
