"""The wheel and the sdist, and the ways in which people install them."""

import base64
import csv
import hashlib
import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BUNDLED = "libexec/pathcomb"


@pytest.fixture(scope="module")
def wheel():
    if "PATHCOMB_WHEEL" not in os.environ:
        pytest.fail("set PATHCOMB_WHEEL to the built wheel, or run scripts/test")
    return Path(os.environ["PATHCOMB_WHEEL"]).resolve()


@pytest.fixture(scope="module")
def contents(wheel):
    """The wheel's files, without the folder named after the release."""
    with zipfile.ZipFile(wheel) as archive:
        return {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def prefix():
    return Path(os.environ["PATHCOMB"]).resolve().parent.parent


def run(*command, status=0, cwd=None, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PATHCOMB")}
    done = subprocess.run(command, cwd=cwd, env=environment | variables, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def assert_finds_a_bug(program, folder):
    """Without mutation, only the extension and the solver together can find this input."""
    (folder / "rare.py").write_text("def rare(n: int) -> int:\n    return 1 // (n * 7 - 864_192)\n")
    options = ["--no-fuzz", "--runs", "50", "--json", "result.json", "--python", sys.executable]
    run(program, "check", "rare.py", *options, status=1, cwd=folder, PATH="/nowhere")
    [finding] = json.loads((folder / "result.json").read_text())["findings"]
    assert (finding["kind"], finding["line"], finding["confirmed"]) == ("division-by-zero", 2, True)


def test_the_wheel_holds_three_programs_and_only_one_goes_on_path(wheel):
    with zipfile.ZipFile(wheel) as archive:
        installed = {name.split("/", 1)[1] for name in archive.namelist() if ".dist-info/" not in name}
    assert installed == {"scripts/pathcomb", f"data/{BUNDLED}/z3", f"data/{BUNDLED}/libpathcomb_runtime.so"}


def test_the_wheel_depends_on_nothing_and_carries_both_licenses(contents):
    (needed,) = (line for line in contents["METADATA"].splitlines() if line.startswith(b"Requires-Dist"))
    assert b"distributed" in needed and b"extra == " in needed
    assert b"pathcomb" in contents["licenses/LICENSE"]
    assert b"Microsoft Corporation" in contents["licenses/packaging/LICENSE-Z3"]


def test_the_record_describes_every_file(contents):
    rows = {
        path.split("/", 1)[1]: rest for path, *rest in csv.reader(contents["RECORD"].decode().splitlines())
    }
    assert rows.keys() == contents.keys()
    for name in contents.keys() - {"RECORD"}:
        digest = base64.urlsafe_b64encode(hashlib.sha256(contents[name]).digest()).decode().rstrip("=")
        assert rows[name] == [f"sha256={digest}", str(len(contents[name]))]


def test_the_installed_z3_runs_and_is_the_pinned_one(prefix):
    assert run(prefix / BUNDLED / "z3", "--version").startswith("Z3 version 5.5.0")


def test_one_extension_loads_in_every_python_without_libpython(prefix):
    extension = prefix / BUNDLED / "libpathcomb_runtime.so"
    assert "libpython" not in run("ldd", extension)
    load = "import ctypes, sys; ctypes.PyDLL(sys.argv[1]).PyInit_pathcomb_runtime"
    for python in os.environ["PATHCOMB_TEST_PYTHONS"].split(":"):
        run(python, "-c", load, extension)


def test_a_launcher_linked_from_elsewhere_works(prefix, tmp_path):
    launcher = tmp_path / "bin" / "pathcomb"
    launcher.parent.mkdir()
    launcher.symlink_to(prefix / "bin" / "pathcomb")
    assert_finds_a_bug(launcher, tmp_path)


def test_an_install_with_target_works_after_it_is_moved(wheel, tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path / "target", wheel)
    moved = (tmp_path / "target").rename(tmp_path / "moved élsewhere")
    assert_finds_a_bug(moved / "bin" / "pathcomb", tmp_path)


def test_an_install_with_user_works(wheel, tmp_path):
    # pip allows --user only in a virtual environment that sees the system's packages.
    run(sys.executable, "-m", "venv", "--system-site-packages", tmp_path / "venv")
    pip, home = tmp_path / "venv" / "bin" / "pip", tmp_path / "home"
    run(pip, "install", "--no-index", "--ignore-installed", "--user", wheel, PYTHONUSERBASE=str(home))
    assert_finds_a_bug(home / "bin" / "pathcomb", tmp_path)


def test_an_uninstall_leaves_no_file_behind(wheel, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path)
    run(tmp_path / "bin" / "pip", "install", "--no-index", wheel)
    assert (tmp_path / BUNDLED / "z3").is_file()
    run(tmp_path / "bin" / "pip", "uninstall", "--yes", "pathcomb")
    files = (path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file())
    assert [path for path in files if "pathcomb" in str(path)] == []


def test_the_sdist_holds_the_whole_workspace(tmp_path):
    build = "import sys, wheel_backend; print(wheel_backend.build_sdist(sys.argv[1]))"
    search_path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    output = run(sys.executable, "-c", build, tmp_path, cwd=ROOT, PYTHONPATH="packaging", PATH=search_path)
    with tarfile.open(tmp_path / output.split()[-1]) as archive:
        files = {
            item.name.split("/", 1)[1]: archive.extractfile(item).read() for item in archive if item.isfile()
        }
    sources = run("git", "ls-files", "-z", "crates", "packaging", ".cargo", "Cargo.*", cwd=ROOT).split("\0")[
        :-1
    ]
    assert "crates/python-runtime/Cargo.toml" in sources
    assert [name for name in sources if files.get(name) != (ROOT / name).read_bytes()] == []
    assert not [name for name in files if name.startswith(("target/", ".dev/"))]
