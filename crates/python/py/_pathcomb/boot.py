"""The start of every process: keeps our imports and the project's apart, and talks to pathcomb."""

from __future__ import annotations

import os
import sys

CHANNEL = 3
"""The descriptor of the socket to pathcomb."""

roots: list[str] = []
"""The folders in which the project's modules are found."""

_preloaded = frozenset(sys.modules)
_shadowed: set[str] = set()
_displaced: dict[str, object] = {}


def receive() -> bytes:
    """Return the next frame. Raises EOFError once pathcomb has hung up."""
    return _read(int.from_bytes(_read(4), "little"))


def send(frame: bytes) -> None:
    """Send one frame."""
    rest = memoryview(len(frame).to_bytes(4, "little") + frame)
    while rest:
        rest = rest[os.write(CHANNEL, rest) :]


def _read(size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        chunk = os.read(CHANNEL, size - len(data))
        if not chunk:
            raise EOFError
        data += chunk
    return bytes(data)


class OwnImports:
    """Hides the project within a `with` block, for an import of ours that cannot be made at start-up."""

    def __enter__(self) -> None:
        self._path = sys.path[:]
        for root in roots:
            if root in sys.path:
                sys.path.remove(root)
        _swap_shadowed()

    def __exit__(self, *exception: object) -> None:
        _swap_shadowed()
        sys.path[:] = self._path


def _swap_shadowed() -> None:
    """Exchange the library's modules and the project's modules of the same names."""
    if not _shadowed:
        return
    modules: dict[str, object] = vars(sys)["modules"]
    leaving = {name: modules.pop(name) for name in list(modules) if name.partition(".")[0] in _shadowed}
    modules.update(_displaced)
    _displaced.clear()
    _displaced.update(leaving)


def _module_names(folder: str) -> set[str]:
    try:
        entries = os.listdir(folder)
    except OSError:
        return set()
    library = sys.stdlib_module_names
    packages = {e for e in entries if e in library and os.path.isfile(os.path.join(folder, e, "__init__.py"))}
    return packages | {entry[:-3] for entry in entries if entry.endswith(".py") and entry[:-3] in library}


def _enter_project() -> None:
    """Make imports resolve as they would in a fresh interpreter with the roots first on its path."""
    standard = os.path.dirname(os.__file__)
    for root in roots:
        if root != standard:
            _shadowed.update(_module_names(root) - _preloaded - set(sys.builtin_module_names))
    _swap_shadowed()
    sys.path[:0] = roots


def main() -> None:
    """Run the entry module that the command line names."""
    _, parts, entry, *folders = sys.argv
    sys.path[:] = [folder for folder in sys.path if folder not in ("", parts)]
    del sys.argv[1:]
    roots.extend(dict.fromkeys(folders))
    name = f"{__package__}.{entry}"
    from . import cache

    cache.install()
    __import__(name)
    _enter_project()
    try:
        sys.modules[name].main()
    except BaseException:
        # The stream that would get the traceback has been replaced, to keep what the project prints.
        sys.stderr = sys.__stderr__
        raise
