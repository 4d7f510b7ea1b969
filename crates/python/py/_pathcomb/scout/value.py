"""The object that permits everything."""

from __future__ import annotations

import operator
from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import Any

from . import answers
from .answers import Answers, asking_line
from .evidence import DEEPEST, DERIVED, ELEMENT, ITEM, KEY, RESULT, Hop, Node

NONE = type(None)
TEXT = "1"
"""What a scout becomes where a real text is needed. It can be parsed as a number or as JSON too."""

_LARGEST = 4


class Mind:
    """All that a scout knows. It is kept apart, as the code under test may use any attribute name."""

    def __init__(self, node: Node, source: Answers) -> None:
        self.node = node
        self.answers = source
        self.parts: dict[object, Any] = {}
        """What it has handed out or been given, so that asking again gives the same."""
        self.length: int | None = None
        self.integer: int | None = None
        self.formula: Callable[[], int] | None = None
        self.kind: type | None = None
        """The type that it has claimed to be."""
        self.is_none: bool | None = None
        self.method: Callable[..., object] | None = None

    def spawn(self, node: Node) -> Scout:
        """Return a new scout for a node."""
        answers.count()
        return Scout(Mind(node, self.answers))

    def part(self, hop: Hop, identity: object) -> Any:
        """Return the part that is known by this identity."""
        if identity not in self.parts:
            self.parts[identity] = self.spawn(self.node.child(hop))
        return self.parts[identity]

    def copy(self, length: int | None = None) -> Scout:
        """Return another value of the same type."""
        copy = self.spawn(self.node)
        copy._pathcomb.length = self.length if length is None else length
        return copy

    def size(self) -> int:
        """Return how many elements it has."""
        if self.length is None:
            self.length = self.answers.size(self.node.depth)
        return self.length

    def resize(self, change: int) -> None:
        """Let it grow or shrink, so that loops that empty it end."""
        self.length = max(0, min(self.size() + change, _LARGEST))

    def elements(self, hop: Hop = ELEMENT) -> list[Any]:
        """Return what iteration yields."""
        return [self.part(hop, (hop, index)) for index in range(self.size())]

    def number(self) -> int:
        """Return its value as an integer. `n + 1` is one more than `n`, so that tables fit their indices."""
        if self.integer is None:
            try:
                self.integer = int(self.formula()) if self.formula else self.answers.number()
            except (ArithmeticError, TypeError, ValueError, RecursionError):
                self.integer = 1
            self.integer = max(-_LARGEST, min(self.integer, 16))
        return self.integer

    def needs(self, member: str) -> None:
        """Record a member that its type must have."""
        if member.isidentifier():
            self.node.note("Member", member)
        self.is_none = False

    def derive(self) -> Scout:
        """Return the result of an operator."""
        return self.spawn(self.node if self.node.is_derived() else self.node.child(DERIVED))

    def unpack(self, count: int, *, exactly: bool) -> list[Any]:
        """Return the values for an assignment to several targets."""
        self.needs("__iter__")
        if not exactly:
            return [self.part(ELEMENT, (ELEMENT, index)) for index in range(count + 1)]
        self.node.note("Unpacked", count)
        return [self.part(("Position", index), (ITEM, index)) for index in range(count)]

    def locate(self, key: Any) -> tuple[Hop, object]:
        """Record a subscript. Return the hop that it stands for, and the identity of the part."""
        if type(key) in (int, str) and key in asking_line().subscripts:
            if type(key) is str:
                return ("Named", key), (ITEM, key)
            if key < 8:
                return ("Position", int(key)), (ITEM, key)
        meet(self.node.child(KEY), key)
        plain = type(key) in (int, str, float, bytes, bool)
        return ITEM, (ITEM, key) if plain else key._pathcomb if type(key) is Scout else object()


def meet(node: Node, value: Any, depth: int = 0) -> None:
    """Record that a value is of the same sort as those of a node."""
    kind = type(value)
    if kind is Scout:
        node.link(value._pathcomb.node)
    elif value is None:
        node.note("Tested", NONE)
    elif kind is float and abs(value) == float("inf"):
        node.note("Meets", int)  # It is the usual bound for any number.
    else:
        node.note("Meets", kind)
        if depth < 3:
            _meet_parts(node, value, depth + 1)


def _meet_parts(node: Node, value: Any, depth: int) -> None:
    if type(value) is tuple and 0 < len(value) <= _LARGEST:
        node.note("Unpacked", len(value))
        for index, field in enumerate(value):
            meet(node.child(("Position", index)), field, depth)
    elif isinstance(value, (list, tuple, set, frozenset, deque, dict)) and value:
        meet(node.child(ELEMENT), next(iter(value)), depth)
        if isinstance(value, dict):
            meet(node.child(ITEM), next(iter(value.values())), depth)


