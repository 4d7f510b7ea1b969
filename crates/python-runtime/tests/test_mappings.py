"""Dictionaries, sets and counters."""

import pytest
from harness import Program, check, dicts, frozensets, ints, lists, sets, strs, tuples

SMALL = ints(0, 3)
KEYS = {"int": SMALL, "str": strs("ab", 1), "tuple": tuples(ints(0, 1), 2, 1)}


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize(
    "body",
    [
        "return a in d, b not in d.keys()",
        "return d[a]",
        "return d.get(a), d.get(b, 7)",
        "d[a] = 5; return d.get(b), len(d)",
        "del d[a]; return b in d",
        "return d.pop(a), d.pop(b, None)",
        "return d.setdefault(a, 8), d.setdefault(b, 9)",
        "return {a: 1, b: 2}",
        "return [(k, v) for k, v in d.items() if k != a]",
    ],
)
def test_keys(keys, body):
    key = KEYS[keys]
    check(f"def f(d, a, b): {body}", dicts(key, ints()), key, key, runs=12, others=15)


@pytest.mark.parametrize(
    "body",
    [
        "return len(d), bool(d), len(d.values())",
        "return d[1], 2 in d",
        "d[1] = a; d[2] = b; return d[1]",
        "return list(d), list(d.values()), list(reversed(d))",
        "return a in d.values(), (a, b) in d.items()",
        "return d.popitem()",
        "e = d.copy(); e[a] = 1; return e, 2 in e",
        "d.update({a: 1}, x=2); d.update([(b, 3)])",
        "return dict(d), dict(zip([a, b], 'xy'))",
        "return d | {a: 0}",
        "d |= {a: 0}",
        "return dict.fromkeys([a, b, 1], 0)",
        "return {v: k for k, v in d.items()}",
        "return d == {a: b}, d != {}",
        "return d.keys() & {a, 1}",
        "d.clear(); return a in d",
        "return {k: k * k for k in range(20)}[a * 7]",
        "return {k: k * k for k in range(20)}.get(a * 7)",
        "e = collections.defaultdict(list); e[a].append(1); e[b].append(2); return e, e[1]",
        "e = collections.defaultdict(int, d); e[a] += 1; return e",
        "e = collections.OrderedDict(d); e[a] = 1; e.move_to_end(b); return e.popitem(last=False), e",
        "return collections.OrderedDict(d) == collections.OrderedDict({a: 1, b: 1})",
    ],
)
def test_dictionaries(body):
    check(f"def f(d, a, b): {body}", dicts(SMALL, SMALL), SMALL, SMALL, runs=15, others=15)


def test_mapping_patterns():
    source = """
    def f(d):
        match d:
            case {1: 2}:
                return "pair"
            case {0: x}:
                return x
    """
    check(source, dicts(ints(0, 2), SMALL))


@pytest.mark.parametrize("kind", [sets, frozensets])
@pytest.mark.parametrize(
    "expression",
    [
        "a in s, 1 in s, len(s), bool(t)",
        "s | t",
        "s & t",
        "s - t",
        "s ^ t",
        "s == t, s != {a}",
        "s <= t, s > t",
        "s.union([a], t)",
        "s.intersection([a, 1])",
        "s.isdisjoint(t), s.issubset([a, 1])",
        "sorted(s), sum(s), max(s, default=0), any(s)",
        "a in s.copy()",
    ],
)
def test_set_algebra(kind, expression):
    check(f"lambda s, t, a: ({expression})", kind(SMALL, 3), kind(SMALL, 2), SMALL, runs=12, others=15)


@pytest.mark.parametrize(
    "body",
    [
        "s.add(a); return len(s), 1 in s",
        "s.discard(a)",
        "s.remove(a)",
        "s.update(xs)",
        "s.update(x + 1 for x in xs if x not in s)",
        "s -= set(xs)",
        "s.symmetric_difference_update(xs)",
        "return {a, 1, a + 1}, {x % 2 for x in xs}",
        "return len(set(xs)) == len(xs)",
        "return 2 in frozenset(xs)",
    ],
)
def test_sets(body):
    check(f"def f(s, xs, a): {body}", sets(SMALL, 2), lists(SMALL, 3), SMALL, runs=15, others=15)


@pytest.mark.parametrize("expression", ["[x for x in s]", "list(s)", "s.pop()", "min(s, key=abs)"])
def test_the_order_of_a_symbolic_set_is_lost(expression):
    assert Program(f"lambda s: {expression}").run({1, 2})[0].losses == ["the order of a set"]


@pytest.mark.parametrize(
    "body",
    [
        "return c, c[a], len(c)",
        "return c.most_common(), c.most_common(a)",
        "c[a] += 2; del c[1]; return c.total(), list(c.elements())",
        "c.update([a]); c.subtract({1: a}); return c",
        "return c + collections.Counter({1: a}), c - collections.Counter([a])",
        "return c & collections.Counter({1: a}), c | collections.Counter({1: a})",
        "return c == collections.Counter({1: a})",
    ],
)
def test_counters(body):
    check(f"def f(xs, a): c = collections.Counter(xs); {body}", lists(SMALL, 3), SMALL, runs=15, others=15)


def test_a_key_with_its_own_equality_is_lost():
    source = """
    class Key:
        def __init__(self, n): self.n = n
        def __hash__(self): return 0
        def __eq__(self, other): return self.n == other.n
    def f(a): return Key(a) in {Key(1): 0}
    """
    check(source, SMALL, loses="Key as a key", runs=5)


def test_membership_is_one_branch():
    steps = Program("lambda x: x in {1: 0, 5: 0, 9: 0}").run(9)[0].steps
    assert [step[0] for step in steps] == ["Code"]


def test_a_subclass_reaches_the_models_through_its_base():
    source = """
    class Table(dict):
        def __init__(self, entries): super().__init__(entries)
        def __setitem__(self, key, value): super().__setitem__(key + 1, value)
        def __delitem__(self, key): dict.__delitem__(self, key)
    def f(entries, a, b):
        table = Table(entries)
        table[a] = 7
        del table[b]
        return len(table), 2 in table
    """
    check(source, dicts(SMALL, SMALL), SMALL, SMALL, runs=20)
