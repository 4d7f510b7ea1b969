"""Imports the module with instrumentation and describes it. The extension then serves its cases."""

from __future__ import annotations

import faulthandler
import gc
import io
import json
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

# The extension asks for `results` and `scout` when the project could shadow their imports.
from . import boot, contracts, conventions, discover, effects, failures, project, results, scout, state  # noqa: F401

if TYPE_CHECKING:
    from .rules import Subjects

MOST_OUTPUT = 1 << 20
"""Bytes that one run may print."""
_LONGEST_MESSAGE = 300
_MOST_GARBAGE = 700
_GARBAGE_OF_LOADING = 200_000

target_file = ""

_runtime: Any = None
_streams: tuple[Any, Any] = (None, None)
_environment: dict[str, str] = {}
_blocked_line: int | None = None


class _Sink(io.RawIOBase):
    """Keeps what a run prints."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.name = ("<stdout>", "<stderr>")[descriptor - 1]
        self.data = bytearray()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor

    def write(self, data: Any) -> int:
        if len(self.data) + len(data) <= MOST_OUTPUT:
            self.data += data
        else:
            _runtime.overflow()
        return len(data)


_sinks = _Sink(1), _Sink(2)


class _ImportNotice:
    """A finder that finds nothing."""

    def find_spec(self, *_details: object) -> None:
        _runtime.allow_import()


def main() -> None:
    """Load what the first frame names, report on it, and serve."""
    global target_file, _streams
    extension, target_file, name, patience, wishes = map(os.fsdecode, boot.receive().split(b"\0"))
    options = json.loads(os.fsencode(wishes))
    faulthandler.enable(2)
    # Syntax trees have very many nodes, and no cycles.
    threshold = gc.get_threshold()
    gc.set_threshold(_GARBAGE_OF_LOADING)
    faulthandler.dump_traceback_later(max(float(patience), 0.001), file=2, exit=True)
    project.add_module(name, target_file)
    with boot.OwnImports():
        _load_extension(extension)
        subjects = _watch(options["watched"]) if options["watched"] else None
    module = _import(name, subjects)
    faulthandler.cancel_dump_traceback_later()
    faulthandler.disable()
    if module is None:
        os._exit(0)

    effects.begin()
    known = subjects.facts() if subjects else {}
    facts = discover.describe(module, target_file, boot.roots, options, known)
    try:
        with boot.OwnImports():
            from .contracts import traced
        traced.install(target_file, only_preconditions=options["compares"])
    except contracts.Unreadable as error:
        facts = discover.refusal(str(error), error.line)
    effects.end(importing=True)
    boot.send(facts.encode())
    gc.set_threshold(*threshold)

    _streams = sys.stdout, sys.stderr
    _environment.update(os.environ)
    take_output()
    sys.meta_path.insert(0, _ImportNotice())
    _runtime.serve(module)


def _load_extension(path: str) -> None:
    global _runtime
    loader = ExtensionFileLoader("pathcomb_runtime", path)
    _runtime = sys.modules[loader.name] = loader.create_module(ModuleSpec(loader.name, loader, origin=path))
    loader.exec_module(_runtime)


def _watch(watched: list[dict[str, Any]]) -> Subjects:
    global begin_run
    from . import rules
    from .rules.traced import Traced

    def begin_watched_run() -> None:
        rules.begin_run()
        effects.begin()

    begin_run = begin_watched_run
    return rules.Subjects(watched, Traced(boot.receive()))


def _import(name: str, subjects: Subjects | None) -> ModuleType | None:
    """Import the module, and report how that went."""
    with boot.OwnImports():
        from . import importer

    effects.install(_block)
    conventions.install()
    warnings.simplefilter("ignore")
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(_sinks[0]), encoding="utf-8")
    sys.stderr = io.TextIOWrapper(io.BufferedWriter(_sinks[1]), encoding="utf-8", errors="backslashreplace")
    effects.begin()
    problem = line = None
    try:
        with boot.OwnImports():
            target = importer.install(target_file).target
        module = import_module(name)
        found = getattr(module, "__file__", None)
        if not (found and os.path.realpath(found) == os.path.realpath(target_file)):
            problem = f"`import {name}` gives {found or 'a built-in module'} instead; rename the file"
        if not name.isascii() and (spelt := _as_python_reads(name)) != name:
            problem = f"tests cannot import it, because Python reads {name!a} as {spelt!a}; rename the file"
        if subjects:
            subjects.settle()
    except BaseException as error:
        problem, line = _explain(error)
    effect = effects.end(importing=True)
    if effect is not None:
        problem, line = f"importing it {effect}, and so would its tests", _blocked_line
    if problem is not None:
        printable = "".join(it if it.isprintable() else ascii(it)[1:-1] for it in problem)
        boot.send(json.dumps({"failed": {"problem": printable, "line": line}}).encode())
        return None
    imported = {
        "sites": target.sites,
        "routines": [(routine.name, routine.line) for routine in target.routines],
        "covered": _runtime.take_coverage(),
        "excused": effects.excused,
    }
    boot.send(json.dumps({"imported": imported}).encode())
    return module


def _as_python_reads(name: str) -> str:
    """Return a dotted name in the normal form that the parser gives it."""
    return compile(f"import {name}", "", "exec").co_names[0]


def _explain(error: BaseException) -> tuple[str, int | None]:
    line = failures.line_in(error, target_file)
    if isinstance(error, SyntaxError) and error.filename == target_file:
        return f"{type(error).__name__}: {error.msg}", error.lineno
    if isinstance(error, RecursionError | MemoryError) and not failures.stack(error):
        return discover.TOO_DEEP, None
    if isinstance(error, SystemExit):
        return f"importing it exits with {error.code or 0!r}"[:_LONGEST_MESSAGE], line
    message = ""
    with suppress(Exception):
        message = str(error).strip().partition("\n")[0][:_LONGEST_MESSAGE]
    place, entry = "", error.__traceback__
    while entry is not None:
        file = entry.tb_frame.f_code.co_filename
        if project.owns(file):
            place = "" if file == target_file else f" ({os.path.basename(file)}, line {entry.tb_lineno})"
        entry = entry.tb_next
    return f"importing it fails with {type(error).__name__}{': ' if message else ''}{message}{place}", line


def _block(effect: str) -> None:
    global _blocked_line
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename != target_file:
        frame = frame.f_back
    _blocked_line = frame.f_lineno if frame else None
    _runtime.block(effect)


def evaluator(module: str, expression: str) -> Callable[[], object]:
    """Return a function that evaluates a symbol, as a test that has imported its first name would."""
    names: dict[str, object] = {}
    if expression.startswith("lambda") and not module:
        exec(sys.modules[f"{__package__}.importer"].compile_function(expression), names)
        return lambda: names["function"]
    function: Callable[[], object] = eval(f"lambda: {expression}", names)
    if module:
        exec(f"from {module} import {function.__code__.co_names[0]}", names)
    return function


def freeze() -> None:
    """Keep the collector from looking at what the import made, and from running by itself."""
    gc.disable()
    gc.freeze()


def begin_process() -> None:
    """Remove the files of a runner that died before it could."""
    with suppress(OSError):
        effects.clean()


begin_run: Callable[[], None] = effects.begin


def take_output() -> bytes:
    """Return and forget what has been printed to the standard output."""
    with suppress(ValueError, AttributeError):
        _streams[0].flush()
        _streams[1].flush()
    printed = bytes(_sinks[0].data)
    _sinks[0].data.clear()
    _sinks[1].data.clear()
    return printed


def take_printed() -> str:
    """Return and forget the standard output, as text."""
    return take_output().decode(errors="replace")


def end_run(snapshot: state.Snapshot) -> tuple[str | None, bool, bool]:
    """Tidy up after a run. Return its effect, whether it spoiled the process, and whether it imported."""
    effect = effects.end()
    if effects.changed_environment:
        state.restore_environment(_environment)
    if gc.get_count()[0] > _MOST_GARBAGE:
        # Between runs, so that no run is blamed for another's finalisers.
        effects.begin()
        gc.collect()
        effects.end()
    take_output()
    sys.stdout, sys.stderr = _streams
    if effects.needs_cleaning:
        effects.clean()
    is_spoiled = _sinks[0].closed or _sinks[1].closed or effect == effects.LEAVES_THREAD
    return effect, is_spoiled, snapshot.reset()


def adopt_modules(snapshot: state.Snapshot) -> None:
    """Load afresh the project's modules that a run has imported, for the next snapshot."""
    effects.begin()
    for name in snapshot.unload_new_modules():
        with suppress(BaseException):
            import_module(name)
    effects.end(importing=True)
    take_output()
    freeze()