methods: dict[str, Callable[..., object]] = {}
"""The usual meaning of well-known methods. Each takes the receiver's mind, then the arguments."""


class Scout:
    """Stands in for a value of unknown type. The operators are added below."""

    __slots__ = ("__weakref__", "_pathcomb")
    _pathcomb: Mind

    def __init__(self, mind: Mind) -> None:
        object.__setattr__(self, "_pathcomb", mind)

    def __getattr__(self, name: str) -> object:
        if name.startswith("__") and name.endswith("__"):
            # Libraries probe for protocols of their own.
            if name in ("__name__", "__qualname__"):
                return TEXT
            raise AttributeError(name)
        mind = self._pathcomb
        if name not in mind.parts:
            mind.needs(name)
            attribute = mind.part(("Attribute", name), name)
            if name in methods:
                attribute._pathcomb.method = lambda *given, **named: methods[name](mind, *given, **named)
        return mind.parts[name]

    def __setattr__(self, name: str, value: object) -> None:
        mind = self._pathcomb
        if ("Member", name) in mind.node.usages:
            meet(mind.node.child(("Attribute", name)), value)
        mind.parts[name] = value

    def __delattr__(self, name: str) -> None:
        self._pathcomb.parts.pop(name, None)

    def __call__(self, /, *arguments: object, **named: object) -> object:
        mind = self._pathcomb
        if mind.method is not None:
            try:
                result = mind.method(*arguments, **named)
            except TypeError:
                result = NotImplemented  # A class of the project's may use the name with other parameters.
            if result is not NotImplemented:
                return result
        mind.needs("__call__")
        mind.node.note("Called", len(arguments) + len(named))
        return mind.spawn(mind.node.child(RESULT))

    def __bool__(self) -> bool:
        mind = self._pathcomb
        if mind.node.depth >= DEEPEST:
            return False
        return mind.answers.decide("truth", usually=True) and mind.length != 0

    def __len__(self) -> int:
        # `list` and `sorted` ask too, but can do without.
        if "len" in asking_line().names:
            self._pathcomb.needs("__len__")
        return self._pathcomb.size()

    def __iter__(self) -> Iterator[object]:
        self._pathcomb.needs("__iter__")
        return iter(self._pathcomb.elements())

    def __reversed__(self) -> Iterator[object]:
        self._pathcomb.needs("__len__")
        self._pathcomb.needs("__iter__")
        return iter(self._pathcomb.elements()[::-1])

    def __next__(self) -> object:
        return self._advance_pathcomb("__next__", StopIteration)

    def __aiter__(self) -> Scout:
        self._pathcomb.needs("__aiter__")
        return self

    async def __anext__(self) -> object:
        return self._advance_pathcomb("__aiter__", StopAsyncIteration)

    def _advance_pathcomb(self, member: str, end: type[Exception]) -> Scout:
        mind = self._pathcomb
        mind.needs(member)
        if not mind.size():
            raise end
        mind.resize(-1)
        return mind.spawn(mind.node.child(ELEMENT))

    def __contains__(self, value: object) -> bool:
        mind = self._pathcomb
        mind.needs("__contains__")
        meet(mind.node.child(ELEMENT), value)
        return mind.answers.decide("in", usually=True)

    def __getitem__(self, key: Any) -> object:
        mind = self._pathcomb
        mind.needs("__getitem__")
        if type(key) is slice:
            return mind.copy(len(range(mind.size())[_plain_slice(mind, key)]))
        return mind.part(*mind.locate(key))

    def __setitem__(self, key: Any, value: object) -> None:
        mind = self._pathcomb
        mind.needs("__setitem__")
        if type(key) is slice:
            _plain_slice(mind, key)
            return
        hop, identity = mind.locate(key)
        meet(mind.node.child(hop), value)
        mind.parts[identity] = value

    def __delitem__(self, key: Any) -> None:
        mind = self._pathcomb
        mind.needs("__delitem__")
        if type(key) is not slice:
            mind.parts.pop(mind.locate(key)[1], None)
        mind.resize(-1)

    def __hash__(self) -> int:
        self._pathcomb.needs("__hash__")
        return 1

    def __eq__(self, other: object) -> bool:
        mind = self._pathcomb
        # With a constant hash it also collides with keys that have nothing to do with it.
        if type(other) is Scout or "==" in asking_line().wishes or "in" in asking_line().wishes:
            meet(mind.node, other)
        return mind.answers.decide("==", usually=True)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __index__(self) -> int:
        mind = self._pathcomb
        mind.needs("__index__")
        mind.node.note("Meets", int)
        return mind.number()

    def __int__(self) -> int:
        return self._convert_pathcomb(int)

    def __float__(self) -> float:
        return float(self._convert_pathcomb(float))

    def _convert_pathcomb(self, kind: type) -> int:
        """`int(x)` and `float(x)` take texts as well as numbers."""
        node = self._pathcomb.node
        if kind.__name__ in asking_line().names and not node.is_derived():
            node.note("Tested", str)
            node.note("Tested", kind)
        elif not node.is_derived():
            node.note("Meets", kind)
        return self._pathcomb.number()

    def __format__(self, specification: str) -> str:
        if specification.endswith(tuple("bcdoxX")):
            return format(self.__index__(), specification)
        if specification.endswith(tuple("eEfFgG%,")):
            self._pathcomb.node.note("Meets", float)
        return TEXT

    def __repr__(self) -> str:
        return TEXT

    def __fspath__(self) -> str:
        self._pathcomb.node.note("Meets", str)
        return TEXT

    def __copy__(self) -> Scout:
        return self._pathcomb.copy()

    def __deepcopy__(self, _memo: object) -> Scout:
        return self._pathcomb.copy()

    def __enter__(self) -> Scout:
        self._pathcomb.needs("__enter__")
        return self

    def __exit__(self, *_exception: object) -> None:
        self._pathcomb.needs("__exit__")

    async def __aenter__(self) -> Scout:
        self._pathcomb.needs("__aenter__")
        return self

    async def __aexit__(self, *_exception: object) -> None:
        self._pathcomb.needs("__aexit__")

    def __await__(self) -> Generator[None, None, Scout]:
        self._pathcomb.needs("__await__")
        yield from ()
        return self._pathcomb.derive()


