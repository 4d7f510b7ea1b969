"""What a run counts and reports: sites, coverage, limits, comparisons, sabotage, losses and touches."""

import pathcomb_runtime as runtime
import pytest
from _pathcomb.rewrite import instrument
from harness import Program, check, ints

SHAPES = '''\
"""Docstring."""
import functools
LIMIT = 3
@functools.cache
def f(a):
    """Docstring."""
    global LIMIT
    b: int
    while True:
        if (a > 1 and
                a < 5):
            break
        return lambda: [v for v in a if v]
        print("dead")
    try:
        for _ in ():
            pass
    except KeyError:
        pass
    match a:
        case 2:
            return 1 if a else 0
        case _:
            return a + 1
class C:
    class D:
        def m(self):
            def nested(): pass
'''


def test_the_copies_pass_their_self_test():
    assert runtime.degraded is None


def test_sites_and_routines():
    module = instrument(SHAPES, "shapes.py")

    def lines(kind):
        return sorted(site.line for site in module.sites if site.kind == kind)

    assert sorted(set(lines("Statement"))) == [2, 3, 4, 5, 9, 10, 12, 13, *range(15, 29)]
    assert lines("Branch") == [10, 16, 21]
    assert lines("Condition") == [10, 11, 13, 22]
    assert lines("Comparison") == [10, 11]
    assert lines("Arithmetic") == [24]
    assert module.routines == [("f", 4, 5), ("C.D.m", 27, 27)]
    assert {site.routine for site in module.sites if 6 <= site.line <= 24} == {0}
    assert {site.routine for site in module.sites if site.line == 28} == {1}
    assert {site.routine for site in module.sites if site.line in (2, 3, 4, 5, 25, 26, 27)} == {None}


def covered(program, recording, kind):
    hits = ((program.site(site), outcome, count) for site, outcome, count in recording.coverage)
    return sorted((line, outcome, count) for (found, line), outcome, count in hits if found == kind)


@pytest.mark.parametrize("terms", [False, True])
def test_coverage_counts_hits(terms):
    program = Program("""
        def f(n):
            for i in range(300):
                match i:
                    case 0: continue
                    case 1 if n: pass
    """)
    recording, _, _ = program.run(0, terms=terms)
    assert covered(program, recording, "Branch") == [
        *[(2, False, 1), (2, True, 255)],
        *[(4, False, 255), (4, True, 1)],
        (5, False, 255),
    ]
    assert covered(program, recording, "Condition") == [(5, False, 1)]
    assert recording.cost == 1 + 300 * 3 + 1 + 299


def test_a_code_branch_is_its_sites_outcome():
    program = Program("lambda a, b: (a < 3, a is not b, a < 3, not a >= 3, 1 < 2, 1 if b else 0)")
    recording, _, _ = program.run(1, 2)
    hits = {(site, outcome) for site, outcome, _ in recording.coverage}
    assert [(kind, (site, taken) in hits) for kind, site, _, taken in recording.steps] == [("Code", True)] * 3


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("def f():\n for _ in range(3):\n  while True:\n   pass", 3),
        ("def f():\n while True:\n  for _ in range(9):\n   pass", 2),
        ("def f():\n while True:\n  try:\n   x = 1\n  except BaseException:\n   continue", 2),
        ("import itertools\ndef f():\n return [0 for _ in itertools.count()]", 3),
        ("def f():\n return set(iter(lambda: 0, 1))", 2),
        ("def f(n=40):\n return n and f(n - 1) + f(n - 1)", 2),
    ],
)
def test_the_budget_ends_a_run_and_names_the_loop(source, line):
    program = Program(source)
    recording, _, _ = program.run(budget=500, terms=False)
    site, limit = recording.overran
    assert (program.site(site)[1], limit, recording.cost) == (line, "Steps", 500)


@pytest.mark.parametrize("terms", [False, True])
@pytest.mark.parametrize(
    "expression",
    [
        *["[0] * n", "n * 'ab'", "2 ** n", "pow(3, n)", "1 << n", "(1 << 60_000) * (1 << 60_000)"],
        *["list(range(n))", "[*range(n)]", "bytes(n)", "math.factorial(n)", "'a' * 10**6 + 'b' * 10**6"],
    ],
)
def test_huge_values_are_refused(expression, terms):
    recording, _, _ = Program(f"lambda n: {expression}").run(10**9, terms=terms)
    assert recording.overran[1] == "Memory"


def test_large_operands_with_small_results_are_not_refused():
    recording, result, _ = Program("lambda n: (1 ** n, 0 << n, [] * n, 5 >> n, len(range(n)))").run(10**9)
    assert (recording.overran, result) == (None, (1, 0, [], 0, 10**9))


@pytest.mark.parametrize("terms", [False, True])
@pytest.mark.parametrize(
    ("expression", "kind", "expected"),
    [
        *[("a + 2", "Arithmetic", 5), ("a * 2", "Arithmetic", 9), ("a // 2", "Arithmetic", 14)],
        *[("a % 2", "Arithmetic", 3), ("a & 8", "Arithmetic", 15), ("'x' + 'y'", "Arithmetic", "xy")],
        *[("a < 7", "Comparison", True), ("a >= 7", "Comparison", False), ("a == 7", "Comparison", False)],
        *[("a in (7,)", "Comparison", False), ("a is None", "Comparison", True)],
        *[("1 if a else 2", "Condition", 2), ("a or 2", "Condition", 2)],
    ],
)
def test_sabotage(expression, kind, expected, terms):
    program = Program(f"lambda a: {expression}")
    site = [site.kind for site in program.module.sites].index(kind)
    assert program.run(7, sabotage=site, terms=terms)[1] == expected


