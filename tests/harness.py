"""Drives the installed program in a folder of its own, and runs the tests that it writes."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"
PYTHON = os.environ.get("PATHCOMB_TEST_PYTHON", sys.executable)
"""The interpreter of the code under test. It has pytest, coverage, ruff, numpy and pandas."""
STRATEGIES = ["auto", "dfs", "bfs", "random", "priority", "generational", "random-path"]

REVERSER = "def pytest_collection_modifyitems(items):\n    items.reverse()\n"


def required(variable):
    if not os.environ.get(variable):
        pytest.fail(f"set {variable}, or run scripts/test", pytrace=False)
    return os.environ[variable]


def clangs():
    """The oldest and the newest supported clang."""
    return required("PATHCOMB_TEST_CLANGS").split(":")


def marked(path, word):
    """The `(line, text)` of each comment `# WORD text`, `// WORD text` or `/* WORD text */`."""
    lines = enumerate(path.read_text().splitlines(), 1)
    mark = re.compile(rf"(?:#|//|/\*) {word} (\S+)")
    return {(number, found[1]) for number, line in lines if (found := mark.search(line))}


@dataclass
class Search:
    """A finished `cover` or `check`."""

    stdout: str
    stderr: str
    result: dict

    def target(self, name):
        (target,) = (target for target in self.result["targets"] if target["name"] == name)
        return target

    @property
    def findings(self):
        return {(finding["line"], finding["kind"]) for finding in self.result["findings"]}

    def finding(self, target):
        (finding,) = (finding for finding in self.result["findings"] if finding["target"] == target)
        return finding

    @property
    def missed(self):
        files = self.result["files"]
        return {(miss["line"], miss["reason"]) for file in files for miss in file["coverage"]["missed_lines"]}


class Project:
    """A user's project."""

    def __init__(self, root):
        self.root = root
        # Whatever we start inherits PROJECT_UNDER_TEST, by which `processes` finds it.
        self.environment = {
            **{
                name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "PYTHON"))
            },
            "PROJECT_UNDER_TEST": str(root),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }

    def __truediv__(self, name):
        return self.root / name

    def add(self, *fixtures):
        """Copies in files, or the contents of folders."""
        for fixture in map(FIXTURES.joinpath, fixtures):
            if fixture.is_dir():
                shutil.copytree(fixture, self.root, dirs_exist_ok=True)
            else:
                shutil.copy(fixture, self.root)
        return self

    def write(self, name, text):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_text(text)

    def read(self, name):
        return (self / name).read_text()

    def start(self, *command, **variables):
        return subprocess.Popen(
            list(map(str, command)),
            cwd=self.root,
            env={**self.environment, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # pytest echoes a lone surrogate in a failure's message as a raw byte.
            errors="backslashreplace",
        )

    def run(self, *command, status=0, **variables):
        process = self.start(*command, **variables)
        try:
            stdout, stderr = process.communicate()
        finally:
            process.kill()
        assert status is None or process.returncode == status, (
            f"{command} exited with {process.returncode}\n{stdout[-4000:]}\n{stderr[-4000:]}"
        )
        assert "panicked" not in stderr, stderr
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def pathcomb(self, *arguments, status=0, python=PYTHON, flags=(), **variables):
        """The `flags` go after `--`."""
        chosen = ["--python", python] if python else []
        passed = ["--", *flags] if flags else []
        return self.run(required("PATHCOMB"), *arguments, *chosen, *passed, status=status, **variables)

    def search(self, *arguments, runs=300, jobs=1, store=False, **options):
        budget = (["--runs", runs] if runs else []) + ([] if store else ["--no-store"])
        done = self.pathcomb(*arguments, *budget, "--jobs", jobs, "--json", "result.json", **options)
        return Search(done.stdout, done.stderr, json.loads(self.read("result.json")))

    def cover(self, *arguments, **options):
        return self.search("cover", *arguments, **options)

    def check(self, *arguments, **options):
        return self.search("check", *arguments, **options)

    def pytest(self, *arguments, status=0, runner=(), **variables):
        """Runs the generated tests. `python -m pytest` would help them by putting the project on the path."""
        options = ["-q", "-p", "no:cacheprovider", "--config-file", os.devnull, "--rootdir", "."]
        command = [*runner, Path(PYTHON).with_name("pytest"), *options, *arguments, "tests"]
        return self.run(PYTHON, *command, status=status, **variables)

    def pytest_reversed(self, hash_seed):
        self.write("plugins/reverser.py", REVERSER)
        return self.pytest("-p", "reverser", PYTHONPATH="plugins", PYTHONHASHSEED=str(hash_seed))

    def uncovered(self, *files):
        """Runs the generated tests under coverage.py, and gives the lines of the files that they miss."""
        self.pytest(runner=["-m", "coverage", "run", "--include", ",".join(files)])
        self.run(PYTHON, "-m", "coverage", "json", "-o", "coverage.json", *files)
        report = json.loads(self.read("coverage.json"))["files"]
        return [
            f"{file}:{line}: {self.read(file).splitlines()[line - 1].strip()}"
            for file in files
            for line in report[file]["missing_lines"]
        ]

    def ruff(self, *arguments):
        return self.run(Path(PYTHON).with_name("ruff"), *arguments, "--isolated", "--no-cache", "tests")

    def processes(self):
        """The ids of the live processes that come from commands run in this project."""
        mark = f"PROJECT_UNDER_TEST={self.root}".encode()

        def is_marked(folder):
            try:
                return mark in (folder / "environ").read_bytes().split(b"\0")
            except OSError:
                return False

        return [int(folder.name) for folder in Path("/proc").glob("[0-9]*") if is_marked(folder)]
