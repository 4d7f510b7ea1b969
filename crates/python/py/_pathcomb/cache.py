"""Shares compiled code and other work on source files among the interpreters of one command.

Each file of a package gets several interpreters, and each of those imports much of the package. They all
append to one nameless file, in which a record is a key, a checksum, a length and the data.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash

# These are taken before `effects` and `world` put their own in `os`.
from os import fstat, getpid, pread, write
from typing import Any, TypeVar, cast

Value = TypeVar("Value")

_DESCRIPTOR = 5
_HEADER = 20
_MOST_BYTES = 60 << 20
"""Below the sandbox's limit on a file's size."""

_writer: int | None = None
_records: dict[bytes, tuple[int, int, bytes]] = {}
_scanned = 0


def install() -> None:
    """Start using the file, also for imports that find no bytecode."""
    global _writer
    try:
        fstat(_DESCRIPTOR)
    except OSError:
        return
    _writer = getpid()
    original = SourceFileLoader.source_to_code

    def source_to_code(loader: Any, data: Any, path: Any, *more: Any, **named: Any) -> Any:
        if type(data) is not bytes or more or named:
            return original(loader, data, path, *more, **named)
        return remembered(f"code {path}", data, lambda: original(loader, data, path))

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[assignment]


def remembered(purpose: str, source: bytes, compute: Callable[[], Value]) -> Value:
    """Return what `compute` makes of the source, which must be something that `marshal` takes."""
    if _writer is None:
        return compute()
    key = source_hash(f"{purpose!a}\0".encode() + source)
    data = _find(key)
    if data is None:
        value = compute()
        try:
            data = marshal.dumps(cast(Any, value))
        except ValueError:
            return value
        _append(key, data)
    # The first to ask gets a copy too, so that nothing depends on who was first.
    copy: Value = marshal.loads(data)
    return copy


def _find(key: bytes) -> bytes | None:
    global _scanned
    try:
        size = fstat(_DESCRIPTOR).st_size
        while key not in _records and _scanned + _HEADER <= size:
            header = pread(_DESCRIPTOR, _HEADER, _scanned)
            start, length = _scanned + _HEADER, int.from_bytes(header[16:], "little")
            if start + length > size:
                break
            _records[header[:8]] = start, length, header[8:16]
            _scanned = start + length
        start, length, checksum = _records[key]
        data = pread(_DESCRIPTOR, length, start)
    except (OSError, KeyError):
        return None
    return data if source_hash(data) == checksum else None


def _append(key: bytes, data: bytes) -> None:
    # A fork may be killed in the middle of a record.
    if getpid() == _writer and _scanned + len(data) < _MOST_BYTES:
        with suppress(OSError):
            write(_DESCRIPTOR, key + source_hash(data) + len(data).to_bytes(4, "little") + data)
