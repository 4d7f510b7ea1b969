"""`--cluster`, on a Dask scheduler and two workers that listen on the loopback address alone."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import distributed
import pytest
from harness import PYTHON, Project, clangs, marked, required
from java_harness import use_jdk
from scale_harness import DOOR, NEEDLE, PATHS, RULE, take_tests, timeless, use_clang, wait_for

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

# The first worker to compile goes on. The other says so, and is held while the folder is there.
GATE = """\
#!/bin/sh
(set -C; echo "$WORKER" > {gate}/first) 2>/dev/null
if [ -e {gate} ] && [ "$(cat {gate}/first)" != "$WORKER" ]; then
    touch "{gate}/$WORKER.held"
    while [ -e {gate} ]; do sleep 0.05; done
fi
exec {clang} "$@"
"""


class Cluster(Project):
    def __init__(self, root):
        super().__init__(root)
        use_jdk(use_clang(self))
        self.environment["PATH"] = f"{Path(required('PATHCOMB')).parent}:{os.environ['PATH']}"
        self.environment.update(VIRTUAL_ENV=str(Path(PYTHON).parent.parent), TMPDIR=str(root))
        self.file = self / "scheduler.json"
        self.daemons = {}

    def launch(self, name, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", self.file, *LOOPBACK]
        with open(self / f"{name}.log", "w") as log:
            environment = {**self.environment, "WORKER": name}
            self.daemons[name] = subprocess.Popen(command, cwd=self.root, env=environment, stderr=log)

    def open(self):
        self.launch("scheduler", "scheduler", "--port", "0")
        wait_for(lambda: self.file.exists() and self.file.read_text().endswith("}"), *self.daemons.values())
        self.address = json.loads(self.file.read_text())["address"]
        for name in ("left", "right"):
            self.launch(name, "worker", "--name", name, "--nthreads", "1", "--no-nanny")
        self.client = distributed.Client(self.address, set_as_default=False, timeout=300)
        wait_for(lambda: len(self.client.nthreads()) == 2, *self.daemons.values())

    def set_clang(self, path):
        self.client.run(lambda: os.environ.update(PATHCOMB_CLANG=str(path)))

    def wait_until_tidy(self):
        """Nothing of a command stays: no process, no sources and no plugin."""
        own = {daemon.pid for daemon in self.daemons.values()}
        wait_for(lambda: set(self.processes()) <= own)
        assert list(self.root.glob("pathcomb-*")) == []
        plugins = self.client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
        assert [name for name in plugins if name.startswith("pathcomb")] == []


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.open()
        with cluster.client:
            yield cluster
    finally:
        for daemon in cluster.daemons.values():
            daemon.kill()
            daemon.wait()


@pytest.fixture
def cluster(dask):
    dask.set_clang(clangs()[-1])
    return dask


@pytest.fixture
def user(project):
    project.environment["PATHCOMB_CLUSTER_PYTHON"] = sys.executable
    return use_jdk(use_clang(project))


def test_three_languages_give_the_tests_and_findings_of_a_local_run(user, cluster):
    targets = ["shop", user / "jvm"]
    local = user.add("scale").cover(*targets, runs=30, jobs=2)
    tests = take_tests(user)
    assert {Path(name).suffix for name in tests} == {".py", ".c", ".java"} and len(
        local.result["findings"]
    ) == 4
    remote = user.cover(*targets, "--cluster", cluster.address, runs=30)
    assert timeless(remote.result) == timeless(local.result)
    assert take_tests(user) == tests
    cluster.wait_until_tidy()


def test_a_worker_runs_a_copy_in_the_sandbox_under_the_users_configuration(user, cluster):
    outside = user / "written.txt"
    text = f"assert not __file__.startswith({str(user.root)!r})\n"
    text += f"\n\ndef save():\n    open({str(outside)!r}, 'w')\n"
    user.write("code/saver.py", text + "\n\ndef share(n: int):\n    return 9 // n\n")
    user.write("code/door.py", DOOR)
    user.write("rules.toml", RULE.format("Doer"))
    user.write("pathcomb.toml", 'targets = ["code"]\nrules = ["rules.toml"]\nexclude = ["::share"]\n')
    search = user.check("--cluster", cluster.file, runs=20, status=2, store=True)
    assert not outside.exists()
    assert [incident["target"] for incident in search.result["incidents"]] == ["save"]
    assert search.findings == set()
    assert "neither define nor use `Doer`" in search.stderr
    assert list(user.root.glob(".pathcomb/cases/*.jsonl"))


def assert_exhausted(user, result):
    (target,) = result["targets"]
    assert (target["stop"], target["statistics"]["paths"]) == ("exhausted", PATHS)
    found = {(finding["line"], finding["kind"]) for finding in result["findings"] if finding["confirmed"]}
    assert found == marked(user / "needle.c", "BUG")
    assert [missed["reason"] for missed in result["files"][0]["coverage"]["missed_lines"]] == ["infeasible"]


def test_the_subtrees_of_a_large_target_go_to_both_workers(user, cluster):
    with distributed.get_task_stream(cluster.client) as stream:
        search = user.add("scale/needle.c").check(*NEEDLE, "--cluster", cluster.address, runs=None, status=1)
    assert_exhausted(user, search.result)
    assert len({task["worker"] for task in stream.data if task["key"].startswith("pathcomb-subtrees")}) == 2


def test_a_worker_without_the_toolchain_is_named(user, cluster):
    cluster.set_clang(cluster / "no-clang")
    errors = user.add("scale/needle.c").check("needle.c", "--cluster", cluster.address, status=2).stderr
    assert "the worker tcp://127.0.0.1:" in errors and "no-clang" in errors


def test_an_unreachable_scheduler_is_named(user):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        user.write("door.py", DOOR)
        errors = user.pathcomb("check", "door.py", "--cluster", address, "--time", 1, status=2).stderr
    assert errors.startswith(f"pathcomb: cannot reach a Dask scheduler at {address}")


def test_the_extra_is_asked_for_and_diff_is_refused(user, cluster):
    user.write("door.py", DOOR)
    user.run(sys.executable, "-m", "venv", "--without-pip", "bare")
    bare = {"PATHCOMB_CLUSTER_PYTHON": str(user / "bare/bin/python")}
    option = ["--cluster", cluster.address]
    assert (
        "pip install 'pathcomb[cluster]'"
        in user.pathcomb("check", "door.py", *option, status=2, **bare).stderr
    )
    assert "--shard" in user.pathcomb("diff", "door.py", "door.py", *option, status=2).stderr


# It comes last, as it leaves one worker.
def test_a_worker_that_is_killed_amid_its_subtrees_loses_nothing(user, cluster):
    gate = cluster / "gate"
    gate.mkdir()
    cluster.write("clang", GATE.format(gate=gate, clang=clangs()[-1]))
    (cluster / "clang").chmod(0o755)
    cluster.set_clang(cluster / "clang")
    command = [required("PATHCOMB"), "check", *NEEDLE, "--cluster", cluster.address, "--json", "result.json"]
    with user.add("scale/needle.c").start(*command) as search:
        try:
            (held,) = wait_for(lambda: list(gate.glob("*.held")), search)
            os.kill(cluster.daemons[held.stem].pid, signal.SIGKILL)
        finally:
            shutil.rmtree(gate)
        errors = search.communicate()[1]
    assert search.returncode == 1, errors
    assert_exhausted(user, json.loads(user.read("result.json")))
    cluster.wait_until_tidy()
