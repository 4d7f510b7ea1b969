"""Every construct means the same with hooks, and symbolic values pass through it."""

import sys

import pytest
from harness import Program, check, ints, same

TRACED = {
    "chain": "lambda a, b: (a < b <= 3 != a, 0 < a < b)",
    "chain as test": "lambda a, b: 1 if -2 < a < b < 5 else 2",
    "boolean operators": "lambda a, b: (a and b, a or b, (a or b) and a - 1 or 7, not a)",
    "walrus": "lambda a, b: [c for v in (a, b) if (c := v + 1) > 2]",
    "identity": "lambda a, b: (a is b, a is not None, a + 0 is 3, type(a) is int, isinstance(b, int))",
    "other types": "lambda a, b: (a == None, a != 'x', a == [b], a == object())",
    "mistyped": "lambda a, b: a + 'x' if b else a < None",
    "closure": """
        def f(a, b):
            def add(n):
                nonlocal a
                a += n
            add(b)
            return a > 2, a
    """,
    "generator": """
        def f(a, b):
            def inner():
                got = yield a + 1
                return got - b
            def outer():
                yield (yield from inner())
            running = outer()
            return running.send(None), running.send(a) > 0
    """,
    "async": """
        class Counter:
            def __init__(self, n): self.left, self.n = 2, n
            def __aiter__(self): return self
            async def __anext__(self):
                if not self.left: raise StopAsyncIteration
                self.left -= 1
                return self.n + self.left
            async def __aenter__(self): return self.n
            async def __aexit__(self, *error): return False
        async def main(a, b):
            async with Counter(b) as total:
                async for v in Counter(a):
                    total += v
            return total, [v async for v in Counter(a) if v > 0]
        def f(a, b):
            try:
                main(a, b).send(None)
            except StopIteration as stop:
                return stop.value
    """,
    "classes": """
        class Base:
            def __init__(self, v): self.__v = v
            def get(self): return self.__v
            def bump(self, n): self.__v += n
        class _Child(Base):
            __step = 1 + 1
            def get(self): return super().get() + self.__step + __class__.__step
            @property
            def twice(self): return self.get() * 2
        def f(a, b):
            child = _Child(a)
            child.bump(b)
            return child.twice, child._Base__v < 0
    """,
    "operators of a class": """
        import functools
        @functools.total_ordering
        class V:
            def __init__(self, v): self.v = v
            def __add__(self, o): return V(self.v + o)
            def __radd__(self, o): return V(self.v - o)
            def __neg__(self): return V(0 - self.v)
            def __eq__(self, o): return self.v == o.v
            def __lt__(self, o): return self.v < o.v
            def __getitem__(self, i): return self.v + i
            def __contains__(self, i): return i == self.v
            def __call__(self, i): return i > self.v
        def f(a, b):
            return (-(b + (V(a) + b))).v, V(a) != V(b), V(a) >= V(b), V(a)[b], b in V(a), V(a)(b)
    """,
    "length of a class": """
        class Bag:
            def __init__(self, n): self.n = n
            def __len__(self): return self.n
        def f(a, b): return len(Bag(a)) + 1, bool(Bag(b)), 1 if Bag(a - 1) else 2
    """,
    "data classes": """
        import dataclasses, typing
        @dataclasses.dataclass
        class P:
            x: int
        class Q(typing.NamedTuple):
            y: int
        def f(a, b): return P(a).x + Q(y=b).y
    """,
    "augmented": """
        class Box: v = 0
        def f(a, b):
            box, xs = Box(), [0, 1]
            box.v += a; box.v -= b; xs[1] += box.v; xs[0] = b
            del xs[0]
            return xs
    """,
    "unpacking": """
        def f(a, b):
            (c, (d, *e)), *g, [h] = (a, [b, a, 1]), 5, (b,)
            i, j = k = a, b
            return [c, d, e, g, h, i, j, k], [x + y for x, (y,) in [(a, [b])]]
    """,
    "bad unpacking": """
        def f(a, b):
            (c, d), e = ((1,), 2) if a > 3 else (1, 2) if a > 0 else iter([(1, 2), 3, 4]) if b else None
    """,
    "loops": """
        def f(a, b):
            while a < b:
                a += 2
                if a == 3: break
                if a == 4: continue
            else:
                return None
            return a
    """,
    "exceptions": """
        class Bad(Exception):
            def __init__(self, v):
                super().__init__(v)
                self.v = v
        def f(a, b):
            try:
                assert a != 2, f"{a} is two"
                if a > b: raise Bad(a - b)
                if a == b: raise ValueError("%d and %d" % (a, b))
            except KeyError: return 0
            except Bad as bad: return bad.v
            else: return 1
            finally: b += 1
    """,
    "match": """
        import dataclasses
        @dataclasses.dataclass
        class P:
            x: int
            y: int
        class K: TWO = 2
        def f(a, b):
            match a:
                case 1: return "one"
                case K.TWO | -3 as n if b > 0: return n
                case None | str(): return "never"
            match P(a, b):
                case P(0, y=y): return y
                case P(int(4)): return "four"
            match [a, {"k": b}, 0]:
                case [5, {"k": 1 | 2}, *_]: return "nested"
                case [*_, {"k": 3, **rest}, _]: return rest
                case _: return "other"
    """,
    "partial application": """
        import functools
        def f(a, b): return functools.partial(lambda x, y: x > y, a)(b)
    """,
    "calls": """
        def g(a, /, b=1, *c, d, **e): return a, b, c, d, e
        def f(a, b): return g(a, *(b, 1), d=g(b, d=a), **{"z": b})
    """,
}


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("name", TRACED)
def test_values_pass_through(name):
    check(TRACED[name], ints(), ints(), runs=25, others=10)


