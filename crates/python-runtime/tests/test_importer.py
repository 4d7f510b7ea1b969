"""Which modules are instrumented. Each test has a process of its own, as the importer cannot be removed."""

import subprocess
import sys
import textwrap
from pathlib import Path

PRELUDE = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
import conftest, os, pathcomb_runtime as runtime
from _pathcomb import boot, importer
boot.roots.append(os.getcwd())
sys.path[:0] = [os.getcwd(), os.path.abspath("site-packages")]
installed = importer.install(os.path.abspath("main.py"))
import main
recording = runtime.Recording()
result = main.f(*recording.arguments([3]))
recording.stop()
in_file = len(installed.target.sites)
"""


def evaluate(folder, files, expression):
    for name, source in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(source if isinstance(source, bytes) else textwrap.dedent(source).encode())
    command = [sys.executable, "-B", "-c", f"{PRELUDE}print(ascii(({expression})))"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return eval(done.stdout)


def test_the_project_is_followed_and_libraries_are_not(tmp_path):
    files = {
        "main.py": "import library, package.part\ndef f(a): return a > 0, package.part.g(a), library.g(a)",
        "package/__init__.py": "",
        "package/part.py": "def g(a): return a > 1",
        "site-packages/library.py": "def g(a): return a > 2",
    }
    found = evaluate(tmp_path, files, "[step[1] < in_file for step in recording.steps], recording.losses")
    assert found == ([True, False], ["library.g"])
    assert not list(tmp_path.rglob("*.pyc"))


def test_a_declared_encoding_is_honoured(tmp_path):
    files = {"main.py": b"# coding: latin-1\ndef f(a): return '\xe9'"}
    assert evaluate(tmp_path, files, "result") == "é"


def test_marked_libraries_are_followed_at_no_cost(tmp_path):
    files = {"main.py": "import calendar\ndef f(a): return calendar.isleap(a)"}
    assert evaluate(tmp_path, files, "len(recording.steps), recording.losses, recording.cost") == (1, [], 1)


def test_native_modules_keep_their_own_functions(tmp_path):
    files = {"main.py": "import heapq, _heapq\ndef f(a): return heapq.heappush is _heapq.heappush"}
    assert evaluate(tmp_path, files, "result") is True


def test_the_nearest_modules_are_followed_within_a_budget(tmp_path):
    half = "#" * 110_000 + "\n"
    files = {
        "main.py": "from package import near\ndef f(a): return near.g(a), near.far.g(a)",
        "package/__init__.py": "",
        "package/near.py": f"{half}from . import far\ndef g(a): return a > 1",
        "package/far.py": f"{half}def g(a): return a > 2",
    }
    assert evaluate(tmp_path, files, "len(recording.steps), recording.losses") == (1, ["package.far.g"])
