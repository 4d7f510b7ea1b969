"""Functions that read or compare whole containers."""

import sys

import pytest
from harness import Program, check, deques, floats, ints, lists, strs, tuples

SMALL = ints(-2, 3)
IMPORTS = "import bisect, copy, functools, heapq, itertools, operator, queue\n"


@pytest.mark.parametrize(
    "body",
    [
        "return sum(xs), sum(xs, a), sum(x * 2 for x in ys)",
        "return sum([[x] for x in xs], [])",
        "return min(xs), max(xs)",
        "return min(a, 1, len(xs)), max(xs, default=a)",
        "return min(xs, key=abs), max(ys, key=lambda y: -y, default=None)",
        "return max(zip(xs, ys))",
        "return any(xs), all(ys), any(x > a for x in xs)",
        "return sorted(xs), sorted(ys, reverse=True)",
        "return sorted(xs + ys + [a, 0, 1])",
        "return sorted(xs, key=abs, reverse=a)",
        "return sorted(zip(xs, ys)), sorted(enumerate(xs), key=operator.itemgetter(1))",
        "xs.sort(); ys.sort(key=lambda y: y % 2)",
        "return list(enumerate(xs)), list(enumerate(ys, a))",
        "return list(zip(xs, ys, strict=True))",
        "it = iter(xs); return next(it), next(it, a), a in it",
        "return list(map(abs, xs)), list(map(operator.add, xs, ys))",
        "return list(filter(None, xs)), list(filter(lambda y: y - a, ys))",
        "return functools.reduce(operator.sub, xs), list(itertools.accumulate(ys, max))",
        "return list(itertools.chain(xs, ys)), list(itertools.chain.from_iterable([ys, xs]))",
        "return list(itertools.product(xs, ys)), list(itertools.combinations(xs, a))",
        "return list(itertools.islice(itertools.count(a, 2), 3)), list(itertools.repeat(1, a))",
        "return list(itertools.compress(xs, ys)), list(itertools.takewhile(bool, xs))",
        "return list(itertools.starmap(max, zip(xs, ys))), list(itertools.pairwise(xs))",
        "heapq.heapify(xs); heapq.heappush(xs, a); return heapq.heappop(xs), xs and heapq.heappop(xs)",
        "h = []; [heapq.heappush(h, pair) for pair in zip(xs, ys)]; return h and heapq.heappop(h)",
        "xs.sort(); bisect.insort(xs, a); return bisect.bisect_left(xs, 1)",
        "zs = copy.copy(xs); zs.append(a); return zs",
        "zs = copy.deepcopy([xs, {a: ys}]); zs[0].append(1); return zs, 1 in zs[1]",
        "q = queue.Queue(); [q.put(x) for x in xs]; return q.empty() or q.get()",
        "q = queue.PriorityQueue(); [q.put(x) for x in xs]; return q.empty() or (q.get(), q.qsize())",
    ],
)
def test_functions(body):
    check(f"{IMPORTS}def f(xs, ys, a): {body}", lists(SMALL, 3), lists(SMALL, 3), SMALL, runs=12, others=15)


@pytest.mark.parametrize("items", [floats(), strs("ab", 2), tuples(ints(0, 1), 2)])
@pytest.mark.parametrize("expression", ["sorted(xs)", "min(xs)", "xs[0] in xs[1:]"])
def test_other_items(items, expression):
    check(f"lambda xs: {expression}", lists(items, 3), runs=15, others=15)


def test_sums_of_floats():
    check("lambda xs: sum(xs)", lists(floats(), 2))
    is_compensated = sys.version_info >= (3, 12)
    check("lambda xs: sum(xs)", lists(floats(), 4, 3), loses=is_compensated, examples=[([1e16, 1.0, -1e16],)])


@pytest.mark.parametrize("kind", [lists, tuples, deques])
@pytest.mark.parametrize("operator", ["==", "!=", "<", "<=", ">", ">="])
def test_comparisons(kind, operator):
    check(f"lambda a, b: a {operator} b", kind(ints(0, 1), 2), kind(ints(0, 1), 2), runs=15, others=15)


CLASSES = """
import dataclasses
Pair = collections.namedtuple("Pair", "x y")
@dataclasses.dataclass(frozen=True, order=True)
class Point:
    x: int
    y: int
    note: int = dataclasses.field(default=0, compare=False)
class Own:
    calls = 0
    def __init__(self, n): self.n = n
    def __eq__(self, other): Own.calls += 1; return self.n == other.n
    def __lt__(self, other): Own.calls += 1; return self.n < other.n
def f(a, b):
    Own.calls = 0
    return ({}), Own.calls
"""


@pytest.mark.parametrize(
    "expression",
    [
        "[[a], (b, None)] == [[1], (2, None)]",
        "(a, object()) < (b, object())",
        "Pair(a, b) == (1, 2), Pair(a, 1) < Pair(b, a)",
        "Point(a, b, a) == Point(1, 2), Point(a, b) != Point(b, a), Point(a, 1) <= Point(b, a)",
        "Point(a, b) in {Point(1, 2), Point(b, 0)}",
        "[Own(a), Own(b)] == [Own(1), Own(2)], (Own(a), 1) < (Own(b), 2)",
        "Own(a) in [Own(b), Own(1)], {1: Own(a)} == {b: Own(1)}",
        "[own.n for own in sorted([Own(a), Own(b), Own(1)])]",
    ],
)
def test_structures(expression):
    check(CLASSES.replace("{}", expression), ints(0, 2), ints(0, 2), runs=12, others=12)


def test_lists_that_contain_themselves():
    source = "def f(a): xs, ys = [a], [a]; xs.append(xs); ys.append(ys); return xs == ys"
    assert Program(source).run(1)[1].kind == "RecursionError"


def test_a_cached_function_is_lost():
    source = "import functools\n@functools.lru_cache\ndef double(n): return n * 2\ndef f(a): return double(a)"
    assert [name.split(".")[-1] for name in Program(source).run(1)[0].losses] == ["double"]
