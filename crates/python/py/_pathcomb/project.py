"""Tells the project's own source files from those of libraries."""

from __future__ import annotations

import os

from . import boot

_LIBRARY_FOLDERS = frozenset({"site-packages", "dist-packages"})
_NEVER = (os.path.dirname(os.__file__) + os.sep, os.path.dirname(__file__) + os.sep)

_packages: list[str] = []
_known: dict[str, bool] = {}


def add_module(name: str, file: str) -> None:
    """Count the top-level package of this module as the project's, even if it is installed."""
    depth = name.count(".") + (os.path.basename(file) == "__init__.py")
    for _ in range(depth):
        file = os.path.dirname(file)
    _packages.append(file)
    _known.clear()


def owns(file: str) -> bool:
    """Return whether a file, as a code object names it, is the project's."""
    owned = _known.get(file)
    if owned is None:
        owned = _known[file] = _owns(file)
    return owned


def _owns(file: str) -> bool:
    if any(file == package or file.startswith(package + os.sep) for package in _packages):
        return True
    if file.startswith(_NEVER) or _LIBRARY_FOLDERS.intersection(file.split(os.sep)):
        return False
    return any(file.startswith(os.path.join(root, "")) for root in boot.roots)
