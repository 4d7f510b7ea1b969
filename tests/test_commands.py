"""`list`, `replay` and `doctor`."""

import re

import pytest

BROKEN = "def share(n: int):\n    return 9 // n\n\n\ndef pick(n: int):\n    return [1, 2][n]\n"


def test_list_shows_the_targets_and_why_the_rest_is_left_out(project):
    listing = project.add("cover/classes.py").pathcomb("list", "classes.py").stdout
    for name in ["shape", "Locker.unlock", "Locker.state", "Length.of_metres", "Length.__sub__"]:
        assert f"classes.py::{name}" in listing.splitlines()
    assert re.search(r"_is_master.*reached through its callers", listing)


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("classes.py::joined", ["joined"]),
        ("classes.py::Locker.unlock", ["Locker.unlock"]),
        (
            "classes.py::Length",
            ["Length.__init__", "Length.of_metres", "Length.is_marathon", "Length.__sub__"],
        ),
        ("classes::joined", ["joined"]),
    ],
)
def test_a_target_can_be_part_of_a_file(project, target, names):
    listing = project.add("cover/classes.py").pathcomb("list", target).stdout
    assert listing.splitlines() == [f"classes.py::{name}" for name in names]


def test_replay_shows_a_bug_until_it_is_fixed(project):
    project.write("sums.py", BROKEN)
    project.check("sums.py", status=1)
    assert project.pathcomb("replay", "result.json", status=1).stdout.count("   reproduced: ") == 2

    project.write("sums.py", BROKEN.replace("9 // n", "9 // n if n else 0"))
    assert "not reproduced" in project.pathcomb("replay", "result.json", 1).stdout
    assert "reproduced: IndexError" in project.pathcomb("replay", "result.json", 2, status=1).stdout
    assert "no finding 3" in project.pathcomb("replay", "result.json", 3, status=2).stderr


def test_doctor_shows_what_it_found(project):
    report = project.pathcomb("doctor").stdout
    for part in ["python", "extension", "solver", "sandbox", "pytest"]:
        assert re.search(rf"^{part} +ok", report, re.MULTILINE)
    assert "Z3" in report
    assert "Landlock" in report


def test_doctor_names_what_is_missing(project):
    report = project.pathcomb("doctor", python=project / "no-python", status=2).stdout
    assert re.search(r"^python +missing.*no-python", report, re.MULTILINE)


def test_bash_completes_commands_and_values(project):
    project.write("script", project.pathcomb("completions", "bash", python=None).stdout)

    def complete(*words):
        ask = '. ./script; COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _pathcomb "$0" "${@: -1}" "${@: -2:1}"'
        return project.run("bash", "-c", ask + '; echo "${COMPREPLY[@]}"', "pathcomb", *words).stdout.split()

    assert complete("ch") == ["check"]
    assert complete("check", "--strategy", "ra") == ["random", "random-path"]
