"""Checks models against the interpreter.

    check("def f(a, b): return a // b", ints(), ints())
    check("lambda xs, i: xs[i]", lists(ints()), ints(-3, 3))

A generator is a function from a `random.Random` to a value. Any other argument is the same in every run.
Booleans and None are not symbolic, so vary them with `pytest.mark.parametrize`, not with a generator.
"""

import bisect
import collections
import copy
import heapq
import math
import random
import textwrap
import zlib
from dataclasses import dataclass

import pathcomb_runtime as runtime
from _pathcomb import importer
from _pathcomb.rewrite import instrument

FILE = "<under test>"
EDGE_FLOATS = (0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 1.5, 1e16, 2.0**53, 1e308, -1e308, 5e-324)
SPECIAL_FLOATS = (math.inf, -math.inf, math.nan)

for _module in (bisect, heapq):
    importer._declare_twins(_module)


def ints(low=-6, high=6):
    return lambda rng: rng.randint(low, high)


def big_ints():
    return lambda rng: rng.choice((-1, 1)) * 2 ** rng.choice((0, 8, 53, 63, 64, 100)) + rng.randint(-2, 2)


def floats(special=True):
    edges = EDGE_FLOATS + (SPECIAL_FLOATS if special else ())
    return lambda rng: rng.choice((rng.choice(edges), rng.randint(-12, 12) / 4, rng.uniform(-9, 9)))


def strs(alphabet="abA1 ", max_size=4, min_size=0):
    return lambda rng: "".join(rng.choices(alphabet, k=rng.randint(min_size, max_size)))


def byte_strings(alphabet=b"ab\0\xff", max_size=4, min_size=0):
    return lambda rng: bytes(rng.choices(alphabet, k=rng.randint(min_size, max_size)))


def bytearrays(alphabet=b"ab\0\xff", max_size=4, min_size=0):
    return lambda rng: bytearray(byte_strings(alphabet, max_size, min_size)(rng))


def _collections_of(kind):
    def generator(items, max_size=4, min_size=0):
        return lambda rng: kind(items(rng) for _ in range(rng.randint(min_size, max_size)))

    return generator


lists, tuples, sets, frozensets, deques = map(
    _collections_of, (list, tuple, set, frozenset, collections.deque)
)


def dicts(keys, values, max_size=3, min_size=0):
    return lambda rng: {keys(rng): values(rng) for _ in range(rng.randint(min_size, max_size))}


def one_of(*values):
    """Picks among values, which should all be of one type."""
    return lambda rng: rng.choice(values)


@dataclass
class Raised:
    kind: str
    message: str


def outcome_of(function, arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return Raised(type(error).__name__, str(error))


class Program:
    """Source that defines `f`, or is a lambda, compiled both plainly and with hooks."""

    def __init__(self, source):
        source = textwrap.dedent(source).strip("\n")
        self.source = f"f = {source}" if source.startswith("lambda") else source
        self.module = instrument(self.source, FILE)
        self.plain = self._load(compile(self.source, "<plain>", "exec"))["f"]
        self._declare()
        self.globals = self._load(self.module.code)

    def _declare(self):
        runtime.declare_file(FILE)
        runtime.declare_sites(len(self.module.sites), len(self.module.sites))

    @staticmethod
    def _load(code):
        namespace = {"__name__": __name__, "__spec__": None, "math": math, "collections": collections}
        exec(code, namespace)
        return namespace

    def run(self, *arguments, **watch):
        """Returns the recording, the result or `Raised`, and the symbolic arguments as the call left them."""
        self._declare()
        recording = runtime.Recording(**watch)
        symbolic = result = None
        try:
            symbolic = recording.arguments(copy.deepcopy(arguments))
            result = outcome_of(self.globals["f"], symbolic)
        except runtime.Aborted:
            pass
        finally:
            recording.stop()
        return recording, result, symbolic

    def expect(self, arguments):
        """Returns the plain result, and the arguments as the call left them."""
        arguments = list(copy.deepcopy(arguments))
        return outcome_of(self.plain, arguments), arguments

    def site(self, site):
        kind, line, _ = self.module.sites[site]
        return kind, line


def same(a, b):
    """Equality that minds types, the sign of zero and the order of keys, and lets NaN equal itself."""
    if type(a).__name__ != type(b).__name__:
        return False
    if isinstance(a, dict):
        return same(list(a.items()), list(b.items()))
    if isinstance(a, list | tuple | collections.deque):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, set | frozenset):
        return sorted(map(repr, a)) == sorted(map(repr, b))
    return repr(a) == repr(b) if isinstance(a, float | complex) or type(a).__module__ == __name__ else a == b


