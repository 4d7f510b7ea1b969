"""Python files as people save them, awkward text in them, and the limits on them."""

import pytest

SOURCE = '''\
def zähle(größe: int, name: str) -> int:
    """Counts.

    pre: größe > 3
    """
    if name == """é
""":
        return 10 // (größe - 5)
    return 1 // größe
'''
SAVED = {
    "plain": SOURCE.encode(),
    "bom": SOURCE.encode("utf-8-sig"),
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "cr": SOURCE.replace("\n", "\r").encode(),
    "tabs": SOURCE.replace("    ", "\t").encode(),
    "latin": b"# -*- coding: latin-1 -*-\n" + SOURCE.replace("\n\n", "\n").encode("latin-1"),
    "größe": SOURCE.encode(),
    "गिनती": SOURCE.encode(),
}
AWKWARD = "'\"\\\n\r\0\ud800\x1b[2J\u202e</script>{}"


def test_every_way_to_save_a_file_gives_the_same_result(project):
    (project / "my sources").mkdir()
    (project / "the link").symlink_to("my sources")
    for name, data in SAVED.items():
        (project / "my sources" / f"{name}.py").write_bytes(data)
    project.write("else where/real.py", SOURCE)
    (project / "my sources/linked.py").symlink_to("../else where/real.py")
    findings = project.cover("the link", runs=30, jobs=2).result["findings"]
    assert {(it["file"], it["line"], it["kind"], it["confirmed"]) for it in findings} == {
        (f"the link/{name}.py", 8, "division-by-zero", True) for name in [*SAVED, "linked"]
    }
    assert {it["source"].strip() for it in findings} == {"return 10 // (größe - 5)"}
    assert all(it["reproducer"]["code"].endswith('zähle(5, "é\\n")\n') for it in findings)
    assert f"{len(findings)} xfailed" in project.pytest().stdout


def test_awkward_text_stays_text_in_tests(project):
    folder = 'it\'s "a" \\N\x1b'
    project.write(
        f"{folder}/echo.py",
        f"TEXT = {AWKWARD!a}\n\n\n"
        "def नमस्ते(text: str, mode: int):\n"
        "    if text != TEXT:\n        return None\n"
        "    if mode == 1:\n        raise ValueError(text)\n"
        "    if mode == 2:\n        print(text.replace('\\ud800', ''))\n"
        "    assert mode != 3, text\n"
        "    return {text: text.encode(errors='surrogatepass')}\n",
    )
    search = project.cover(folder, runs=150)
    assert search.missed == set()
    assert search.findings == {(11, "assertion")}
    written = (project / "tests/test_echo.py").read_bytes().decode()
    assert all(text.replace("\n", "").isprintable() for text in [written, search.stdout, search.stderr])
    assert "1 xfailed" in project.pytest().stdout
    project.pathcomb("replay", "result.json", status=1)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"def f(): pass\n" + b"#" * (2 << 20), "larger than 2 MiB"),
        (b"def f(x): return " + b"(" * 300 + b"x" + b")" * 300, "too many nested parentheses"),
        (b"def f(x): return x" + b" + x" * 200_000, "nested too deeply"),
        (b"def f(x): return " + b"-" * 100_000 + b"x", "nested too deeply"),
        (b"def f(x):\n if x: pass\n" + b" elif x: pass\n" * 1500, "nested too deeply"),
        ("def f(): pass\n".encode("utf-16"), "UTF-16"),
        (b"def f(): return '\xe9'\n", "utf-8"),
        (b"# coding: klingon\ndef f(): pass\n", "klingon"),
    ],
    ids=["size", "brackets", "sum", "signs", "elifs", "utf-16", "undeclared", "unknown"],
)
def test_a_file_beyond_the_limits_is_refused(project, source, cause):
    (project / "odd.py").write_bytes(source)
    (message,) = project.pathcomb("list", ".", status=2).stderr.splitlines()
    assert "odd.py" in message
    assert cause.lower() in message.lower()


@pytest.mark.parametrize(
    ("name", "cause"), [("cafe\u0301.py", "as 'caf\\xe9'"), ("caf\udce9/menu.py", "not valid UTF-8")]
)
def test_a_file_that_no_test_could_import_is_refused(project, name, cause):
    project.write(name, "def f(): pass\n")
    assert cause in project.pathcomb("list", ".", status=2).stderr


def test_deep_code_within_the_limits_is_searched(project):
    branches = "".join(f"    elif x == {number}:\n        return 0\n" for number in range(1, 480))
    project.write(
        "deep.py", f"def f(x: int):\n    if x == 0:\n        return 1 // (x{' + x' * 480})\n{branches}"
    )
    assert project.check("deep.py", runs=5, status=1).findings == {(3, "division-by-zero")}


def test_a_finding_stands_at_the_failing_operation_in_any_file(project):
    project.write("parts.py", "def share(ways: int):\n    return 60 // ways\n")
    project.write(
        "party.py", "import parts\n\n\ndef cake(guests: int):\n    return parts.share(guests - 7)\n"
    )
    project.write("table-1.py", "ROWS = []\n")
    finding = project.cover("party.py", runs=20).finding("cake")
    assert (finding["file"], finding["line"], finding["source"]) == ("parts.py", 2, "    return 60 // ways")
    assert [(it["file"], it["line"]) for it in finding["stack"]] == [("parts.py", 2), ("party.py", 5)]
    assert "parts.py, line 2" in project.read("tests/test_party.py")
    project.pathcomb("replay", "result.json", status=1)
    assert project.check(".", runs=20, status=1).stdout.count("parts.py:2: division-by-zero") == 1
