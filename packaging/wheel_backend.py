"""Builds one wheel that holds the program, the Python extension and Z3.

maturin writes the metadata and the sdist. It packs only one Cargo package into a wheel, and building
ours one by one would compile the crates that they share twice, so the wheel is put together here.
"""

import base64
import csv
import hashlib
import importlib.metadata
import io
import json
import platform
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

import maturin

Settings = Mapping[str, object] | None

# `pathcomb_sandbox::bundled` looks here, starting from the folder above the program's.
BUNDLED = "data/libexec/pathcomb"
EXTENSION = "libpathcomb_runtime.so"


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """Write the wheel and return its file name."""
    tag = f"py3-none-linux_{platform.machine()}"
    with tempfile.TemporaryDirectory() as folder:
        info = prepare_metadata_for_build_wheel(folder, config_settings)
        paths = sorted(path for path in Path(folder, info).rglob("*") if path.is_file())
        metadata = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    wheel = f"Wheel-Version: 1.0\nGenerator: pathcomb\nRoot-Is-Purelib: false\nTag: {tag}\n"
    metadata[f"{info}/WHEEL"] = wheel.encode()

    release = info.removesuffix(".dist-info")
    z3 = _z3_program()
    built = _compile()
    programs = {
        f"{release}.data/scripts/pathcomb": built["pathcomb"].read_bytes(),
        f"{release}.data/{BUNDLED}/{EXTENSION}": built[EXTENSION].read_bytes(),
        f"{release}.data/{BUNDLED}/z3": z3.read_bytes(),
    }
    record = f"{info}/RECORD"
    metadata[record] = _record(programs | metadata, record)

    name = f"{release}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as archive:
        for files, mode in ((programs, 0o755), (metadata, 0o644)):
            for path, content in files.items():
                entry = zipfile.ZipInfo(path)
                entry.external_attr = (stat.S_IFREG | mode) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return name


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    """Write the `.dist-info` folder and return its name."""
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise SystemExit("pathcomb runs on Linux, on x86-64 and AArch64.")
    if shutil.which("cargo") is None:
        raise SystemExit("Building pathcomb needs Rust, and cargo is not on PATH. See https://rustup.rs.")
    return maturin.prepare_metadata_for_build_wheel(metadata_directory, config_settings)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    """Write an archive of the files that git tracks and return its name."""
    return maturin.build_sdist(sdist_directory, config_settings)


def _compile() -> dict[str, Path]:
    """Run Cargo and return what it built, by file name."""
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    command += ["--package=pathcomb-cli", "--package=pathcomb-python-runtime"]
    cargo = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if cargo.returncode != 0:
        raise SystemExit("Cargo could not build pathcomb. Its errors are above.")
    messages = [json.loads(line) for line in cargo.stdout.splitlines() if line.startswith(b"{")]
    paths = [Path(name) for message in messages for name in message.get("filenames", [])]
    return {path.name: path for path in paths}


def _z3_program() -> Path:
    """Find the program that the pinned z3-solver package installed. One on PATH may be any version."""
    for file in importlib.metadata.files("z3-solver") or []:
        if file.parts[-2:] == ("bin", "z3"):
            return Path(file.locate())
    raise SystemExit("The installed z3-solver package holds no z3 program. Install it from its wheel.")


def _record(files: Mapping[str, bytes], own_path: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for path, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([path, f"sha256={digest}", len(content)])
    rows.writerow([own_path, "", ""])
    return text.getvalue().encode()