@pytest.mark.parametrize(
    ("expression", "argument", "boundaries", "nearest"),
    [
        ("[v < a for v in (1, 9, 10, 14)]", 10, 1 | 2, [9, 10]),
        ("a > 2**70", 2**70 + 1, 4, [2**70 + 1, 2**70]),
        ("a == 2.5", 2, 0, [2, 2.5]),
        ("a == 'key'", "kex", 0, ["kex", "key"]),
        ("a != b'k'", b"k", 2, []),
        ("a in ('north', 'south')", "sout", 0, ["sout", "south"]),
        ("a.startswith('ab')", "x", 0, ["x", "ab"]),
    ],
)
def test_comparisons_are_gathered_without_terms(expression, argument, boundaries, nearest):
    recording, _, _ = Program(f"lambda a: {expression}").run(argument, terms=False)
    assert [record[1:] for record in recording.comparisons] == [(boundaries, nearest)]


def test_too_many_steps_truncate_the_trace():
    program = Program("def f(n):\n while n > 0: n -= 1\n return n is int()")
    recording, result, _ = program.run(50, max_steps=10)
    assert (len(recording.steps), recording.truncated, result) == (10, True, True)
    assert not program.run(8, max_steps=10)[0].truncated


def test_too_many_terms_truncate_the_trace():
    program = Program("def f(n):\n for _ in range(60_000): n = -n + 1\n return n")
    recording, result, _ = program.run(5, budget=10**6)
    assert (recording.truncated, result) == (True, 5)


@pytest.mark.parametrize(
    ("expression", "operation"),
    [
        ("struct.pack('b', a)", "struct.pack"),
        ("json.dumps({'k': [a]})", "json.dumps"),
        ("pickle.dumps(types.SimpleNamespace(v=a))", "pickle.dumps"),
        ("functools.partial(math.exp, a)()", "partial"),
        ("re.sub('x', lambda found: str(a), 'y', flags=a - 3)", "re.sub"),
        ("datetime.date(2000, a, 1)", "datetime.date"),
        ("decimal.Decimal(1) + a", "Decimal + int"),
        ("decimal.Decimal(1) < a", "Decimal < int"),
        ("array.array('b', [0]).__setitem__(0, a)", "array.__setitem__"),
    ],
)
def test_losses_name_the_operation(expression, operation):
    imports = "import array, datetime, decimal, functools, json, pickle, re, struct, types"
    recording, _, _ = Program(f"{imports}\ndef f(a):\n for _ in 1, 2: {expression}").run(3)
    assert recording.losses == [operation]


@pytest.mark.parametrize(
    ("size", "calls", "losses"), [(1000, 3, []), (5000, 1, ["marshal.dumps"]), (1000, 200, ["marshal.dumps"])]
)
def test_what_is_too_large_to_search_counts_as_symbolic(size, calls, losses):
    source = f"import marshal\nxs = [0] * {size}\ndef f():\n for _ in range({calls}): marshal.dumps(xs)"
    assert Program(source).run()[0].losses == losses


def test_harmless_uses_lose_nothing():
    source = """
        import logging, math, types
        def f(a):
            print(a, f"{a * 0.5:.3g}")
            logging.getLogger("quiet").debug("%d", a)
            setattr(f, "kept", types.SimpleNamespace(v=a))
            return isinstance(a, str), id(a) > 0, ValueError(a).args, f.kept.v, math.exp(1)
    """
    check(source, ints(), runs=3)


def test_native_searches_are_followed():
    check("import bisect\ndef f(a): return bisect.bisect_left([-2, 0, 3], a)", ints())


@pytest.mark.parametrize(
    ("expression", "touched"),
    [
        ("o.left, o.left", [1]),
        ("o.right, o.left", [2, 1]),
        ("o is None, isinstance(o, int), [o], o == 1", []),
        ("vars(o)", [1, 2]),
        ("o.__dict__", [1, 2]),
        ("pickle.dumps([Box(o)])", [1, 2]),
    ],
)
def test_attributes_are_touched_when_first_read(expression, touched):
    program = Program(f"""
        import pickle
        class Box:
            def __init__(self, left=None): self.left, self.right = left, None
        def f(o): return {expression}
    """)
    owner = program.globals["Box"]()
    recording = runtime.Recording()
    recording.watch_attribute(owner, "left", 1)
    recording.watch_attribute(owner, "right", 2)
    try:
        program.globals["f"](owner)
    except Exception as error:
        assert "pickle" in str(error)
    finally:
        recording.stop()
    assert [step[2] for step in recording.steps if step[0] == "Touch"] == touched


def test_threads_and_finalisers_may_run_hooks():
    source = """
        import gc, threading
        class Cycle:
            def __init__(self, v): self.me, self.v = self, v
            def __del__(self): self.v + 1 > 0
        def f(a):
            out = []
            def work():
                for i in range(300): Cycle(a + i)
                out.append(a + 1)
            threads = [threading.Thread(target=work) for _ in range(3)]
            for thread in threads: thread.start()
            for thread in threads: thread.join()
            gc.collect()
            return out
    """
    assert Program(source).run(4)[1] == [5, 5, 5]
