"""Instruments the project's modules as they are imported."""

from __future__ import annotations

import bisect
import heapq
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

import pathcomb_runtime

from . import boot, nearby, project
from .rewrite import Instrumented, instrument

LIBRARIES = ("calendar", "colorsys", "fractions", "statistics", "string", "textwrap")
"""Modules of the standard library that are written in Python and often given inputs."""

BUDGET = 200_000
"""Bytes of the project's source that are instrumented beside the target. The rest runs as a library does."""

_TWINNED = (bisect, heapq)
"""Modules whose native functions also exist in Python. Traced runs call those, instrumented."""

# The sites of libraries lie far above those that are counted, each module's in a range of its own.
_FIRST_LIBRARY_SITE = 1 << 28
_LIBRARY_RANGES = 1 << 12
_LIBRARY_RANGE_SIZE = 1 << 16


def install(
    target: str, owns: Callable[[str], bool] = project.owns, libraries: Iterable[str] = LIBRARIES
) -> Importer:
    """Instrument the file `target` and, from now on, the nearest files that the project `owns`.

    Raises what reading or compiling the target raises. Importing it is left to the caller.
    """
    importer = Importer(target, owns)
    for module in _TWINNED:
        _declare_twins(module)
    for name in libraries:
        importer.mark(name)
    sys.dont_write_bytecode = True
    sys.meta_path.insert(0, importer)
    return importer


class Importer:
    """Finds modules as the other finders do, and gives some of them a loader that instruments."""

    target: Instrumented
    """The target file. Its sites are numbered from zero."""

    def __init__(self, target: str, owns: Callable[[str], bool]) -> None:
        self._owns = owns
        self._libraries: set[str] = set()
        self.target = instrument(_read(target), target)
        self._site_count = len(self.target.sites)
        self._compiled = {os.path.realpath(target): self.target.code}
        self._chosen = nearby.modules(target, boot.roots, owns, BUDGET)
        self._spare = BUDGET - sum(self._chosen.values())
        self._declare(target)

    def mark(self, name: str) -> None:
        """Instrument a library's module or package. If it has been imported, the next import is afresh."""
        self._libraries.add(name)
        for loaded in [loaded for loaded in sys.modules if self._is_library(loaded)]:
            if not isinstance(getattr(sys.modules[loaded], "__loader__", None), _Loader):
                del sys.modules[loaded]

    def loader(self, name: str, file: str) -> SourceFileLoader:
        """Return a loader that instruments the file, for a module that is loaded by its path."""
        return _Loader(name, file, self._compile)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path:
            if finder is self or not hasattr(finder, "find_spec"):
                continue
            spec = finder.find_spec(name, path, target)
            if spec is None:
                continue
            if type(spec.loader) is SourceFileLoader and self._is_wanted(name, spec.loader.path):
                spec.loader = self.loader(name, spec.loader.path)
            return spec
        return None

    def _is_library(self, name: str) -> bool:
        return name in self._libraries or name.partition(".")[0] in self._libraries

    def _is_wanted(self, name: str, file: str) -> bool:
        key = os.path.realpath(file)
        if self._is_library(name) or key in self._compiled or key in self._chosen:
            return True
        # What is left goes to modules that no statement names, in the order of their imports.
        if self._owns(file) and (size := os.path.getsize(file)) <= self._spare:
            self._spare -= size
            self._chosen[key] = size
        return key in self._chosen

    def _compile(self, name: str, file: str) -> CodeType:
        key = os.path.realpath(file)
        if key not in self._compiled:
            source = _read(file)
            try:
                if self._is_library(name) and not self._owns(file):
                    module = instrument(source, file, _first_library_site(name), counted=False)
                else:
                    module = instrument(source, file, self._site_count)
                    self._site_count += len(module.sites)
            except RecursionError:
                # Nested too deeply to rewrite. Calls into it count as losses.
                return compile(source, file, "exec", dont_inherit=True)
            self._compiled[key] = module.code
            self._declare(file)
        return self._compiled[key]

    def _declare(self, file: str) -> None:
        pathcomb_runtime.declare_file(file)
        pathcomb_runtime.declare_sites(len(self.target.sites), self._site_count)


class _Loader(SourceFileLoader):
    """Neither reads nor writes cached bytecode."""

    def __init__(self, name: str, file: str, compiler: Callable[[str, str], CodeType]) -> None:
        super().__init__(name, file)
        self._compiler = compiler

    def get_code(self, fullname: str) -> CodeType:
        return self._compiler(self.name, self.path)


def compile_function(source: str) -> CodeType:
    """Return instrumented code that binds the name `function` to a lambda which is given as an input."""
    file = "<ready-made function>"
    pathcomb_runtime.declare_file(file)
    return instrument(f"function = {source}", file, _first_library_site(source), counted=False).code


def twin_of(module: ModuleType) -> dict[str, Any]:
    """Return the globals of an instrumented copy of one of our own modules."""
    file, names = f"<instrumented {module.__name__}>", {"__name__": module.__name__, "__spec__": None}
    source = _read(module.__file__ or "")
    pathcomb_runtime.declare_file(file)
    with boot.OwnImports():
        exec(instrument(source, file, _first_library_site(module.__name__), counted=False).code, names)
    return names


def _read(file: str) -> bytes:
    with open(file, "rb") as source:
        return source.read()


def _first_library_site(name: str) -> int:
    """Return an id that does not depend on the order of imports."""
    return _FIRST_LIBRARY_SITE + zlib.crc32(name.encode()) % _LIBRARY_RANGES * _LIBRARY_RANGE_SIZE


def _declare_twins(native: ModuleType) -> None:
    name = native.__name__
    try:
        source = _read(native.__file__ or "")
    except OSError:
        return
    file = f"<instrumented {name}>"
    code = instrument(source, file, _first_library_site(name), counted=False).code
    twins: dict[str, Any] = {"__name__": name, "__spec__": None}
    # The module keeps its own functions when it cannot import the native ones.
    modules: dict[str, object] = vars(sys)["modules"]
    accelerator = modules.get(f"_{name}")
    modules[f"_{name}"] = None
    try:
        exec(code, twins)
    finally:
        del modules[f"_{name}"]
        if accelerator is not None:
            modules[f"_{name}"] = accelerator
    pathcomb_runtime.declare_file(file)
    for member, twin in twins.items():
        if callable(twin) and not member.startswith("_") and hasattr(native, member):
            pathcomb_runtime.declare_twin(getattr(native, member), twin)
