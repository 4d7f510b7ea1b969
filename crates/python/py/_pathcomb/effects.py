"""Notices, and stops, what a test must not do. It needs no extension, so that replays use it too.

    effects.install()            # once, before the project is imported
    effects.begin()
    ...                          # the import, or one run; an attempt raises Blocked
    effect = effects.end()       # such as "starts a process", even if the code swallowed the exception
    if effects.used_folder:      # the run wrote in its working folder, or left it
        effects.clean()

Native code can pass by all this. The sandbox reports what it attempts.
"""

from __future__ import annotations

import _thread
import io
import os
import sys
import time
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType
from typing import Any

from . import project

SLEEP_ALLOWED = 0.01
"""Seconds that one run may sleep in all."""

LEAVES_THREAD = "leaves a thread running"

_SPAWNS = "starts a process"
_CONNECTS = "uses the network"
_SIGNALS = "sends a signal"
_READS_INPUT = "reads standard input"
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_AF_UNIX = 1


class Blocked(BaseException):
    """Raised in place of an effect."""


used_folder = False
"""Whether the run wrote in its working folder or changed to another. Its test then needs its own."""
needs_cleaning = False
"""Whether `clean` has anything to do. Temporary files count too."""
changed_environment = False
"""Whether the run set or removed an environment variable."""
excused = False
"""Whether a library attempted something while it was imported, which is left to the sandbox."""

_watching = False
_attempted: str | None = None
_on_attempt: Callable[[str], object] | None = None
_slept = 0.0
_threads = 0
_set_timer = False
_work = ""
_temporary = ""
_made_by_tempfile: set[str] = set()
_kept: set[str] = set()
_foreign_descriptors: set[int] = set()


def install(on_attempt: Callable[[str], object] | None = None) -> None:
    """Start intercepting. `on_attempt` hears of a run's first effect before `Blocked` is raised."""
    global _on_attempt, _work, _temporary
    _on_attempt = on_attempt
    _work = os.getcwd()
    _temporary = os.path.realpath(os.environ.get("TMPDIR", _work))
    _foreign_descriptors.update(filter(_is_open, range(64)))
    sys.stdin = io.TextIOWrapper(io.BufferedReader(_Input()), encoding="utf-8")
    vars(sys)["__stdin__"] = sys.stdin
    _intercept_functions()
    sys.meta_path.insert(0, _AfterImport())
    for name, adapt in _ADAPTERS.items():
        if name in sys.modules:
            adapt(sys.modules[name])
    sys.addaudithook(_audit)


def begin() -> None:
    """Start watching a run."""
    global _watching, _attempted, _slept, _threads, used_folder, changed_environment
    _attempted, _slept, _threads = None, 0.0, _thread._count()
    used_folder = changed_environment = False
    _watching = True


def end(*, importing: bool = False) -> str | None:
    """Stop watching, and return the first effect. After an import, its threads and files may stay."""
    global _watching, _set_timer
    _watching = False
    left = None
    if _set_timer:
        signals = sys.modules["_signal"]
        if signals.setitimer(signals.ITIMER_REAL, 0)[0]:
            left = "leaves a timer running"
        _set_timer = False
    if importing:
        _kept.update(_entries(_work), _entries(_temporary))
    elif _thread._count() > _threads:
        left = LEAVES_THREAD
    return _attempted or left


def clean() -> None:
    """Return to the working folder, and remove the files that runs have made."""
    global needs_cleaning
    needs_cleaning = False
    os.chdir(_work)
    pending = [path for path in (*_entries(_work), *_entries(_temporary)) if path not in _kept]
    folders = []
    while pending:
        path = pending.pop()
        if os.path.isdir(path) and not os.path.islink(path):
            os.chmod(path, 0o700)
            folders.append(path)
            pending += _entries(path)
        else:
            os.unlink(path)
    for folder in reversed(folders):
        os.rmdir(folder)
    _made_by_tempfile.intersection_update(_kept)


def _entries(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in os.listdir(folder)]


def _attempt(effect: str) -> None:
    global _attempted, excused
    if not _watching:
        return
    if _library_is_loading():
        excused = True
        return
    if _attempted is None:
        _attempted = effect
        if _on_attempt is not None:
            _on_attempt(effect)
    raise Blocked(effect)