def _plain_slice(mind: Mind, key: slice) -> slice:
    mind.node.child(KEY).note("Meets", int)
    start, stop, step = (it if it is None else operator.index(it) for it in (key.start, key.stop, key.step))
    return slice(start, stop, step or None)


def _as_number(value: Any) -> Any:
    return value._pathcomb.number() if type(value) is Scout else value


def _binary(name: str, *, reflected: bool) -> Callable[..., object]:
    compute = divmod if name == "divmod" else getattr(operator, f"__{name}__")

    def apply(self: Scout, other: Any, _modulus: object = None) -> object:
        mind = self._pathcomb
        if name == "mul" and isinstance(other, (str, bytes, list, tuple)):
            return other * operator.index(self)
        # A text has no `__radd__`, and yet can be added to one.
        mind.needs(f"__{name}__")
        meet(mind.node, other)
        if type(other) is Scout:
            other._pathcomb.needs(f"__{name}__")
        if name == "divmod":
            return mind.derive(), mind.derive()
        if isinstance(other, (list, tuple, set, dict)):
            return mind.copy()
        result = mind.derive()
        mind.node.link(result._pathcomb.node)
        left, right = (other, self) if reflected else (self, other)
        if name not in ("pow", "lshift"):
            result._pathcomb.formula = lambda: compute(_as_number(left), _as_number(right))
        return result

    return apply


def _unary(name: str) -> Callable[..., object]:
    def apply(self: Scout, _digits: object = None) -> object:
        mind = self._pathcomb
        mind.needs(f"__{name}__")
        result = mind.derive()
        if name in ("round", "floor", "ceil", "trunc"):
            mind.node.note("Meets", float)
        else:
            mind.node.link(result._pathcomb.node)
        result._pathcomb.formula = (lambda: -mind.number()) if name == "neg" else mind.number
        return result

    return apply


def _order(member: str) -> Callable[..., bool]:
    def compare(self: Scout, other: object) -> bool:
        mind = self._pathcomb
        mind.needs(member)
        if type(other) is Scout:
            other._pathcomb.needs(member)
        meet(mind.node, other)
        return mind.answers.decide("order", usually=True)

    return compare


def _add_operators() -> None:
    for name in [
        "add",
        "sub",
        "mul",
        "matmul",
        "truediv",
        "floordiv",
        "mod",
        "divmod",
        "pow",
        "lshift",
        "rshift",
        "and",
        "xor",
        "or",
    ]:
        setattr(Scout, f"__{name}__", _binary(name, reflected=False))
        setattr(Scout, f"__r{name}__", _binary(name, reflected=True))
    for name in ["neg", "pos", "abs", "invert", "round", "floor", "ceil", "trunc"]:
        setattr(Scout, f"__{name}__", _unary(name))
    # Either of a pair serves for both, by reflection.
    for name, member in {"lt": "__lt__", "gt": "__lt__", "le": "__le__", "ge": "__le__"}.items():
        setattr(Scout, f"__{name}__", _order(member))


_add_operators()
