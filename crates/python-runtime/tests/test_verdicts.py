"""What counts as a fault of the program, as a limit of the machine, and as a loss."""

import collections.abc

import pytest
from _pathcomb import failures, project
from harness import Program, check, ints

SUBJECT = "/project/subject.py"
project.add_module("subject", SUBJECT)


def cause_of(source, call):
    names = {"abc": collections.abc}
    exec(compile(source, SUBJECT, "exec"), names)
    try:
        eval(call, names)
    except Exception as error:
        return failures.classify(error)[0]
    return None


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("[].insert(2**63, 0)", "memory"),
        ("'a' * 2**63", "memory"),
        ("'ab' * 2**62", "memory"),
        ("len(range(2**64))", "memory"),
        ("'\\ud800'.encode()", "memory"),
        ("'é'.encode('ascii')", "fault"),
        ("(256).to_bytes(1, 'big')", "fault"),
        ("[][2**63]", "fault"),
    ],
)
def test_limits_of_the_machine_are_no_faults(expression, cause):
    assert cause_of(f"def f(): return {expression}", "f()") == cause


@pytest.mark.parametrize(
    ("source", "call", "cause"),
    [
        ("class C:\n def __getitem__(self, key): return {}[key]", "C()[0]", "deliberate"),
        ("class C:\n def __getitem__(self, key): return {}[key]\ndef f(): C()[0]", "f()", "fault"),
        ("class C(dict):\n def pop(self, key): return {}[key]", "C().pop(0)", "deliberate"),
        ("class C:\n def __getitem__(self, at): return [][at]", "C()[0]", "deliberate"),
        ("class C:\n def __getitem__(self, at): return [][at]", "C()[::0]", "deliberate"),
        ("class C:\n def __getitem__(self, at): return [][0]", "C()[:]", "fault"),
        ("class C:\n def __getitem__(self, at):\n  if at: raise IndexError\n  [][at]", "C()[0]", "fault"),
        ("def f(path): open(path)", "f('')", "deliberate"),
        ("class C:\n def pop(self): return [].pop()", "C().pop()", "fault"),
        ("def f():\n ':raises ValueError: if it is no number'\n int('')", "f()", "deliberate"),
        ("def f():\n 'Raises LookupError.'\n [][0]", "f()", "deliberate"),
        ("def f():\n 'Raises ValueError.'\n [][0]", "f()", "fault"),
        ("def f():\n 'It never raises IndexError.'\n [][0]", "f()", "fault"),
    ],
)
def test_promised_exceptions_are_no_faults(source, call, cause):
    assert cause_of(source, call) == cause


@pytest.mark.parametrize(
    ("body", "argument", "cause"),
    [
        ("given.name", "io.BytesIO()", "rejected"),
        ("given.fileno()", "io.StringIO()", "rejected"),
        ("given.nmae", "io.BytesIO()", "mismatch"),
        ("io.BytesIO().name", "0", "mismatch"),
        ("given.encode('')", "codecs.Codec()", "rejected"),
        ("codecs.Codec().encode('')", "0", "fault"),
    ],
)
def test_what_only_a_stand_in_lacks_is_no_fault(body, argument, cause):
    assert cause_of(f"import codecs, io\ndef f(given): {body}", f"f({argument})") == cause


@pytest.mark.parametrize(
    ("source", "argument"),
    [("lambda a: [1].insert(a, 0)", 3), ("lambda a: len(range(a))", 3), ("lambda a: a.encode()", "é")],
)
def test_limits_are_not_aimed_at(source, argument):
    kinds = [step[0] for step in Program(source).run(argument)[0].steps]
    assert "Assume" in kinds
    assert not any(kind.startswith("Check") for kind in kinds)


@pytest.mark.parametrize(
    "expression",
    [
        "x == y, x != y, x == a",
        "x in [y, x], [y, x].index(x), [x, y].remove(y)",
        "{len: 1, Node: 2, f: 3, x: 4, a: 5}[0]",
        "x < y, [x] < [y]",
    ],
)
def test_objects_without_equality_lose_nothing(expression):
    source = f"""
        class Node:
            def __init__(self, value): self.value = value
            def __lt__(self, other): return self.value < other.value
        def f(a, b):
            x, y = Node(a), Node(b)
            try:
                return {expression}
            except KeyError:
                return None
    """
    check(source, ints(-1, 1), ints(-1, 1), runs=10)


def test_unpacking_that_no_hook_sees_is_a_loss():
    source = """
        class Pair:
            def __init__(self, items): self.items = items
            def __enter__(self): return self.items
            def __exit__(self, *error): pass
        def f(items):
            with Pair(items) as (a, b):
                return a
    """
    assert Program(source).run([1, 2])[0].losses == ["unpacking in `with` or `async for`"]


@pytest.mark.parametrize(
    ("expression", "operation"),
    [
        ("time.time()", "time.time"),
        ("datetime.datetime.now()", "datetime.now"),
        ("random.randint(0, 1)", "random.Random.randint"),
        ("os.environ.get('HOME')", "os.environ"),
        ("'HOME' in os.environ", "os.environ"),
    ],
)
def test_reading_the_surroundings_is_a_loss(expression, operation):
    program = Program(f"import datetime, os, random, time\ndef f(): return {expression}")
    assert program.run()[0].losses == [operation]


def test_questions_about_types_lose_nothing():
    source = "import dataclasses, inspect\ndef f(a): return dataclasses.is_dataclass(a), inspect.isclass([a])"
    check(source, ints(), runs=3)