def predicts(recording, inputs, value, expected, exact):
    """Whether what is symbolic in `value` evaluates to `expected`, and, if `exact`, the rest equals it."""
    if isinstance(value, Raised):
        return isinstance(expected, Raised) and value.kind == expected.kind
    if recording.is_tagged(value):
        predicted = recording.predict(value, inputs)
        # A formatted string has no terms until something inspects it.
        return same(predicted, expected) or (predicted is None and isinstance(value, str))
    if type(value).__name__ != type(expected).__name__:
        return False
    if not isinstance(value, list | tuple | collections.deque | dict | set | frozenset):
        return not exact or same(value, expected)
    length = recording.predict_length(value, inputs)
    if len(expected) != (len(value) if length is None else length):
        return False
    if isinstance(value, set | frozenset):
        matched = (any(predicts(recording, inputs, a, b, exact) for b in expected) for a in value)
        return len(value) != len(expected) or all(matched)
    if isinstance(value, dict):
        value, expected = value.items(), expected.items()
    elif tail := recording.tail_length(value):
        shared = min(len(value), len(expected)) - tail
        value, expected = (list(items)[:shared] + list(items)[-tail:] for items in (value, expected))
    return all(predicts(recording, inputs, a, b, exact) for a, b in zip(value, expected, strict=False))


def check(source, *generators, runs=40, others=25, loses=False, examples=(), max_steps=400):
    """Checks `f` on seeded arguments, and on the tuples of arguments in `examples`.

    1. With hooks, traced or not, it returns or raises what it does without, and changes its arguments alike.
    2. Every recorded condition has its recorded value, and every tagged result its concrete one.
    3. For other arguments that satisfy the recorded path, the terms predict the result, and the steps are
       the same. Arguments that leave the path take the same steps up to there.
    4. Nothing is lost. With `loses`, something must be: True, or a part of the operation's name.
       None allows either.
    """
    program = Program(source)
    rng = random.Random(zlib.crc32(program.source.encode()))

    def draw():
        return tuple(generator(rng) if callable(generator) else generator for generator in generators)

    def vary(arguments):
        kept = rng.random()
        return tuple(old if rng.random() < kept else new for old, new in zip(arguments, draw(), strict=True))

    lost = set()
    for arguments in [*examples, *(draw() for _ in range(runs))]:
        expected = program.expect(arguments)
        for terms in (False, True):
            recording, *actual = program.run(*arguments, terms=terms, max_steps=max_steps)
            assert same(tuple(actual), expected), f"{arguments} gave {actual}, not {expected} ({terms=})"
        lost.update(recording.losses)
        assert loses is not False or not lost, f"{arguments} lost {lost}"
        is_complete = not recording.losses and not recording.truncated
        _check_terms(recording, arguments, tuple(actual), expected)
        if is_complete:
            _check_others(
                program, recording, arguments, tuple(actual), [vary(arguments) for _ in range(others)]
            )
    if loses:
        assert any(loses is True or loses in name for name in lost), f"expected a loss, and got {lost}"


def _check_terms(recording, arguments, actual, expected):
    inputs = runtime.Inputs(copy.deepcopy(arguments))
    departure = recording.first_departure(inputs)
    assert departure is None, f"{arguments} does not satisfy its own step {departure} of {recording.steps}"
    if not recording.truncated:
        assert predicts(recording, inputs, actual, expected, exact=False), (
            f"the terms are wrong for {arguments}"
        )


def _check_others(program, recording, arguments, actual, others):
    steps, departures = recording.steps, []
    for other in others:
        inputs = runtime.Inputs(copy.deepcopy(other))
        departures.append(recording.first_departure(inputs))
        if departures[-1] is None:
            expected = program.expect(other)
            assert predicts(recording, inputs, actual, expected, exact=True), (
                f"{other} satisfies the path of {arguments}, but gives {expected}, "
                f"unlike the terms of {actual}"
            )
    # Each run replaces the terms of the one before, so these come last.
    for other, departure in zip(others, departures, strict=True):
        theirs = program.run(*other, max_steps=len(steps) + 1)[0].steps
        if departure is None:
            assert theirs == steps, f"{other} satisfies the path of {arguments}, but takes other steps"
        elif steps[departure][0] != "Assume":
            wanted = [*steps[:departure], (*steps[departure][:3], not steps[departure][3])]
            assert theirs[: departure + 1] == wanted, f"{other} diverges from {arguments} by step {departure}"