CONCRETE = {
    "order of an assignment to an item": """
        def f():
            seen, items = [], [0, 1, 2]
            def note(name, value):
                seen.append(name)
                return value
            note("container", items)[note("key", 1)] = note("value", 7)
            items[:1] = "ab"
            return seen, items
    """,
    "calls with plain arguments": """
        def f(key="k", width=3):
            table, items = {key: 1}, [width]
            items.append(key)
            return table.get(key, -1), table.pop("x", None), len(items), key.center(width), max(width, 2)
    """,
    "truth is asked once": """
        log = []
        class T:
            def __init__(self, v): self.v = v
            def __bool__(self): log.append(self.v); return bool(self.v)
            def __lt__(self, o): return T(self.v - 1)
        def f():
            log.clear()
            if T(0) or T(1) and not T(0): pass
            if T(1) < T(2) < T(3): pass
            return (T(0) and 1).v, (T(2) or 1).v, (T(1) < 0 < 5).v, log
    """,
    "order of evaluation": """
        def f():
            log = []
            def say(v): log.append(repr(v)); return v
            say([1, 2])[say(0)] += say(3)
            say({})[say(1)] = say(2)
            {say(4): say(5), **say({6: 7}), say(8): 9}
            {say(k): say(-k) for k in say([1])}
            say(1) > say(2) > say(3)
            say(dict)(say(()), a=say(1))
            return log
    """,
    "frames": """
        import sys
        def f():
            x = 1
            x += 1
            match x:
                case 2: y = 0 < x < 3 and x
            class C:
                z = x + 1
                names = sorted(n for n in locals() if not n.startswith("__"))
            hooks = [n for n in globals() if "pathcomb" in n]
            return sorted(locals()), eval("x + y"), C.names, hooks, sys._getframe().f_lineno, dir()
    """,
    "docstrings and annotations": '''
        """Module."""
        from __future__ import annotations
        class C:
            """Class."""
            a: list[int] | None = None
        def f(x: a + b[1] = 1 + 1) -> c.d:
            """Function."""
            y: nothing[0]
            return __doc__, C.__doc__, f.__doc__, f.__annotations__, C.__annotations__, x
    ''',
    "f-strings": """
        def f(v=3.14159, s="é", w=7): return f"{v:{w}.2f}|{s!a}|{s!r:>5}|{w=}|{{}}|{f'{w:03}'}" f"{s!s}", f""
    """,
    "slices": """
        class S:
            def __getitem__(self, k): return k
        def f():
            xs = list(range(9))
            xs[1:3] = [0]; del xs[::4]; xs[:2] += [5]
            return xs, xs[::-1], repr(S()[1:2, ..., ::3])
    """,
    "displays": "lambda: ({1, *[2, 3], len('')}, {k % 2: k for k in (1, 3)}, {n for n in 'aa'}, [*'ab'])",
    "unhashable": "lambda: {len}.union({[]: 1 for _ in 'a'})",
    "not callable": "lambda: (1).real()",
    "lines of a traceback": """
        import traceback
        def attempt(action):
            try: action()
            except Exception as error:
                return [frame.lineno for frame in traceback.extract_tb(error.__traceback__)]
        def f():
            return [
                attempt(lambda: ("a"
                    .upper()
                    .index("z"))),
                attempt(lambda: [1,
                    1 //
                    0]),
                attempt(lambda: (f
                    .missing)),
            ]
    """,
    "decorators": """
        def twice(n): return lambda g: lambda: g() * n
        @twice(1 + 1)
        @twice(3)
        def f(): return [1]
    """,
    "deep recursion": "def f(n=600): return n and 1 + f(n - 1)",
    "long chains": "def f(x=1):\n if x == 0: pass\n"
    + " elif x == 2: pass\n" * 200
    + " return x"
    + " + x" * 300,
}
if sys.version_info >= (3, 11):
    CONCRETE["except star"] = """
        def f():
            seen = []
            try: raise ExceptionGroup("g", [KeyError(1), ValueError(2)])
            except* KeyError as group: seen.append(len(group.exceptions))
            except* (ValueError, OSError): seen.append({(1, 2): 3}[*(1, 2)])
            return seen
    """
if sys.version_info >= (3, 12):
    CONCRETE["type parameters"] = """
        type Pair[T] = tuple[T, T]
        class Box[T: int | str](list[T]):
            def first[U](self, default: U) -> T | U: return self[0] if self else default
        def f(): return Box([4]).first(0), str(Pair.__value__), str(Box.__type_params__[0].__bound__)
    """
if sys.version_info >= (3, 14):
    CONCRETE["t-strings"] = """
        def f(x=2): return repr(t"a{x + 1!r:>{x * 2}}b{x}")
    """


@pytest.mark.parametrize("terms", [False, True])
@pytest.mark.parametrize("name", CONCRETE)
def test_meaning_is_kept(name, terms):
    program = Program(CONCRETE[name])
    recording, result, _ = program.run(terms=terms)
    expected = program.expect(())[0]
    assert same(result, expected), (result, expected)
    assert (type(expected).__name__ == "Raised") == (name in ("unhashable", "not callable"))
    assert not recording.steps
    assert not recording.losses
