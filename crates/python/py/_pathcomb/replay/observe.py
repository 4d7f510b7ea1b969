"""Runs one script, and reports all that a test of it could assert or would have to guard against."""

from __future__ import annotations

import ast
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import _AsyncGeneratorContextManager, _GeneratorContextManager, suppress
from itertools import islice
from types import CodeType
from typing import Any, NamedTuple

from .. import contracts, effects, failures
from ..visible import is_projects
from . import forks, world
from .calls import GIVEN, Calls, MarkGiven
from .describe import MOST_ITEMS, Describer, guarded, symbol, text
from .ending import Ending
from .snapshot import ABSENT, Route, Snapshot

# pytest's own frames take this much of the stack, and more.
_RUNNER_FRAMES = 100
_MOST_CHANGES = 40


class Context(NamedTuple):
    """What the scripts of one request share."""

    module: str
    file: str
    names: dict[str, object]
    queries: dict[str, list[str]]
    state: Snapshot
    has_finalizers: bool
    calls: Calls | None


class Capture(io.TextIOWrapper):
    """A stream like those of pytest's `capsys`."""

    def __init__(self) -> None:
        self._bytes = io.BytesIO()
        super().__init__(self._bytes, encoding="UTF-8", newline="", write_through=True)

    def __getattribute__(self, name: str) -> Any:
        if name in ("isatty", "fileno", "encoding"):
            world.consulted.add("terminal")
        return super().__getattribute__(name)

    def size(self) -> int:
        """Return how many bytes have been written."""
        return self._bytes.tell()

    def take(self, start: int = 0) -> str:
        """Remove and return what has been written from this position on."""
        data = self._bytes.getvalue()[start:]
        self._bytes.seek(start)
        self._bytes.truncate()
        return data.decode(errors="replace")


async def _collect(items: AsyncIterator[object]) -> list[object]:
    taken = []
    async for item in items:
        taken.append(item)
        if len(taken) == MOST_ITEMS:
            break
    return taken


async def _enter(manager: Any) -> object:
    async with manager as value:
        return value


def _await(coroutine: Coroutine[Any, Any, object]) -> object:
    return __import__("asyncio").run(coroutine)


