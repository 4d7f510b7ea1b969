"""The configuration, and the two ways to silence a finding."""

import json

import pytest
from harness import clangs

SHOP = """\
def share(total, parts):
    return total // parts


def debug(n: int) -> int:
    return 1 // n


def parse(text: str) -> int:
    return int(text)


def rare(n: int) -> int:
    return 1 // (n - 5000)
"""

SETTINGS = """\
[tool.pathcomb]
targets = ["src"]
exclude = ["generated", "shop.py::debug"]
runs = 60
expected-exceptions = ["ValueError"]
bounds = { integers = [-100, 100] }
types = { share = { total = "int", parts = "int" } }
"""

DOOR = """\
class Door:
    def open(self) -> None: ...
    def shut(self) -> None: ...


def slam() -> None:
    Door().shut()
"""
RULE = '[[rule]]\nname = "open first"\nsubject = "{}"\non = "call"\nregex = "(open ; shut)*"\n'


@pytest.fixture
def shop(project):
    project.write("src/shop.py", SHOP)
    project.write("src/generated/broken.py", "def broken(:\n")
    return project


def test_each_kind_of_setting_has_its_effect(shop):
    (shop / "pyproject.toml").write_bytes(SETTINGS.replace("\n", "\r\n").encode("utf-8-sig"))
    search = shop.check(runs=None, status=1)
    assert [target["name"] for target in search.result["targets"]] == ["share", "parse", "rare"]
    assert search.findings == {(2, "division-by-zero")}
    # Without the hint it would be `bounded`, by guessed types.
    assert search.target("share")["stop"] == "exhausted"
    assert "integers are from -100 to 100" in search.target("rare")["assumptions"]
    assert search.result["reproducible"] and "pathcomb:" not in search.stderr
    assert search.result["arguments"][:2] == ["check", "--no-store"]
    assert not {"--jobs", "--json", "result.json"} & set(search.result["arguments"])

    listed = shop.pathcomb("list").stdout
    assert "src/generated/broken.py is left out: `generated` excludes it (pyproject.toml:3)" in listed
    assert "src/shop.py::debug is left out: `shop.py::debug` excludes it" in listed


def test_the_command_line_has_the_last_word(shop):
    shop.write("pyproject.toml", SETTINGS)
    assert shop.check("src/shop.py::debug", runs=9, status=1).findings == {(6, "division-by-zero")}
    assert shop.check("src/shop.py::rare", "--no-config", status=1).findings == {(14, "division-by-zero")}


def test_paths_start_from_the_configuration_and_tests_skip_what_is_excluded(shop):
    shop.write("pathcomb.toml", SETTINGS.replace("[tool.pathcomb]", 'out = "tests"'))
    root, shop.root = shop.root, shop / "src/generated"
    shop.cover(runs=None)
    shop.root = root
    tests = shop.read("tests/test_shop.py")
    assert "def test_rare" in tests and "def test_parse" in tests and "debug" not in tests
    shop.pytest()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (b"runs = 5\nexlude = []", "pathcomb.toml:2:1: unknown key `exlude`; did you mean `exclude`?"),
        (b"targets = ['scr/shop.py']", "pathcomb.toml:1:12: there is no scr/shop.py"),
        (b'"\\u001b[2J" = 1', "unknown key `\\u{1b}[2J`"),
        (b"# caf\xe9", "line 1 is not UTF-8"),
        (b"#" * (2 << 20), "more than 1 MiB"),
        (b"a = " + b"[" * 100_000, "pathcomb.toml:1:"),
        (b"targets = 'src'\nbaseline = 'known.json'", "--update-baseline"),
        (b"", "set `targets` in pathcomb.toml"),
    ],
    ids=range(8),
)
def test_a_mistake_ends_the_command_with_its_place(shop, settings, cause):
    (shop / "pathcomb.toml").write_bytes(settings)
    assert cause in shop.pathcomb("check", status=2).stderr


def test_what_matches_nothing_is_mentioned(shop):
    shop.write("pathcomb.toml", 'exclude = ["generated", "shop.py::debgu"]\ntypes.shaer.parts = "int"')
    stderr = shop.pathcomb("list", "src").stderr
    assert "`shop.py::debgu` matches no function; did you mean `debug`?" in stderr
    assert "there is no `shaer`; did you mean `share`?" in stderr


def test_configured_rules_bind_the_project_and_not_each_file(project):
    project.write("door.py", DOOR)
    project.write("other.py", "def one():\n    return 1\n")
    project.write("pathcomb.toml", 'rules = "rules.toml"')
    project.write("rules.toml", RULE.format("Door"))
    assert project.check("door.py::slam", runs=9, status=1).findings == {(7, "rule")}
    project.check("other.py", runs=9)
    project.write("rules.toml", RULE.format("Dor"))
    assert "did you mean" in project.check("door.py", runs=9, status=2).stderr


def test_the_options_of_c(project):
    project.write("inc/limit.h", "#define LIMIT 7u\n")
    project.write("src/a.c", '#include "limit.h"\nunsigned less(unsigned n) { return n - LIMIT * SCALE; }\n')
    settings = 'c-flags = "-Iinc -DSCALE=2"\njava-flags = "-nonsense"\nchecks = "unsigned"\n'
    project.write("pathcomb.toml", f'{settings}clang = "{clangs()[-1]}"')
    project.root /= "src"
    assert project.check("a.c", runs=20, status=1).findings == {(2, "overflow")}


def test_a_comment_silences_its_line_and_kind(project):
    marks = ["ignore", "ignore[division-by-zero] as agreed", "ignore[hang]", "ignore[divison-by-zero]"]
    functions = (f"def f{at}(n: int):\n    return 1 // n  # pathcomb: {it}\n" for at, it in enumerate(marks))
    project.write("a.py", "".join(functions))
    search = project.check("a.py", runs=9, status=1)
    assert {line for line, _ in search.findings} == {6, 8}
    assert [(it["line"], it["is_ignored"]) for it in search.result["silenced"]] == [(2, True), (4, True)]
    assert "a.py:8: `divison-by-zero` is no kind of finding; did you mean" in search.stderr


def test_a_baseline_silences_the_old_findings_wherever_they_move(project):
    def check(*options, status):
        return project.check("a.py", "--baseline", "known.json", *options, runs=9, status=status)

    old, new = "def old(n: int):\n    return 1 // n\n", "def new(n: int):\n    return 2 // n\n"
    project.write("a.py", old)
    assert "1 finding silenced" in check("--update-baseline", status=0).stdout
    project.write("a.py", new + old)
    assert [finding["target"] for finding in check(status=1).result["findings"]] == ["new"]
    project.write("a.py", new)
    assert "1 added, 1 removed" in check("--update-baseline", status=0).stderr
    assert [entry["target"] for entry in json.loads(project.read("known.json"))["findings"]] == ["new"]

    project.write("known.json", '{"mine": 1}')
    assert "is no baseline" in check("--update-baseline", status=2).stderr
    assert project.read("known.json") == '{"mine": 1}'
