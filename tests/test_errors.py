"""Wrong usage and broken code get a short message that names the cause, and status 2."""

import pytest


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def broken(:\n", "SyntaxError"),
        ("import no_such_dependency\n", "no_such_dependency"),
        ("raise RuntimeError('no licence key')\n", "no licence key"),
        ("LIMIT = 3\n", "no function"),
    ],
)
def test_a_module_that_cannot_be_explored(project, source, cause):
    project.write("module.py", source)
    done = project.pathcomb("cover", "module.py", "--runs", 5, status=2)
    assert cause in done.stderr
    assert "module.py" in done.stderr
    assert len(done.stderr.splitlines()) <= 8
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cover", "absent.py"], "absent.py"),
        (["cover", "gatse.py"], "did you mean gates.py?"),
        (["cover", "a\x1b[2J\nb.py"], "a\\u{1b}[2J\\nb.py: no such file"),
        (["cover", "/dev/null"], "is a pipe or a device"),
        (["cover", "absent_module"], "absent_module"),
        (["cover", "gates.py::gatse"], "did you mean `gates`"),
        (["cover", "notes.txt"], "not a Python source file"),
        (["cover", "gates.py", "--out", "notes.txt"], "notes.txt"),
        (["check"], "TARGET"),
        (["check", "gates.py", "--time", "0"], "--time"),
        (["check", "gates.py", "--runs", "0"], "--runs"),
        (["check", "gates.py", "--coverage", "101"], "--coverage"),
        (["check", "gates.py", "--strategy", "luck"], "random-path"),
        (["check", "gates.py", "--no-fuzz", "--no-solver"], "--no-solver"),
        (["check", "gates.py", "--solver", "./no-solver"], "no-solver"),
        (["replay", "notes.txt"], "notes.txt"),
    ],
)
def test_wrong_usage(project, arguments, cause):
    project.add("misc/gates.py").write("notes.txt", "mine\n")
    assert cause in project.pathcomb(*arguments, status=2).stderr


def test_a_missing_interpreter(project):
    done = project.add("misc/gates.py").pathcomb("check", "gates.py", python="./no-python", status=2)
    assert "no-python" in done.stderr


def test_the_other_files_of_a_folder_go_on(project):
    project.add("misc/gates.py").write("broken.py", "def broken(:\n")
    search = project.cover(".", status=2)
    (failed,) = (target for target in search.result["targets"] if target["stop"] == "failed")
    assert "SyntaxError" in failed["reasons"][0]
    assert project.uncovered("gates.py") == []


def test_a_finding_outweighs_a_broken_file(project):
    project.write("broken.py", "def broken(:\n")
    project.write("share.py", "def share(n: int):\n    return 1 // n\n")
    assert project.check(".", status=1).findings == {(2, "division-by-zero")}
