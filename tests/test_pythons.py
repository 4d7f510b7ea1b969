"""The same results on each interpreter in PATHCOMB_TEST_PYTHONS: by default the oldest and the newest."""

import os

import pytest
from harness import FIXTURES, PYTHON, marked, required


@pytest.fixture(params=os.environ.get("PATHCOMB_TEST_PYTHONS", "").split(os.pathsep))
def python(request):
    required("PATHCOMB_TEST_PYTHONS")
    return request.param


def test_cover(project, python):
    project.add("cover/native.py", "cover/classes.py")
    assert project.cover(".", python=python, runs=3000).missed == set()
    assert project.uncovered("native.py", "classes.py") == []


def test_check(project, python):
    search = project.add("check/faulty.py", "check/sound.py").check(".", python=python, runs=200, status=1)
    assert search.findings == marked(project / "faulty.py", "BUG")


def test_the_projects_environment_is_used_by_default(project):
    project.run(PYTHON, "-m", "venv", "--without-pip", ".venv")
    (packages,) = project.root.glob(".venv/lib/*/site-packages")
    (packages / "only_here.py").write_text("ANSWER = 4242\n")
    project.write("uses.py", "import only_here\n\n\ndef answer():\n    return only_here.ANSWER\n")
    for active in ["VIRTUAL_ENV", "CONDA_PREFIX"]:
        project.environment.pop(active, None)
    project.cover("uses.py", python=None)
    assert "== 4242" in project.read("tests/test_uses.py")
    assert [path.name for path in packages.iterdir()] == ["only_here.py"]


def test_code_that_misbehaves(project, python):
    search = project.add("unruly").cover("wild.py", python=python, runs=30)
    assert {kind for _, kind in search.findings} == {"hang", "crash"}
    project.pytest()
    assert project.read("keepsake.txt") == (FIXTURES / "unruly/keepsake.txt").read_text()


def test_the_solver_follows_numbers_text_and_containers(project, python):
    project.add("cover/numeric.py", "cover/strings.py", "cover/collected.py")
    assert project.cover(".", "--no-fuzz", python=python).missed == set()
