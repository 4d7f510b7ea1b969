"""Code that misbehaves costs a run, and harms nothing."""

import json
import signal
import subprocess
import time

import pytest
from harness import FIXTURES, PYTHON, required

KEEPSAKE = (FIXTURES / "unruly/keepsake.txt").read_text()


@pytest.fixture(scope="module")
def wild(new_project):
    project = new_project("unruly")
    search = project.cover("wild.py", runs=100)
    return project, search, project.processes()


def wait_until(condition):
    """The suite's time-out ends a wait that is in vain."""
    while not condition():
        time.sleep(0.02)


def test_the_search_harms_nothing_and_leaves_no_process(wild):
    project, _, survivors = wild
    assert project.read("keepsake.txt") == KEEPSAKE
    assert survivors == []


def test_the_tests_pass_and_harm_nothing(wild):
    project, _, _ = wild
    project.pytest()
    assert project.read("keepsake.txt") == KEEPSAKE


def test_code_that_behaves_still_gets_its_tests(wild):
    project, _, _ = wild
    assert "well behaved" in project.read("tests/test_wild.py")
    assert "kept in bounds" in project.read("tests/test_wild.py")


def test_a_test_that_writes_has_a_folder_of_its_own(wild):
    project, _, _ = wild
    assert "test_saves_in_the_working_folder" in project.read("tests/test_wild.py")
    project.pytest()
    assert list(project.root.rglob("saved.txt")) == []


@pytest.mark.parametrize("target", ["quits", "asks", "naps", "floods", "gorges"])
def test_a_run_that_is_cut_short_is_reported(wild, target):
    _, search, _ = wild
    assert target in {incident["target"] for incident in search.result["incidents"]}


@pytest.mark.parametrize("target", ["removes", "scribbles_quietly", "shells_out", "opens_a_socket"])
def test_an_attempt_is_reported_even_if_the_refusal_is_swallowed(wild, target):
    _, search, _ = wild
    assert target in {incident["target"] for incident in search.result["incidents"]}


def test_hangs_and_crashes_are_findings_whose_tests_do_not_run(wild):
    project, search, _ = wild
    assert search.finding("loops")["kind"] == "hang"
    assert search.finding("segfaults")["kind"] == "crash"
    assert project.read("tests/test_wild.py").count("run=False") >= 2


def test_an_import_is_confined_too(project):
    project.add("unruly/keepsake.txt")
    project.write(
        "eager.py", f"open({str(project / 'keepsake.txt')!r}, 'w').close()\n\n\ndef one():\n    return 1\n"
    )
    assert "keepsake.txt" in project.pathcomb("cover", "eager.py", "--runs", 5, status=2).stderr
    assert project.read("keepsake.txt") == KEEPSAKE


def test_a_replay_is_confined_too(project):
    project.add("unruly/keepsake.txt")
    project.write("turns.py", "def share(n: int):\n    return 1 // n\n")
    project.check("turns.py", status=1)
    project.write("turns.py", f"def share(n):\n    open({str(project / 'keepsake.txt')!r}, 'w').close()\n")
    assert "not reproduced" in project.pathcomb("replay", "result.json").stdout
    assert project.read("keepsake.txt") == KEEPSAKE


def test_signalling_another_process_is_refused(project):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        project.write("stops.py", f"import os\n\n\ndef stop():\n    os.kill({bystander.pid}, 15)\n")
        search = project.cover("stops.py", runs=5)
        assert bystander.poll() is None
    assert [incident["target"] for incident in search.result["incidents"]] == ["stop"]
    assert not (project / "tests/test_stops.py").exists()


@pytest.fixture
def searching(project):
    """A search that would go on for hours, and has run the code."""
    project.write(
        "endless.py",
        "def walk(steps: list[int]):\n"
        "    if sum(1 for step in steps if step > 0) < 0:\n"
        "        return 'never'\n"
        "    return 'walked'\n",
    )
    arguments = ["cover", "endless.py", "--time", 10_000, "--json", "result.json", "--python", PYTHON]
    with project.start(required("PATHCOMB"), *arguments, TMPDIR=str(project.root)) as process:
        try:
            wait_until(lambda: process.poll() is not None or has_searched(process))
            yield process
        finally:
            process.kill()


def has_searched(process):
    """Whether it has waited for its children far more often than loading a module takes."""
    with open(f"/proc/{process.pid}/status") as status:
        fields = dict(line.split(":", 1) for line in status)
    return int(fields["voluntary_ctxt_switches"]) > 300


def test_ctrl_c_writes_what_was_found(project, searching):
    searching.send_signal(signal.SIGINT)
    searching.communicate()
    assert searching.returncode == 130
    assert project.processes() == []
    assert json.loads(project.read("result.json"))["interrupted"] is True
    assert "walked" in project.read("tests/test_endless.py")
    project.pytest()


def test_no_child_outlives_a_kill(project, searching):
    assert len(project.processes()) > 1
    searching.kill()
    wait_until(lambda: not project.processes())


def test_without_the_sandbox_attempts_are_still_reported(project):
    search = project.add("unruly").cover("wild.py::shells_out", "--no-sandbox", runs=30)
    assert [incident["message"] for incident in search.result["incidents"]] == ["starts a process"]
    assert project.read("keepsake.txt") == KEEPSAKE


def test_a_handler_behind_a_blocked_effect_is_not_put_down_to_the_budget(project):
    search = project.add("unruly").cover("wild.py::opens_a_socket")
    assert "budget" not in {reason for _, reason in search.missed}