class _Run:
    def __init__(self, job: dict[str, Any], context: Context) -> None:
        self.job, self.context = job, context
        self.names = dict(context.names)
        self.streams = Capture(), Capture()
        self.report: dict[str, Any] = {"results": [], "drives": [], "synonyms": {}}
        self.in_last_call = False
        self.early_warnings = 0
        self.ending = Ending(context.module, context.queries) if job["ending"] else None
        self.result: object = None
        self.calls = context.calls if job["events"] else None
        self._literals: dict[tuple[type, object], object] = {}

    def shared(self, constant: Any) -> Any:
        """Make equal literals one object, as they are in a test function. Code that uses `is` can tell."""
        if isinstance(constant, CodeType):
            return constant.replace(co_consts=tuple(map(self.shared, constant.co_consts)))
        if isinstance(constant, tuple):
            constant = tuple(map(self.shared, constant))
            return self._literals.setdefault((tuple, tuple(map(id, constant))), constant)
        key = constant if isinstance(constant, (int, str, bytes)) else repr(constant)
        return self._literals.setdefault((type(constant), key), constant)

    def evaluate(self, source: str, mode: str) -> object:
        program: Any = MarkGiven().visit(ast.parse(source, mode=mode)) if self.calls else source
        return eval(self.shared(compile(program, "<string>", mode, dont_inherit=True)), self.names)

    def describe(self, value: object, own: str | None = None) -> object:
        if not self.job["describe"]:
            return "unknown"
        watched = self.job["watch"] if self.in_last_call else ()
        variables = {name: self.names[name] for name in watched if name != own and name in self.names}
        sizes = [stream.size() for stream in self.streams]
        describer = Describer(variables, self.context.queries, lambda: sum(map(Capture.size, self.streams)))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return describer.describe(value, [])
        except Exception:
            return "unknown"
        finally:
            for stream, size in zip(self.streams, sizes, strict=True):
                if stream.size() > size:
                    stream.take(size)

    def describe_watched(self) -> list[object]:
        return [self.describe(self.names.get(name), name) for name in self.job["watch"]]

    def driving(self, how: str) -> None:
        self.report["drives"][-1] = how
        forks.note(" ".join(self.report["drives"]))

    def finish(self, value: Any, step: dict[str, Any]) -> tuple[object, object]:
        """Make a lazy result do its work. Return the value that comes of it, and its description."""
        consume, kind = step["consume"], type(value)
        if issubclass(kind, Coroutine):
            self.driving("await")
            value = _await(value)
        elif (step["enter"] and hasattr(kind, "__enter__")) or (consume and kind is _GeneratorContextManager):
            self.driving("enter")
            with value as entered:
                return entered, self.describe(entered)
        elif step["enter"] or (consume and kind is _AsyncGeneratorContextManager):
            self.driving("enter-async")
            value = _await(_enter(value))
        elif consume and issubclass(kind, AsyncIterator):
            self.driving("collect")
            value = _await(_collect(value))
        elif consume and issubclass(kind, Iterator) and not issubclass(kind, io.IOBase):
            self.driving("take")
            value = list(islice(value, MOST_ITEMS))
            if len(value) < MOST_ITEMS:
                self.driving("list")
        return value, self.describe(value) if step["describe"] else "unknown"

    def note_synonym(self, result: str, value: object) -> None:
        for name, known in self.names.items():
            if known is value and name not in self.context.names and name != "_":
                self.report["synonyms"].setdefault(result, name)

    def steps(self, caught: list[warnings.WarningMessage]) -> None:
        if self.calls:
            self.names[GIVEN] = self.calls.give
            self.calls.begin()
        for index, step in enumerate(self.job["steps"]):
            if self.calls:
                self.calls.call = index
            self.report["drives"].append("plain")
            self.evaluate(step["setup"], "exec")
            if step is self.job["steps"][-1]:
                self.in_last_call = True
                self.report["before"] = self.describe_watched()
                self.report["printed_before"] = [stream.size() for stream in self.streams]
                self.early_warnings = len(caught)
                caught.clear()
            value = self.evaluate(step["action"], "eval" if step["result"] else "exec")
            if step["result"] and not self.in_last_call and is_projects(type(value)):
                self.note_synonym(step["result"], value)
            self.result, described = self.finish(value, step)
            self.names[step["result"] or "_"] = self.calls.give(self.result) if self.calls else self.result
            self.report["results"].append(described)
        self.report["after"] = self.describe_watched()

    def conclude(self, error: BaseException | None) -> None:
        """Report what the last call left behind."""
        if self.ending and self.in_last_call:
            printed = self.streams[0].take(self.report["printed_before"][0])
            named = [(name, self.names.get(variable)) for name, variable in self.job["ending"]["arguments"]]
            self.report["ending"] = self.ending.of(self.result, error, named, printed)

    def failure(self, error: BaseException) -> dict[str, object]:
        cause, kind = failures.classify(error)
        message = ""
        with suppress(BaseException):
            # pytest matches a group of exceptions by its own message, without the count of its members.
            is_group = any(base.__name__ == "BaseExceptionGroup" for base in type(error).__mro__)
            message = str(guarded(lambda: str(getattr(error, "message", error) if is_group else error)))
        entry = error.__traceback__
        while entry and entry.tb_next:
            entry = entry.tb_next
        breach = contracts.breach_of(error)
        ty = next(filter(None, map(symbol, type(error).__mro__)))
        return {
            "ty": ty,
            "name": world.printable(type(error).__name__),
            "summary": world.printable(message[:300]),
            "message": text(message),
            "value": self.describe(error.code if isinstance(error, SystemExit) else error),
            "cause": cause,
            "contract": breach and world.printable(breach.describe()),
            "kind": kind,
            "line": failures.line_in(error, self.context.file),
            "stack": [[name, world.printable(file), line or 0] for name, file, line in failures.stack(error)],
            "in_last_call": self.in_last_call,
            "in_script": bool(entry and entry.tb_frame.f_globals is self.names),
        }

    def change(self, module: str, route: Route, kind: str, value: object) -> dict[str, object]:
        steps: list[object] = [
            "member" if how == "member" else {"index" if isinstance(key, int) else how: key}
            for how, key in route
        ]
        is_public = all(how == "attribute" and str(key)[0] != "_" for how, key in route)
        shown = is_public and value is not ABSENT and kind not in ("cache", "random", "iterator")
        return {
            "module": module,
            "route": steps,
            "kind": kind,
            "value": self.describe(value) if shown else None,
        }


