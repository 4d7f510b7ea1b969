"""What the generated tests assert, and how they read."""

import re
import shutil

import pytest


@pytest.fixture(scope="module")
def observed(new_project):
    project = new_project("misc/observed.py")
    project.cover("observed.py")
    return project


def test_they_pass_on_the_code_as_it_is(observed):
    assert observed.uncovered("observed.py") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param("return 9", "return 8", id="result"),
        pytest.param("raise ValueError", "raise KeyError", id="exception"),
        pytest.param("age >= 65", "age > 65", id="boundary"),
        pytest.param("age >= 65", "age >= 64", id="other side of the boundary"),
        pytest.param("append(31)", "append(32)", id="changed argument"),
        pytest.param("boarding", "landing", id="printed output"),
        pytest.param("start + 12", "start + 13", id="generator"),
        pytest.param("0.1 + 0.2", "0.31", id="float"),
        pytest.param('float("nan")', "0.0", id="NaN"),
        pytest.param("udc80", "udc81", id="awkward text"),
        pytest.param("+= 17", "+= 18", id="public state"),
    ],
)
def test_they_notice_a_change(observed, project, old, new):
    shutil.copytree(observed / "tests", project / "tests", ignore=shutil.ignore_patterns("__pycache__"))
    assert old in observed.read("observed.py")
    project.write("observed.py", observed.read("observed.py").replace(old, new))
    assert "1 failed" in project.pytest("-x", "--tb=no", status=1).stdout


def test_they_are_few_and_named_for_their_behaviour(observed):
    text = observed.read("tests/test_observed.py")
    names = re.findall(r"^def (test_\w+)", text, re.MULTILINE)
    assert len(names) == len(set(names)) <= 15
    assert any(name.startswith("test_fee_raises_value_error") for name in names)
    assert "@pytest.mark.parametrize" in text


def test_a_bug_is_a_strict_expected_failure(project):
    project.write("halves.py", "def share(n: int) -> int:\n    return 100 // (n - 7)\n")
    project.cover("halves.py")
    assert "1 xfailed" in project.pytest().stdout
    assert "ZeroDivisionError" in project.read("tests/test_halves.py")

    project.write("halves.py", "def share(n: int) -> int:\n    return 100 // (n - 7) if n != 7 else 0\n")
    assert "XPASS(strict)" in project.pytest(status=1).stdout


def test_a_doctest_seeds_the_search(project):
    project.write(
        "vault.py",
        "import zlib\n\n\n"
        "def opens(word: str) -> str:\n"
        '    """\n    >>> opens("a")\n    \'shut\'\n    >>> opens("123456789")\n    \'open\'\n    """\n'
        "    if zlib.crc32(word.encode(errors='replace')) == 0xCBF43926:\n"
        "        return 'open'\n"
        "    return 'shut'\n",
    )
    assert project.cover("vault.py", runs=50).missed == set()


def test_a_stub_gives_the_types(project):
    project.write("echo.py", "def echo(value):\n    return value\n")
    project.write("echo.pyi", "def echo(value: bytes) -> bytes: ...\n")
    project.cover("echo.py")
    assert 'b"' in project.read("tests/test_echo.py")


def test_an_exit_is_behaviour_to_test(project):
    project.write("leave.py", "import sys\n\n\ndef leave():\n    sys.exit(7)\n")
    assert project.cover("leave.py").findings == set()
    assert "pytest.raises(SystemExit)" in project.read("tests/test_leave.py")
    project.pytest()


def test_a_test_makes_no_call_that_has_no_bearing_on_it(project):
    project.add("unruly").cover("wild.py", runs=100)
    for test in project.read("tests/test_wild.py").split("\ndef test_")[1:]:
        assert len(re.findall(r"assert \w+\(", test)) <= 1, test
