"""Notices when code consults the clock, chance or the machine, and gives other answers in each variant.

Variant 0 is the world as it is.
"""

from __future__ import annotations

import datetime
import gc
import locale
import os
import random
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any

from .. import boot, project

# Its multiples fall on every weekday, in every month and all around the clock.
_LEAP = ((397 * 24 + 7) * 60 + 13) * 60 + 17.3
_DAY = 24 * 60 * 60
_DATE = re.compile(
    r"(?:date(?:time)?\((?:year=)?|\b)(\d{4})(?:, (?:month=)?|-)(\d\d?)(?:, (?:day=)?|-)(\d\d?)"
)
# In these variants it is so many days after a date that the script names.
_DAYS_AFTER = {4: 0, 5: 2, 8: 0, 9: -2}
_YEARS_AHEAD = 30
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time")
# They keep time, or draw names, for ends of their own.
_BYSTANDERS = ("asyncio", "logging", "threading", "selectors", "queue", "tempfile", "concurrent")

consulted: set[str] = set()
missing_variables: set[str] = set()
"""Environment variables that the project looked for in vain."""
loaded_code: list[CodeType] = []
"""The code of the project's modules."""

_variant = 0
_offset = 0.0
_draws = 0
_ballast: list[bytes] = []
_random_state: object = None
_numpy_state: object = None
_variables = frozenset(os.environ)
_work = os.getcwd()
_real_time = time.time
_aliases: dict[str, str] = {}


def printable(text: str) -> str:
    """Return the text without lone surrogates, which JSON parsers refuse."""
    return text.encode(errors="backslashreplace").decode()


def _consult(source: str) -> None:
    """Note the source, unless it is a library that looks around as it is imported."""
    frame: FrameType | None = sys._getframe()
    while source not in consulted and frame and not project.owns(frame.f_code.co_filename):
        if frame.f_code.co_name == "_find_and_load":
            return
        frame = frame.f_back
    consulted.add(source)


def _is_bystander(depth: int) -> bool:
    frame = sys._getframe()
    for _ in range(depth + 1):
        frame = frame.f_back or frame
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _BYSTANDERS


def _shift() -> float:
    """Return how far ahead the clock is. In most variants it also runs fast, as on a slow machine."""
    global _offset
    if not _is_bystander(2):
        _consult("clock")
        _offset += _variant % 4 * 0.21
    return _offset


def _replace(owner: object, name: str, function: Callable[..., object]) -> None:
    # Like a native function, a static method is not bound when a class keeps it.
    function.__name__ = function.__qualname__ = name
    setattr(owner, name, staticmethod(function))


def _install_clock() -> None:
    real_time, real_local, real_format, real_ascii = _real_time, time.localtime, time.strftime, time.asctime

    def shifted(read: Callable[[], float], unit: int) -> Callable[[], float]:
        return lambda: read() + (_shift() if unit == 1 else int(_shift() * unit))

    def converting(convert: Callable[[float], object]) -> Callable[..., object]:
        return lambda seconds=None: convert(real_time() + _shift() if seconds is None else seconds)

    def strftime(form: str, *moment: Any) -> str:
        return real_format(form, *moment or [real_local(real_time() + _shift())])

    def asctime(*moment: Any) -> str:
        return real_ascii(*moment or [real_local(real_time() + _shift())])

    for name in _CLOCKS:
        _replace(time, name, shifted(getattr(time, name), 1))
        _replace(time, f"{name}_ns", shifted(getattr(time, f"{name}_ns"), 10**9))
    for name in ("localtime", "gmtime", "ctime"):
        _replace(time, name, converting(getattr(time, name)))
    _replace(time, "strftime", strftime)
    _replace(time, "asctime", asctime)

    def now(cls: Any, tz: object = None) -> object:
        return cls.fromtimestamp(real_time() + _shift(), tz)

    def utcnow(cls: Any) -> object:
        return cls.fromtimestamp(real_time() + _shift(), datetime.timezone.utc).replace(tzinfo=None)

    def today(cls: Any) -> object:
        return cls.fromtimestamp(real_time() + _shift())

    # These types read the system's clock directly, and a subclass in their place would show.
    for owner, method in ((datetime.datetime, now), (datetime.datetime, utcnow), (datetime.date, today)):
        gc.get_referents(vars(owner))[0][method.__name__] = classmethod(method)
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()


def _install_chance() -> None:
    real_bytes, real_seed = os.urandom, random.Random.seed

    def urandom(size: int) -> bytes:
        global _draws
        _consult("entropy")
        _draws += 1
        # Only the first is extreme, or a loop that draws until it is content would never end.
        if _variant in (2, 3) and _draws == 1:
            return (b"\x00" if _variant == 2 else b"\xff") * size
        return real_bytes(size)

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None and not _is_bystander(1 + (sys._getframe(1).f_globals is vars(random))):
            _consult("entropy")
        real_seed(self, a, version)

    _replace(os, "urandom", urandom)
    _replace(random, "_urandom", urandom)
    type.__setattr__(random.Random, "seed", seed)
    vars(random)["seed"] = vars(random)["_inst"].seed


def _look_at(path: object) -> None:
    if not isinstance(path, (str, bytes, os.PathLike)):
        return
    name = os.path.normpath(os.fsdecode(path))
    if name.startswith("<") or any(folder.startswith(name + os.sep) for folder in boot.roots):
        return  # The name of code without a file, or a step on the way to the project.
    if not os.path.isabs(name):
        _consult("machine" if name.startswith("..") else "folder")
    elif not name.startswith((os.path.dirname(_work), sys.prefix, sys.base_prefix, os.devnull, *sys.path)):
        _consult("machine")


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("open", "os.listdir", "os.scandir"):
        _look_at("." if arguments[0] is None else arguments[0])
    elif event == "socket.gethostname":
        _consult("machine")
    elif event == "exec" and project.owns(getattr(arguments[0], "co_filename", "")):
        loaded_code.append(arguments[0])


