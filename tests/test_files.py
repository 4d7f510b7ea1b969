"""Where tests and reports go. Nothing of the user's is overwritten."""

import pytest


@pytest.fixture
def project(project):
    project.write("answer.py", "def answer():\n    return 41\n")
    return project


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_unedited_tests_are_replaced(project):
    project.cover("answer.py")
    project.write("answer.py", "def answer():\n    return 4242\n")
    project.cover("answer.py")
    assert names(project / "tests") == ["test_answer.py"]
    assert "== 4242" in project.read("tests/test_answer.py")


def test_a_foreign_file_is_kept(project):
    project.write("tests/test_answer.py", "# mine\n")
    search = project.cover("answer.py")
    assert project.read("tests/test_answer.py") == "# mine\n"
    assert "== 41" in project.read("tests/test_answer_pathcomb.py")
    assert "test_answer_pathcomb.py" in search.stderr


def test_edited_tests_are_kept(project):
    project.cover("answer.py")
    edited = project.read("tests/test_answer.py").replace("== 41", "== 41  # agreed")
    project.write("tests/test_answer.py", edited)
    project.cover("answer.py")
    assert project.read("tests/test_answer.py") == edited
    assert names(project / "tests") == ["test_answer.py", "test_answer_pathcomb.py"]


def test_the_tests_of_one_function_do_not_replace_those_of_its_file(project):
    project.cover("answer.py", "--out", "checks/unit")
    project.cover("answer.py::answer", "--out", "checks/unit")
    assert names(project / "checks/unit") == ["test_answer.py", "test_answer_answer.py"]


@pytest.mark.parametrize("option", ["--json", "--dot"])
def test_a_report_replaces_only_a_report(project, option):
    for _ in range(2):
        project.pathcomb("check", "answer.py", "--runs", 5, option, "report")
    project.write("report", '{"mine": true}')
    assert "cannot write report" in project.pathcomb("check", "answer.py", option, "report", status=2).stderr
    assert project.read("report") == '{"mine": true}'


def test_a_huge_file_in_the_place_of_a_report_is_not_read(project):
    with (project / "huge").open("wb") as file:
        file.truncate(1 << 40)
    assert "cannot write huge" in project.pathcomb("check", "answer.py", "--json", "huge", status=2).stderr


def test_nothing_else_is_left_behind(project):
    (project / "tmp").mkdir()
    project.cover("answer.py", TMPDIR=str(project / "tmp"))
    assert names(project.root) == ["answer.py", "result.json", "tests", "tmp"]
    assert names(project / "tmp") == []
