"""What happens when a scout meets code that cannot ask it anything: a native call, a real container."""

from __future__ import annotations

import types
from collections.abc import Callable, Iterator
from typing import Any

from . import methods
from .answers import asking_frame, asking_line
from .evidence import ELEMENT, Node
from .value import NONE, TEXT, Mind, Scout, meet


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A scout is as good to these as any real value. If they fail, something else is wrong.
_TOLERANT = _names(
    "super vars dir len iter next print id hash repr list tuple set frozenset sorted reversed zip map "
    "filter min max sum abs bool any all"
)
_BY_MESSAGE: list[tuple[str, type]] = [
    ("be str", str),
    ("expected str", str),
    ("string", str),
    ("character", str),
    ("bytes-like", bytes),
    ("be bytes", bytes),
    ("list", list),
    ("dict", dict),
    ("mapping", dict),
    ("tuple", tuple),
    ("integer", int),
    ("be int", int),
    ("real number", float),
    ("float", float),
]
_LIKELY: list[type] = [str, int, float, list, bytes, dict]
_WANT_INTEGERS = _names("factorial gcd lcm comb perm isqrt")
_WANT_NUMBERS = _names("prod fsum dist")
_WANT_SIZES = _names("zeros ones empty full arange eye identity")
# What they make of a sample would say nothing, and lead nowhere.
_PARSERS = {("json", "loads"), ("re", "match"), ("re", "fullmatch"), ("re", "search")}
# The types that the positional arguments should have, where a refusal would not tell.
_WANTS: dict[tuple[str, str], tuple[type | None, ...]] = {
    ("builtins", "open"): (str, str),
    ("builtins", "ord"): (str,),
    ("json", "loads"): (str,),
    **{("re", name): (str, str) for name in ("match", "fullmatch", "search")},
    ("decimal", "Decimal"): (str,),
    ("fractions", "Fraction"): (int, int),
    **{("re", name): (str, str) for name in ["compile", "escape", "findall", "finditer", "split"]},
    **{("re", name): (str, None, str) for name in ("sub", "subn")},
}
_TEXT_LIBRARIES = _names("fnmatch html pathlib posixpath shlex string textwrap unicodedata urllib")


def plain(scout: Scout, kind: type) -> object:
    """Record that a scout meets a type, and return a value of that type to go on with."""
    scout._pathcomb.node.note("Meets", kind)
    return sample(scout._pathcomb, kind)


def sample(mind: Mind, kind: type) -> object:
    """Return a value of a built-in type in a scout's place."""
    if kind in (int, float):
        return kind(mind.number())
    if kind is dict:
        return {}
    if kind in (list, tuple):
        return kind(mind.elements())
    return TEXT.encode() if kind is bytes else TEXT


def is_instance(scout: Scout, classes: Any) -> bool:
    """Answer `isinstance`, in keeping with what it has claimed before."""
    mind, kinds = scout._pathcomb, list(_flatten(classes))
    if object in kinds:
        return True
    for kind in kinds:
        mind.node.note("Tested", kind)
    if mind.kind is None and kinds and mind.answers.decide("type", usually=True):
        mind.kind = kinds[mind.answers.take_turns(len(kinds))]
    return mind.kind is not None and any(kind in mind.kind.__mro__ for kind in kinds)


def _flatten(classes: Any) -> Iterator[type]:
    if isinstance(classes, tuple):
        for part in classes:
            yield from _flatten(part)
    elif isinstance(getattr(classes, "__origin__", None), type) and type(classes) is not types.UnionType:
        yield classes.__origin__
    elif isinstance(classes, type):
        yield classes
    else:
        yield from _flatten(getattr(classes, "__args__", ()))


def unpack(scout: Scout, count: int, starred: bool) -> list[object]:
    """Return the values for an assignment to several targets."""
    return scout._pathcomb.unpack(count, exactly=not starred)


def is_identical(scout: Scout, other: object) -> bool:
    """Answer `is`. About None it gives the same answer every time."""
    mind = scout._pathcomb
    if other is not None:
        mind.node.note("Tested", type(other))
        return type(other) is not object and mind.answers.decide("none", usually=False)
    mind.node.note("Tested", NONE)
    if mind.is_none is None:
        mind.is_none = mind.answers.decide("none", usually=False)
    return mind.is_none


def contains(container: Any, value: Scout) -> bool:
    """Answer `in` for a scout in a built-in container."""
    mind = value._pathcomb
    if isinstance(container, (str, bytes, bytearray, range)):
        mind.node.note("Meets", str if isinstance(container, str) else int)
    elif not container:
        return False
    else:
        if isinstance(container, (dict, set, frozenset)):
            mind.needs("__hash__")
        meet(mind.node, next(iter(container)))
    return mind.answers.decide("in", usually=True)


def key_for(container: Any, key: Scout) -> object:
    """Return a key or an index that a built-in container has, to be looked up in the scout's place."""
    if not isinstance(container, dict):
        return key.__index__() % max(len(container), 1)
    key._pathcomb.needs("__hash__")
    if not container:
        return key
    found = next((it for it in container if it is key), None)
    if found is None:
        found = list(container)[key._pathcomb.answers.below(len(container))]
        meet(key._pathcomb.node, found)
    return found