class _Arguments(list[str]):
    """The command line, which under pytest is pytest's own."""

    def __getitem__(self, index: Any) -> Any:
        _consult("arguments")
        return super().__getitem__(index)

    def __len__(self) -> int:
        _consult("arguments")
        return super().__len__()

    def __iter__(self) -> Iterator[str]:
        _consult("arguments")
        return super().__iter__()


def _alias(folder: str, name: str) -> str:
    """Return another path to the folder, so that what is in it can still be read."""
    link = os.path.join(os.path.dirname(_work), name)
    with suppress(OSError):
        os.symlink(folder, link)
        return link
    return folder


def _move_house() -> None:
    """Become another user at another terminal. That shows in all that depends on it, imports included."""
    _aliases[_work] = _alias(_work, "another-folder")
    if os.path.isdir(os.environ.get("HOME", "")):
        os.environ["HOME"] = _alias(os.environ["HOME"], "another-home")
    os.environ.update(USER="another-user", LOGNAME="another-user", COLUMNS="131", LINES="47")
    sys.argv[0] = "another-program"


def _install_machine() -> None:
    def watch(name: str, notice: Callable[[object], object], owner: object = os) -> None:
        real = getattr(owner, name)

        def watched(*arguments: object, **named: object) -> object:
            # Noticing effects takes a look at paths too.
            frame = sys._getframe(1)
            while frame.f_back and frame.f_globals.get("__name__") in ("posixpath", "genericpath"):
                frame = frame.f_back
            if not str(frame.f_globals.get("__name__")).startswith((boot.__package__ or "", *_BYSTANDERS)):
                notice(arguments[0] if arguments else None)
                if name == "getcwd":
                    return _aliases.get(real()) or real()
            return real(*arguments, **named)

        _replace(owner, name, watched)
        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if real in able:
                able.add(getattr(os, name))

    for name in ("stat", "lstat", "access"):
        watch(name, _look_at)
    for name in ("getcwd", "getpid", "getppid", "getuid", "getlogin", "uname", "cpu_count"):
        watch(name, lambda _: _consult("machine"))

    def look_at_locale(_: object) -> None:
        # The standard library asks for ends of its own, as when it parses a date.
        if project.owns(sys._getframe(2).f_code.co_filename):
            _consult("machine")

    for name in ("getpreferredencoding", "getlocale", "getdefaultlocale", "setlocale"):
        if hasattr(locale, name):
            watch(name, look_at_locale, locale)

    real_get = type(os.environ).__getitem__

    def get(self: Any, key: Any) -> object:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc", "posixpath"):
            frame = frame.f_back
        if isinstance(key, str) and project.owns(frame.f_code.co_filename):
            if key not in _variables:
                missing_variables.add(key)
            elif _random_state is not None:
                _consult("machine")
        return real_get(self, key)

    type.__setattr__(type(os.environ), "__getitem__", get)
    sys.argv = _Arguments(["program"])
    sys.addaudithook(_audit)


def install(variant: int) -> None:
    """Start watching. Call it before the project is imported."""
    global _variant, _offset
    _variant, _offset = variant, variant * _LEAP
    if variant:
        os.putenv("TZ", "EAST-11:30" if variant % 2 else "WEST+9:15")
        time.tzset()
    _install_clock()
    _install_chance()
    _install_machine()
    if variant:
        _move_house()


def _numpy_position() -> object:
    module = sys.modules.get("numpy.random")
    return module and (module.get_state()[1].tobytes(), module.get_state()[2])


def _dates_ahead(source: str) -> list[float]:
    """Return the seconds until each date in the source, or until its anniversary if it has passed."""
    now = _real_time()
    this_year = datetime.date.fromtimestamp(now).year
    seconds = []
    for year, month, day in _DATE.findall(source):
        with suppress(ValueError):
            noon = datetime.datetime(max(int(year), this_year), int(month), int(day), 12)
            if noon.timestamp() < now:
                noon = noon.replace(year=this_year + 1)
            if noon.year <= this_year + _YEARS_AHEAD:
                seconds.append(noon.timestamp() - now)
    return seconds


def begin(variant: int, seed: int, source: str = "") -> None:
    """Start a run of the source in this variant of the world, with `random` seeded."""
    global _variant, _offset, _draws, _random_state, _numpy_state
    _variant, _offset, _draws = variant, variant * _LEAP, 0
    if variant in _DAYS_AFTER and (dates := _dates_ahead(source)):
        _offset = dates[0 if variant < 8 else -1] + _DAYS_AFTER[variant] * _DAY
    # Moves the objects to come, and with them the order of sets that hash by address.
    _ballast.extend(bytes(size) for size in range(0, 96, 16) for _ in range(variant * 5 % 13))
    random.seed(seed)
    sys.argv[:1] = ["program"]
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(variant)
    if "logging" in sys.modules and not sys.modules["logging"].root.handlers:
        # pytest has a handler there, so records do not reach the error output.
        sys.modules["logging"].root.addHandler(sys.modules["logging"].NullHandler())
    _random_state, _numpy_state = random.getstate(), _numpy_position()
    consulted.clear()
    missing_variables.clear()


def end() -> list[str]:
    """Return what the run has consulted."""
    if random.getstate() != _random_state:
        consulted.add("random")
    if _numpy_position() != _numpy_state:
        consulted.add("entropy")
    return sorted(consulted)
