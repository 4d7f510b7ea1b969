"""Second runs: the cases kept in .pathcomb/."""

import shutil

import pytest
from harness import FIXTURES, PYTHON, clangs, required
from java_harness import use_jdk
from scale_harness import wait_for

# The clock is only there so that kept cases are read. The first finding ends the search.
RECALL = ["--no-solver", "--time", 300, "--max-findings", 1]

C = "int unlock(unsigned n) { return 1 / (n * 7919u - 977654321u); }\n"
JAVA = "public class Vault { public static int unlock(int n) { return 1 / (n * 7919 - 977654321); } }\n"


@pytest.fixture
def vault(project):
    project.add("store/vault.py")
    shutil.copytree(FIXTURES / "store/format-1", project / ".pathcomb")
    return project


def kept(project, pattern="*.jsonl"):
    return sorted((project / ".pathcomb/cases").glob(pattern))


def test_the_first_format_gives_its_coverage_back_after_an_edit(vault):
    vault.write("vault.py", "def first():\n    pass\n" + vault.read("vault.py"))
    search = vault.cover("vault.py", "--no-solver", "--time", 300, "--coverage", 100, runs=None, store=True)
    assert "started from 6 cases" in search.stderr
    assert search.missed == set()
    assert "dial(987654321)" in vault.read("tests/test_vault.py")


def test_counted_runs_read_nothing(vault):
    assert vault.check("vault.py", "--no-solver", runs=20, store=True).findings == set()


@pytest.mark.parametrize(("file", "text"), [("vault.c", C), ("Vault.java", JAVA)], ids=["c", "java"])
def test_an_old_finding_comes_back_without_the_solver(project, file, text):
    use_jdk(project).write(file, text)
    options = {"store": True, "status": 1, "PATHCOMB_CLANG": clangs()[-1]}
    first = project.check(file, "--no-fuzz", runs=20, **options)
    second = project.check(file, *RECALL, runs=None, **options)
    assert first.findings == second.findings == {(1, "division-by-zero")}
    assert second.target(first.result["findings"][0]["target"])["runs"] < 500


def test_a_half_written_file_is_set_aside(vault):
    (file,) = kept(vault)
    half = file.read_bytes()[:900]
    file.write_bytes(half)
    search = vault.check("vault.py", "--time", 300, runs=None, store=True, status=1)
    assert "is damaged" in search.stderr and "set aside" in search.stderr
    assert [path.read_bytes() for path in kept(vault, "*.damaged")] == [half]
    assert "damaged" not in vault.check("vault.py", *RECALL, runs=None, store=True, status=1).stderr


def test_two_commands_at_once_both_keep_their_cases_and_git_sees_none(project):
    project.add("store/vault.py").run("git", "init", "--quiet")
    command = [required("PATHCOMB"), "check", "--runs", 50, "--python", PYTHON]
    running = [project.start(*command, f"vault.py::{name}") for name in ("unlock", "dial")]
    assert [(it.communicate()[1], it.returncode) for it in running] == [
        ("[1/1] vault.py\n", it) for it in (1, 0)
    ]
    (file,) = kept(project)
    assert "123456789" in file.read_text() and "987654321" in file.read_text()
    assert project.run("git", "status", "--porcelain").stdout == "?? vault.py\n"


def test_a_killed_command_keeps_the_files_that_it_had_finished(project):
    project.add("store/vault.py").write("waits.py", "import time\n\ntime.sleep(600)\n")
    options = ["--jobs", 1, "--time", 300, "--python", PYTHON]
    with project.start(
        required("PATHCOMB"), "check", "vault.py", "waits.py", *options, TMPDIR=str(project.root)
    ) as it:
        assert "[2/2] waits.py\n" in it.stderr
        it.kill()
    # The kill often comes while an interpreter is being started. pytest's time limit ends a wait in vain.
    wait_for(lambda: not project.processes())
    assert project.check("vault.py", *RECALL, runs=None, store=True, status=1).findings == {
        (14, "division-by-zero")
    }


def test_a_store_that_cannot_be_written_costs_only_a_message(project):
    project.add("store/vault.py").write(".pathcomb", "mine")
    assert "--no-store" in project.check("vault.py::dial", runs=9, store=True).stderr
    assert project.read(".pathcomb") == "mine"