def _type_of(scout: Scout) -> type:
    frame = asking_frame()
    scope = {**frame.f_builtins, **frame.f_globals} if frame else {}
    named = [scope.get(name) for name in asking_line().compared_types]
    is_instance(scout, tuple(kind for kind in named if isinstance(kind, type) and kind is not type))
    return scout._pathcomb.kind or Scout


def _heap(name: str, heap: Scout, *rest: object) -> object:
    mind = heap._pathcomb
    mind.node.note("Meets", list)
    mind.node.child(ELEMENT).note("Member", "__lt__")
    for element in rest[:1]:
        methods.add(mind, element)
    if name in ("heappush", "heapify"):
        return None
    mind.resize(-1)
    return mind.spawn(mind.node.child(ELEMENT))


def _join(separator: str | bytes, parts: Any) -> object:
    kind = str if isinstance(separator, str) else bytes
    texts: list[Any] = [plain(part, kind) if type(part) is Scout else part for part in parts]
    return separator.join(texts)


def _home(function: Any) -> str:
    """Return the top-level module that a function, or a native method's type, comes from."""
    module = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
    return str(module).partition(".")[0].lstrip("_")


def call(function: Any, arguments: list[Any], named: dict[str, Any]) -> object:
    """Call code that is not instrumented with scouts among its arguments, or return `NotImplemented`."""
    name, receiver = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if name == "join" and isinstance(receiver, (str, bytes)) and len(arguments) == 1:
        return _join(receiver, arguments[0])
    if not any(type(argument) is Scout for argument in (*arguments, *named.values())):
        return NotImplemented
    home = _home(function)
    if arguments and type(arguments[0]) is Scout:
        first = arguments[0]
        if function is isinstance and len(arguments) == 2:
            return is_instance(first, arguments[1])
        if function is callable:
            return is_instance(first, types.FunctionType)
        if function is type and len(arguments) == 1:
            return _type_of(first)
        if function is int and len(arguments) == 2:
            return int(str(plain(first, str)), arguments[1])
        if home == "heapq" and name.startswith("heap"):
            return _heap(name, *arguments)
        if name == "get" and isinstance(receiver, dict):
            return function(key_for(receiver, first), *arguments[1:])
    if home == "builtins" and name in _TOLERANT:
        if name in ("min", "max", "sum") and len(arguments) == 1 and type(arguments[0]) is Scout:
            mind = arguments[0]._pathcomb
            mind.length = mind.size() or 1
        return NotImplemented
    mind = next(it for it in (*arguments, *named.values()) if type(it) is Scout)._pathcomb
    for index, want in enumerate(_wants(home, name, len(arguments))[: len(arguments)]):
        if want and type(arguments[index]) is Scout:
            arguments[index] = plain(arguments[index], want)
    if home == "numpy":
        arguments = [_as_numbers(it) if type(it) is Scout else it for it in arguments]
    if (home, name) in _PARSERS:
        return mind.spawn(Node())
    try:
        return _call_until_accepted(function, arguments, named)
    except (TypeError, AttributeError):
        raise
    except Exception:
        # It refuses a value of our making. A scout that reports to nobody lets the run go on.
        return mind.spawn(Node())


def _as_numbers(scout: Scout) -> list[float]:
    """NumPy would take a scout for lists nested without end."""
    node = scout._pathcomb.node
    if not node.is_derived():
        node.note("Meets", list)
        node.note("Tested", float)
        node.child(ELEMENT).note("Meets", float)
    return [1.0, 2.0]


def _wants(home: str, name: str, count: int) -> tuple[type | None, ...]:
    if home == "math" and name not in _WANT_NUMBERS:
        return (int if name in _WANT_INTEGERS else float,) * count
    if home == "numpy" and name in _WANT_SIZES:
        return (int,) * count
    if home in _TEXT_LIBRARIES:
        return (str, None) if home == "textwrap" else (str,) * count
    return _WANTS.get((home, name), ())


def _call_until_accepted(function: Callable[..., object], given: list[Any], named: dict[str, Any]) -> object:
    try:
        return function(*given, **named)
    except TypeError as error:
        refusal = error
    places = [(given, index) for index, it in enumerate(given) if type(it) is Scout]
    scouts: list[tuple[Any, Any, Scout]] = [(owner, key, owner[key]) for owner, key in places]
    scouts += [(named, key, it) for key, it in named.items() if type(it) is Scout]
    message = str(refusal)
    hinted = [kind for words, kind in _BY_MESSAGE if words in message]
    # Replacing one is tried first, as the others may be fine as they are.
    groups = [[scout] for scout in scouts] + ([scouts] if len(scouts) > 1 else [])
    for kind in dict.fromkeys(hinted + _LIKELY):
        for group in groups:
            for owner, key, scout in group:
                owner[key] = sample(scout._pathcomb, kind)
            accepted = True
            try:
                return function(*given, **named)
            except (TypeError, AttributeError):
                accepted = False
            finally:
                # Any other exception is about the value, so the type was right.
                for owner, key, scout in group:
                    owner[key] = scout
                    if accepted:
                        scout._pathcomb.node.note("Meets", kind)
    if hinted and len(scouts) == 1:
        scouts[0][2]._pathcomb.node.note("Meets", hinted[0])
    raise refusal
