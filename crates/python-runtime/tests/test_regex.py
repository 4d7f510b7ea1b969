"""The models of `re` agree with the interpreter."""

import random
import re
import sys

import pytest
from harness import Program, byte_strings, check, ints, strs

WORDS = strs("aab1 \nB", 5)
DESCRIBE = "m and (m.group(), m.groups(), m.span(), [m.span(n + 1) for n in range(m.re.groups)])"


def quick(body, *generators, **options):
    check(f"import re\ndef f(s, i=0):\n    {body}", *generators, **{"runs": 20, "others": 10, **options})


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            r"(a+)(a|b)?",
            r"(a*?)(b|$)",
            r"(?:(a)|b)+",
            r"(a|ab)(b?)\d",
            r"^\w+\s",
            r"(a?){2,3}b",
            r"(a*)*",
            r"(|a)+1",
        ),
        *(
            r"(?i)[^b]A",
            r"(?m)^(\S)$",
            r"(?s)a.",
            r"a.",
            r"(?a)\b\w\B",
            r"\B",
            r"(?<!a)b(?=\D)",
            r"\Aa*\Z",
            r"a(?!)",
        ),
        "(?x) a  (b)?  # a comment",
        r"(?i:b)(a)",
    ],
)
@pytest.mark.parametrize("function", ["match", "fullmatch", "search"])
def test_matches(pattern, function):
    quick(
        f"m = re.{function}({pattern!r}, s); return {DESCRIBE}",
        WORDS,
        runs=12,
        others=8,
        examples=[("",), ("a\n",)],
    )


def random_pattern(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "[ab]", ".", "", "$"])
    a, b = random_pattern(rng, depth - 1), random_pattern(rng, rng.randrange(depth))
    repeat = rng.choice(["*", "+", "?", "{1,2}", "{2}"]) + rng.choice(["", "?"])
    return rng.choice([a + b, f"(?:{a}|{b})", f"({a}){b}", f"({a}){repeat}", f"(?:{a}){repeat}{b}"])


@pytest.mark.parametrize("seed", range(40))
def test_random_patterns(seed):
    pattern = random_pattern(random.Random(seed), 3)
    quick(f"m = re.search({pattern!r}, s); return {DESCRIBE}", strs("ab", 4), runs=6, others=4)


def test_named_groups_and_flags():
    pattern = r"re.compile(r'(?P<x>a+) (?:-(?P<y>\d))?', re.X | re.I)"
    uses = "m.groupdict(), m.groupdict(''), m['x'], m[0], m.group('y', 1), "
    uses += "m.start('y'), m.end(), int(m['y'] or 0)"
    quick(f"m = {pattern}.match(s); return m and ({uses})", strs("aA-1", 4), examples=[("a-1",)])
    quick("return bool(re.match('b', s, flags=re.I))", WORDS)


def test_a_start_position():
    quick(f"m = re.compile('^a|(?<=a)b+').match(s, i); return {DESCRIBE}", strs("ab", 4), ints(-1, 5))


def test_bytes_and_parts_of_strings():
    quick(rf"m = re.search(rb'(\w)\xff', s); return {DESCRIBE}", byte_strings())
    quick(rf"m = re.match(r'(\d)?a*$', s.strip()); return {DESCRIBE}", WORDS)


def test_possessive_repeats_where_they_exist():
    pattern = "a++a|(b)" if sys.version_info >= (3, 11) else "a+(?!a)a|(b)"
    quick(f"m = re.search({pattern!r}, s); return {DESCRIBE}", WORDS)


@pytest.mark.parametrize(
    "expression",
    [
        *(
            r"re.sub(r'\s', '', s)",
            r"re.sub('[ab]', 'xy', s)",
            r"re.sub(r'\D+', '', s)",
            r"re.sub('a+', '-', s)",
        ),
        *(r"re.sub(r'(a)(?P<n>b)?', r'\g<n>\n\1', s)", r"re.subn('a', '', s, count=1)"),
        *(r"re.findall('a+', s)", r"re.findall('(a)(b)?', s)", r"re.compile(r'(\d)').findall(s)"),
        *(
            r"re.split(r'\s+', s)",
            r"re.split('(a)|b', s, maxsplit=1)",
            r"[m.span() for m in re.finditer('^a|b', s)]",
        ),
    ],
)
def test_every_match(expression):
    quick(f"return {expression}", WORDS, runs=12, others=8)


@pytest.mark.parametrize(
    "expression",
    [
        r"bool(re.match(r'(a)\1', s))",
        r"re.sub('a', lambda m: 'x', s)",
        r"re.findall('a*', s)",
        r"(m := re.match('(a)|(b)', s)) and m.lastindex",
        r"(m := re.match('(?=(a))', s)) and m[1]",
        r"bool(re.match(r'\d', s + '\u0663'))",
    ],
)
def test_what_has_no_model_is_a_loss(expression):
    quick(f"return {expression}", strs("ab", 3), loses=True, examples=[("",)])


def test_a_pattern_of_bounded_width_needs_no_bound():
    recording, *_ = Program("import re\nf = lambda s: re.fullmatch('[A-Z]{3}-([0-9]{4})', s)[1]").run(
        "ABC-1234"
    )
    assert [kind for kind, *_ in recording.steps] == ["Model"]


def test_digits_that_a_pattern_matched_need_no_check():
    source = "import re\nf = lambda s: (int(re.fullmatch(r'(\\d+)\\d', s)[1]), int(s[0]))"
    recording, *_ = Program(source).run("123")
    assert "Check(Exception)" not in [kind for kind, *_ in recording.steps]
    check(source, strs("12a", 3))


def test_spaces_are_those_of_the_interpreter():
    spaces = re.findall(r"\s", "".join(map(chr, range(0x3100))))
    neighbours = {chr(ord(space) + shift) for space in spaces for shift in (-1, 0, 1)}
    quick(
        r"return bool(re.match(r'\s', s))",
        WORDS,
        runs=0,
        others=0,
        examples=[(c,) for c in sorted(neighbours)],
    )
