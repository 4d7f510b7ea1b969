"""Finds a module's file by its name, without running the packages above it."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from . import boot


def find(name: str) -> str:
    """Return the module's origin, a namespace package's folder, or nothing."""
    parts = name.split(".")
    folders: list[str] | None = None
    origin = ""
    for depth in range(1, len(parts) + 1):
        prefix = ".".join(parts[:depth])
        specs = (finder.find_spec(prefix, folders) for finder in sys.meta_path)
        spec = next(filter(None, specs), None) if parts[depth - 1] else None
        if spec is None:
            return ""
        folders = list(spec.submodule_search_locations or ())
        origin = spec.origin or next(iter(folders), "")
        if origin == "frozen":
            origin = getattr(spec.loader_state, "filename", None) or origin
        # The finder of namespace packages looks at the parent.
        sys.modules.setdefault(prefix, ModuleType(prefix)).__path__ = folders
    return origin


def main() -> None:
    """Answer one request."""
    boot.send(os.fsencode(find(boot.receive().decode())))