def _library_is_loading() -> bool:
    """Libraries probe the machine as they load, and any test of the project's would have them do so."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        code, caller = frame.f_code, frame.f_back
        if project.owns(code.co_filename):
            return False
        if code.co_name == "<module>" and caller and caller.f_code.co_name == "_call_with_frames_removed":
            return True
        frame = caller
    return False


# Files


def _is_open(descriptor: int) -> bool:
    try:
        os.fstat(descriptor)
    except (OSError, OverflowError):
        return False
    return True


def _use_descriptor(descriptor: object) -> None:
    """A number that the code did not get by opening something would be one of the test runner's files."""
    if not _watching or not isinstance(descriptor, int) or descriptor < 0:
        return
    if descriptor in _foreign_descriptors or not _is_open(descriptor):
        _attempt(_READS_INPUT if descriptor == 0 else "uses a file descriptor that it did not open")


def _resolve(path: Any, folder: int | None, *, follow: bool) -> str:
    if isinstance(path, int):
        _use_descriptor(path)
        return os.path.realpath(f"/proc/self/fd/{path}")
    name = os.fsdecode(path)
    if folder is not None and folder >= 0:
        name = os.path.join(f"/proc/self/fd/{folder}", name)
    parent, last = os.path.split(name)
    if follow or last in ("", ".", ".."):
        return os.path.realpath(name)
    return os.path.join(os.path.realpath(parent), last)


def _write(path: Any, folder: int | None = None, *, follow: bool = False, opening: bool = False) -> None:
    global used_folder, needs_cleaning
    try:
        real = _resolve(path, folder, follow=follow)
    except (ValueError, TypeError, OSError):
        return  # The operation itself refuses such a name.
    if real.startswith(_work + os.sep):
        used_folder = needs_cleaning = True
    elif any(real == made or real.startswith(made + os.sep) for made in _made_by_tempfile):
        needs_cleaning = True
    elif not (opening and real in (_work, _temporary, os.devnull)):
        # Our own folders have a different name every time.
        shown = real.replace(_temporary, "$TMPDIR").replace(os.path.dirname(_work), "..")
        _attempt(f"writes outside its folder: {shown if shown.isprintable() else ascii(shown)}")


def _open(path: Any, _mode: object, flags: int) -> None:
    if isinstance(path, int):
        _use_descriptor(path)
    elif isinstance(path, str) and path in ("/dev/stdin", "/dev/tty"):
        _attempt(_READS_INPUT)
    elif flags & _WRITING:
        _write(path, follow=True, opening=True)


def _make_folder(path: Any, _mode: int, folder: int) -> None:
    if not os.path.isdir(path):
        _write(path, folder)


def _move(source: Any, target: Any, source_folder: int, target_folder: int) -> None:
    _write(source, source_folder)
    _write(target, target_folder)


def _make_temporary(path: Any) -> None:
    real = _resolve(path, None, follow=False)
    if real.startswith(_temporary + os.sep):
        _made_by_tempfile.add(real)


def _open_database(path: Any) -> None:
    name = os.fsdecode(path) if isinstance(path, (str, bytes, os.PathLike)) else ""
    if name not in ("", ":memory:") and not name.startswith("file:"):
        _write(name, follow=True)


def _change_folder(_path: object) -> None:
    global used_folder, needs_cleaning
    used_folder = needs_cleaning = True


def _change_environment(*_arguments: object) -> None:
    global changed_environment
    changed_environment = True


def _always(effect: str, events: str) -> dict[str, Callable[..., None]]:
    return dict.fromkeys(events.split(), lambda *_: _attempt(effect))


