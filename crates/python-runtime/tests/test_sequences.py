"""Lists, tuples, deques and ranges."""

import pytest
from harness import Program, check, deques, floats, ints, lists, strs, tuples

SMALL = ints(-2, 3)
INDEX = ints(-5, 5)
READS = [
    "len(xs)",
    "bool(xs), not xs, len(xs) > 2",
    "xs[0]",
    "xs[2], xs[-1]",
    "xs[i]",
    "xs[i], xs[j]",
    "xs[len(xs) - 1], xs[len(xs) // 2]",
    "i in xs, j not in xs",
    "xs.index(i)",
    "xs.index(1, i, j)",
    "xs.count(i)",
    "list(xs), tuple(xs), collections.deque(xs)",
    "tuple(xs) == (), len(tuple(xs))",
    "xs + xs",
    "xs * i",
    "i * xs",
    "list(reversed(xs))",
    "[x + 1 for x in xs if x > i]",
    "[*xs, i]",
    "collections.deque(xs, i)",
    "collections.deque(xs, maxlen=2)",
]
SLICES = ["1:", ":2", "1:3", "2:1", ":", "-2:", ":-1", "i:", ":i", "i:j", "::-1", "::i", "i:j:-1", "i::j"]
CHANGES = [
    "xs.append(i); return xs[1], xs[-1], len(xs)",
    "xs.append(i); xs.append(j); return xs.pop(), len(xs), xs.pop(), xs.pop()",
    "xs.append(i); return [x for x in xs]",
    "xs.append(i); xs[1] = j; del xs[0]; return xs[0]",
    "xs.insert(1, i); return xs[1]",
    "xs.append(9); xs.insert(2, i); return xs[2]",
    "xs.insert(i, j)",
    "xs.extend([i, j]); return xs[-2], xs[1]",
    "xs.extend(xs)",
    "xs.extend(x for x in (i, j, i) if x not in xs)",
    "xs += (i, j); return xs[-3]",
    "xs *= i",
    "xs.remove(i)",
    "xs.clear(); return len(xs)",
    "xs.reverse()",
    "ys = xs.copy(); ys.append(i); return ys[0], len(ys)",
    "xs[i] = j",
    "xs[i] += 1; return xs[j]",
    "xs[i] = 'text'",
    "xs[i], xs[j] = xs[j], xs[i]",
    "del xs[i]",
    "del xs[-1]",
    "a, b = xs; return a - b",
    "a, *b, c = xs; return a, b, c",
]


def function(body):
    return f"def f(xs, i, j): {body}"


@pytest.mark.parametrize("kind", [lists, tuples, deques])
@pytest.mark.parametrize("expression", READS)
def test_reading(kind, expression):
    check(function(f"return {expression}"), kind(SMALL), INDEX, INDEX, runs=12, others=12)


@pytest.mark.parametrize("kind", [lists, tuples])
@pytest.mark.parametrize("bounds", SLICES)
def test_slices(kind, bounds):
    check(function(f"ys = xs[{bounds}]; return ys, len(ys)"), kind(SMALL), INDEX, INDEX, runs=20, others=15)


@pytest.mark.parametrize("kind", [lists, deques])
@pytest.mark.parametrize("body", CHANGES)
def test_changes(kind, body):
    check(function(body), kind(SMALL), INDEX, INDEX, runs=15, others=15)


@pytest.mark.parametrize(
    "body",
    [
        "return xs.pop(i)",
        "return xs.pop(0), xs.pop(1)",
        "xs[i:j] = [7, 8]",
        "xs[1:] = range(i)",
        "del xs[i:j]",
        "ys = [i] + xs + [j]; return ys[2], ys[-1], ys[1:]",
        "xs.append(i); return xs[2:], xs[:2]",
        "ys = [0] * i; ys.append(1); ys[j] = 5; return ys",
        "ys = [j] * (i + 1); return len(ys), ys[1]",
        "return [[0] * i for _ in range(j)]",
    ],
)
def test_lists(body):
    check(function(body), lists(SMALL), INDEX, INDEX, runs=20, others=15)


@pytest.mark.parametrize(
    "body",
    [
        "xs.appendleft(i); return xs.popleft(), xs.popleft()",
        "xs.append(i); return xs.popleft(), len(xs)",
        "xs.extendleft([i, j]); return xs[2]",
        "xs.rotate(i)",
        "ys = collections.deque(xs, 2); ys.append(i); return ys, len(ys)",
    ],
)
def test_deques(body):
    check(function(body), deques(SMALL), INDEX, INDEX, runs=20, others=15)


@pytest.mark.parametrize("items", [floats(special=False), strs("ab", 2), lists(SMALL, 2)])
def test_symbolic_index_into_other_items(items):
    check(function("xs[i] = xs[0]; return xs[j]"), lists(items, 3), ints(-3, 3), ints(-3, 3), runs=20)


@pytest.mark.parametrize(
    "expression",
    [
        "[x for x in range(a)]",
        "[x for x in range(a, b)]",
        "[x for x in range(a, b, c)]",
        "list(range(a, b, -2))",
        "list(reversed(range(a, b, c)))",
        "len(range(a, b, c)), bool(range(a, b))",
        "c in range(a, b), a in range(0, b, c), a in range(1, 5, 2)",
        "range(a, b, 2)[c]",
        "range(5)[a]",
        "range(a, b).index(c), range(a, b).count(c)",
        "list(range(a, b)[1:c])",
        "range(a) == range(b)",
        "sum(range(a, b))",
        "[x - y for x, y in [range(a, b)]]",
    ],
)
def test_ranges(expression):
    check(f"lambda a, b, c: ({expression})", INDEX, INDEX, ints(-3, 3), runs=25, others=15)


def test_long_sequences():
    check("lambda n: list(range(n))", ints(30, 140), runs=10)
    check("lambda xs: xs[-1]", lists(SMALL, 70, 30), runs=5)
    check("lambda i: [[k] for k in range(300)][i]", ints(-310, 310), runs=10, others=10)
    check("lambda i: i in [k * 2 for k in range(500)]", ints(-3, 9), runs=5, others=5)


@pytest.mark.parametrize("kind", [lists, tuples])
def test_patterns(kind):
    source = """
    def f(xs):
        match xs:
            case []:
                return "empty"
            case [1, y]:
                return y
            case [x, *rest, 2]:
                return x, rest
    """
    check(source, kind(ints(1, 2)))


def kinds(source, *arguments):
    return [step[0] for step in Program(source).run(*arguments)[0].steps]


@pytest.mark.parametrize("iterable", ["xs", "enumerate(xs)", "iter(xs)", "zip(xs)", "range(len(xs))"])
def test_a_loop_decides_its_own_branch_at_each_turn(iterable):
    assert kinds(f"def f(xs):\n for x in {iterable}: pass", [5, 6]) == ["Code"] * 3


def test_what_is_decided_is_not_asked_again():
    source = "lambda xs: len(xs) == 3 and (sum(xs), xs[-1], xs[len(xs) // 2], [x for x in xs])"
    assert kinds(source, [5, 6, 7]) == ["Code"]


def test_an_index_into_integers_is_not_split():
    assert kinds("lambda i: [4, 5, 6][i]", 1) == ["Check(OutOfBounds)"]


def test_a_table_of_digits_is_not_split():
    source = "lambda i: list('0123456789')[i]"
    check(source, ints(-11, 11), runs=10)
    assert kinds(source, 1) == ["Check(OutOfBounds)"]


def test_native_code_pins_the_length():
    assert kinds("import json\ndef f(xs): return json.dumps(xs)", [5, 6]) == ["Size"] * 3
