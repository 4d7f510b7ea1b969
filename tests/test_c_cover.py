"""`cover` writes plain C tests that build with cc and pass."""

import pytest
from harness import clangs


def run_tests(project, name, status=0):
    project.run("cc", "-Wall", "-Wextra", "-Werror", "-o", "run-tests", f"tests/test_{name}.c")
    return project.run("./run-tests", status=status)


@pytest.mark.parametrize("clang", [0, -1])
def test_the_tests_of_a_library_pass_and_notice_changed_results(project, clang):
    search = project.add("c/cover/parcel.c").cover("parcel.c", "--clang", clangs()[clang])
    assert search.missed == set()
    run_tests(project, "parcel")
    source = project.read("parcel.c")
    for old, new in [("1999", "1998"), ("749", "748"), ("van", "bus"), ("count++", "count += 2")]:
        project.write("parcel.c", source.replace(old, new))
        assert run_tests(project, "parcel", status=None).returncode != 0, old


def test_the_result_of_an_earlier_call_has_a_name_of_its_own(project):
    assert project.add("c/cover/notice.c").cover("notice.c").missed == set()
    run_tests(project, "notice")


def test_a_program_gets_tests_and_input_files(project):
    search = project.add("c/cover/gate.c").cover("gate.c")
    assert search.missed == set()
    run_tests(project, "gate")
    assert b"open\n" in [path.read_bytes() for path in (project / "tests/test_gate_inputs").iterdir()]
    project.write("gate.c", project.read("gate.c").replace("welcome", "hello"))
    assert run_tests(project, "gate", status=None).returncode != 0


def test_edited_tests_and_inputs_are_kept(project):
    project.add("c/cover/gate.c")
    for _ in range(2):
        project.cover("gate.c")
    assert sorted(path.name for path in (project / "tests").iterdir()) == ["test_gate.c", "test_gate_inputs"]
    edited = max((project / "tests/test_gate_inputs").iterdir())
    edited.write_text("mine")
    assert "test_gate_pathcomb.c" in project.cover("gate.c").stderr
    assert edited.read_text() == "mine"
    run_tests(project, "gate_pathcomb")


def test_a_bug_is_reported_and_the_tests_still_pass(project):
    project.write("share.c", "int share(unsigned char n) {\n    return 90 / n;\n}\n")
    assert "share.c:2: suspected bug" in project.cover("share.c").stdout
    run_tests(project, "share")