_HANDLERS: dict[str, Callable[..., None]] = {
    **_always(_SPAWNS, "os.system os.exec os.fork os.forkpty os.posix_spawn os.spawn subprocess.Popen"),
    **_always(_SPAWNS, "pty.spawn webbrowser.open"),
    **_always(_CONNECTS, "socket.bind socket.connect socket.sendto socket.getaddrinfo socket.getnameinfo"),
    **_always(_CONNECTS, "socket.gethostbyname socket.gethostbyaddr syslog.syslog"),
    **_always(_SIGNALS, "os.killpg signal.pthread_kill"),
    **_always(_READS_INPUT, "builtins.input builtins.breakpoint"),
    **_always("changes the limits of the process", "resource.setrlimit"),
    "os.kill": lambda _process, signal: _attempt(_SIGNALS) if signal else None,
    "socket.__new__": lambda _self, family, *_: None if family == _AF_UNIX else _attempt(_CONNECTS),
    "open": _open,
    "os.mkdir": _make_folder,
    "os.remove": _write,
    "os.rmdir": _write,
    "os.rename": _move,
    "os.link": _move,
    "os.symlink": lambda _source, target, folder: _write(target, folder),
    "os.truncate": lambda path, _length: _write(path, follow=True),
    "os.chmod": lambda path, _mode, folder: _write(path, folder, follow=True),
    "os.chown": lambda path, _user, _group, folder: _write(path, folder, follow=True),
    "os.utime": lambda path, _times, _nanoseconds, folder: _write(path, folder, follow=True),
    "os.setxattr": lambda path, *_: _write(path, follow=True),
    "os.removexattr": lambda path, *_: _write(path, follow=True),
    "shutil.rmtree": lambda path, *rest: _write(path, *rest[:1]),
    "sqlite3.connect": _open_database,
    "tempfile.mkstemp": _make_temporary,
    "tempfile.mkdtemp": _make_temporary,
    "os.chdir": _change_folder,
    "os.putenv": _change_environment,
    "os.unsetenv": _change_environment,
}


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _HANDLERS and _watching:
        _HANDLERS[event](*arguments)


# What raises no audit event


class _Input(io.RawIOBase):
    name = "<stdin>"

    def readable(self) -> bool:
        return True

    def readinto(self, _buffer: object) -> int:
        _attempt(_READS_INPUT)
        return 0


def _count_sleep(seconds: object) -> bool:
    """Return whether this is a duration, after adding it to the run's total."""
    global _slept
    if not _watching or not isinstance(seconds, (int, float)) or not seconds >= 0:
        return False
    _slept += min(seconds, 1)
    if _slept > SLEEP_ALLOWED:
        _attempt("sleeps")
    return True


def _intercept(modules: Sequence[str], name: str, before: Callable[..., object]) -> None:
    """Have a native function call `before` first, and return None at once if that answers true."""
    original = getattr(sys.modules[modules[0]], name)

    def intercepted(*arguments: object, **named: object) -> object:
        return None if before(*arguments[:2]) else original(*arguments, **named)

    # Like the native function, a static method is not bound when a class keeps it.
    intercepted.__name__ = intercepted.__qualname__ = name
    replacement = staticmethod(intercepted)
    for module in modules:
        if getattr(sys.modules.get(module), name, None) is original:
            setattr(sys.modules[module], name, replacement)


def _intercept_functions() -> None:
    def set_timer(*_arguments: object) -> None:
        global _set_timer
        _set_timer = True

    def write(descriptor: object = None, *_rest: object) -> None:
        if descriptor not in (1, 2):
            _use_descriptor(descriptor)

    system, signals = ("os", "posix"), (__import__("_signal").__name__, "signal")
    _intercept([time.__name__], "sleep", lambda seconds=None, *_: _count_sleep(seconds))
    for name in ("_exit", "abort"):
        _intercept(system, name, lambda *_: _attempt("ends the process"))
    for name in ("close", "read"):
        _intercept(system, name, lambda descriptor=None, *_: _use_descriptor(descriptor))
    _intercept(system, "dup2", lambda _source=None, target=None: write(target))
    _intercept(system, "write", write)
    _intercept(signals, "raise_signal", lambda *_: _attempt(_SIGNALS))
    _intercept(signals, "pause", lambda *_: _attempt("sleeps"))
    for name in ("alarm", "setitimer"):
        _intercept(signals, name, set_timer)


def _adapt_asyncio(tasks: ModuleType) -> None:
    original = tasks.sleep

    # Even a short one really waits, as it decides the order in which tasks go on.
    async def sleep(delay: float, result: object = None) -> object:
        _count_sleep(delay)
        return await original(delay, result)

    for module in (tasks, sys.modules["asyncio"]):
        vars(module)["sleep"] = sleep


def _adapt_tempfile(tempfile: ModuleType) -> None:
    # Otherwise it tries its folder by writing a file there.
    vars(tempfile)["tempdir"] = _temporary


_ADAPTERS = {"asyncio.tasks": _adapt_asyncio, "tempfile": _adapt_tempfile}


class _AfterImport:
    """Adapts modules that are too slow to import before they are wanted."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in _ADAPTERS else None
        if spec is None or spec.loader is None or project.owns(spec.origin or ""):
            return None
        execute = spec.loader.exec_module

        def execute_and_adapt(module: ModuleType) -> None:
            execute(module)
            _ADAPTERS[name](module)

        vars(spec.loader)["exec_module"] = execute_and_adapt
        return spec
