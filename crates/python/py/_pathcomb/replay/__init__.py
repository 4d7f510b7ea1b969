"""Runs the project without instrumentation, and reports what happens. pathcomb draws the conclusions."""

from __future__ import annotations

import gc
import json
import os
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from .. import boot, conventions, effects, project
from . import bytecode, disorder, forks, observe, standin, world
from .calls import Calls
from .snapshot import Snapshot


def _is_installed(name: str, file: str) -> bool:
    """Return whether the module's package is found without the folders that we add to the path."""
    path, sys.path = sys.path, sys.path[len(boot.roots) :]
    try:
        spec = find_spec(name.partition(".")[0])
    except (ImportError, ValueError):
        return False
    finally:
        sys.path = path
    places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
    return any((file + os.sep).startswith(os.path.realpath(place) + os.sep) for place in places if place)


def _is_hidden(name: str) -> bool:
    package, _, last = name.rpartition(".")
    found = getattr(sys.modules.get(package), "__dict__", {})
    return project.owns(found.get("__file__") or "") and found.get(last) is not sys.modules[name]


def _load(name: str, file: str, calls: Calls | None) -> dict[str, object]:
    started = time.process_time()
    installed = _is_installed(name, file)
    error = None
    effects.begin()
    try:
        __import__(name)
        if calls:
            calls.end_import()
    except BaseException as failure:
        error = world.printable(f"{type(failure).__name__}: {failure}")
    if effect := effects.end(importing=True):
        error = world.printable(f"it {effect}")
    effects.begin()
    for code in world.loaded_code[:]:
        if code.co_filename == file:
            bytecode.import_ahead(code)
    effects.end(importing=True)
    shim = sys.modules.get("symbolic.args")
    users = [code.co_filename for code in world.loaded_code if bytecode.may_use_sets(code)]
    return {
        "error": error,
        "installed": installed,
        "needs_shim": shim is not None and not hasattr(shim, "__file__"),
        "hidden_modules": [name for name in list(sys.modules) if _is_hidden(name)],
        "uses_sets": file in users,
        "project_uses_sets": bool(users),
        "seconds": time.process_time() - started,
    }


def _answer(request: dict[str, Any], name: str, file: str, calls: Calls | None) -> bytes:
    names: dict[str, object] = {"__name__": "replay"}
    effects.begin()
    for statement in request["imports"]:
        # A job that needs the name fails by itself.
        with suppress(BaseException):
            exec(statement, names)
    effects.end(importing=True)
    observes = any("observe" in job for job in request["jobs"])
    state = Snapshot.of_project(name) if observes else Snapshot(())
    context = observe.Context(name, file, names, request["queries"], state, state.has_finalizers(), calls)
    gc.freeze()

    def run(job: dict[str, Any]) -> tuple[object, bool]:
        if "verify" in job:
            return standin.verify(job["verify"]), False
        return observe.run(job["observe"], context)

    return forks.run_all(request["jobs"], run, request["limits"])


def main() -> None:
    """Load the module that the first message names, then answer requests."""
    start = json.loads(boot.receive())
    name, file = start["module"], start["file"]
    project.add_module(name, file)
    conventions.install()
    effects.install()
    world.install(start["variant"])
    with boot.OwnImports():
        calls = Calls(start["watched"]) if start["watched"] else None
    loaded = _load(name, file, calls) if name else None
    if start["variant"] == 1:
        with boot.OwnImports():
            disorder.install(backwards=True)
    boot.send(json.dumps(loaded).encode())
    with suppress(EOFError):
        while True:
            request = json.loads(boot.receive())
            # Findings, which come first, are confirmed with sets as they are.
            if start["variant"] == 0 and any(
                job.get("observe", {}).get(key) for job in request["jobs"] for key in ("describe", "ending")
            ):
                with boot.OwnImports():
                    disorder.install(backwards=False)
            boot.send(_answer(request, name, file, calls))
    os._exit(0)