def _decimal_settings() -> object:
    decimal = sys.modules.get("decimal")
    context = decimal.getcontext() if decimal and hasattr(decimal, "getcontext") else None
    return context and (context.prec, context.rounding, context.Emax, context.Emin, dict(context.traps))


def _process_settings() -> dict[str, object]:
    mask = os.umask(0o22)
    os.umask(mask)
    return {
        "path": sys.path[:],
        "mask": mask,
        "signals": (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)),
        "logging": sys.modules["logging"].root.manager.disable if "logging" in sys.modules else 0,
    }


def run(job: dict[str, Any], context: Context) -> tuple[object, bool]:
    """Return the report of a script, and whether it left the process unchanged."""
    contracts.adapt()
    if job["contracts"]:
        contracts.enforce(contracts.Host(), "", context.names)
    script = _Run(job, context)
    report = script.report
    for generator in context.state.generators() if job["seed"] else ():
        generator.seed(job["seed"])
    precision, limit = _decimal_settings(), sys.getrecursionlimit()
    process = _process_settings()
    lowered = limit - _RUNNER_FRAMES * job["describe"]
    sys.setrecursionlimit(lowered)
    sys.stdout, sys.stderr = script.streams
    world.begin(job["variant"], job["seed"], "".join(step["setup"] + step["action"] for step in job["steps"]))
    effects.begin()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            script.steps(caught)
        except BaseException as error:
            report["failure"] = script.failure(error)
            script.conclude(error)
        else:
            script.conclude(None)
        if script.calls:
            script.calls.end()
        categories = list(dict.fromkeys(warning.category for warning in caught))
        report["warnings"] = [*map(symbol, categories)]
        report["kinds_of_warning"] = len(categories) + bool(script.early_warnings)
    changes = context.state.changes()
    report["changes"] = [script.change(*change) for change in changes[:_MOST_CHANGES]]
    effect = effects.end()
    # An object in a cycle is finalized when the collector runs, which may be in the middle of another test.
    kinds = set(map(type, gc.get_objects())) if context.has_finalizers else ()

    if (sys.stdout, sys.stderr) != script.streams or any(stream.closed for stream in script.streams):
        effect = effect or "replaces or closes the standard output"
    elif sys.getrecursionlimit() < lowered:
        effect = effect or "lowers the recursion limit"
    else:
        report["printed"] = [text(stream.take()) for stream in script.streams]
    settings = {
        **{name: setting != process[name] for name, setting in _process_settings().items()},
        "environment": effects.changed_environment,
        "decimal": precision is not None and precision != _decimal_settings(),
        "garbage": any(is_projects(kind) and hasattr(kind, "__del__") for kind in kinds),
        "recursion": sys.getrecursionlimit() != lowered,
    }
    report["settings"] = [name for name, changed in settings.items() if changed]
    sys.setrecursionlimit(limit)
    if effects.used_folder:
        world.consulted.add("folder")
    if any(kind == "random" for _, _, kind, _ in changes):
        world.consulted.add("entropy")
    report["consulted"] = world.end()
    report["missing_variables"] = sorted(name for name in world.missing_variables if _is_unset(name))
    report["effect"] = effect and world.printable(effect)
    return {"observed": report}, not (
        effect or changes or report["settings"] or script.calls or job["contracts"]
    )


def _is_unset(variable: str) -> bool:
    return variable.isprintable() and variable not in os.environ
