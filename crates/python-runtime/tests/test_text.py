"""The models of str, bytes and bytearray agree with the interpreter."""

import pytest
from harness import Program, byte_strings, bytearrays, check, ints, strs

AB, SHORT, SPACED = strs("ab", 5), strs("ab", 2), strs("a, \n", 6)


def quick(source, *generators, **options):
    check(source, *generators, **{"runs": 25, "others": 12, **options})


def inspected(expression, parameters):
    """A function that looks into the expression's string, which makes its pending terms."""
    return f"lambda {parameters}: (r := {expression}, len(r))"


def steps_of(source, *arguments):
    recording, *_ = Program(source).run(*arguments)
    return [kind for kind, *_ in recording.steps], recording.losses


@pytest.mark.parametrize(
    "expression",
    [
        *(f"s {op} t" for op in ("==", "!=", "<", "<=", ">", ">=", "in", "not in", "+")),
        "(s == 'ab', 'b' < s, s in 'abba', 'ba' in s, s == 1)",
        "(len(s), not t, len(s + t))",
        "s + 'x' + t == 'axb'",
        "(s * 2, 0 * t)",
        "(s.find(t), s.rfind(t), s.count(t), s.count(''))",
        "(s.index(t), s.rindex(t))",
        "(s.startswith(t), s.endswith(t), s.startswith(('bb', t)), s.endswith(('ba', 'ab')))",
        "(s.removeprefix(t), s.removesuffix(t), s.removeprefix('a'), s.removesuffix('ab'))",
        "(s.partition(t), s.rpartition(t))",
        "(s.split(t), s.rsplit(t, 1))",
        "(s.strip(t), s.lstrip(t), s.rstrip('a'))",
        "(s.replace('a', t), s.replace('b', 'c' * 20), s.replace('ab', t + 'c', 1))",
        "(s.replace(t or 'a', 'c'), s.replace('', '-'), s.replace('ab', 'ba'))",
        "(s.replace('a', '', 1), s.replace('a', 'xy'))",
        "(t.join([s, 'c', s]), '-'.join(s), ''.join(c for c in s if c != 'a'))",
        "f'{s}:{t}' == 'a:b'",
        "[c for c in reversed(s)]",
        "[ord(c) for c in s[1:]]",
        "ord(t)",
        "(s.split('a') == ['b', t], len(s.split('b')), list(t), s in ('a', 'bb'), ['xy', 'ab'][len(t) % 2])",
        "s.translate({97: 'xy', 98: None}) + t.translate(str.maketrans('ab', 'ba'))",
    ],
)
def test_two_strings(expression):
    quick(f"lambda s, t: {expression}", AB, SHORT)


@pytest.mark.parametrize(
    "expression",
    [
        *("s[i]", "s[0]", "s[2]", "s[-2]", "'abc'[i]", "s[1:][i]"),
        *("s[i:j]", "s[i:]", "s[:j]", "'abcd'[i:j]", "s[i:j:2]", "s[i:j:-1]", "s[i:j][1:-1]"),
        "(s[1:], s[:2], s[1:3], s[-2:], s[:-1], s[-3:2], s[3:1], s[::-1], s[::2], s[3:0:-2], s[:])",
        "(s.find('a', i), s.rfind('ab', i, j), s.find('', i, j), s.count('', i, j), s.count('a', i, j))",
        "(s.startswith('a', i), s.endswith('b', i, j), s.startswith('', i, j), s.find('b', 1))",
        "s[: s.find('b')] + s[s.find('b') + 1 :]",
        "'ab' * i",
        "chr(i + 1)",
    ],
)
def test_indices(expression):
    quick(f"lambda s, i, j: {expression}", strs("abc", 5), ints(), ints(), runs=40)


@pytest.mark.parametrize(
    "expression",
    [
        "(s.split(), s.split(None, 1), s.split(',', 1), s.split(sep=', '))",
        "(s.rsplit(), s.rsplit(None, 1), s.rsplit(maxsplit=0))",
        "(s.strip(), s.lstrip(), s.rstrip(), s.isspace())",
        "[part.strip() == 'a' for part in s.split(',')]",
    ],
)
def test_spaces(expression):
    quick(f"lambda s: {expression}", SPACED, examples=[("\x1c\u2003a\x85",)])


def test_lines():
    quick("lambda s: (s.splitlines(), s.splitlines(True))", strs("a\r\n\x0b", 5))
    quick("lambda s: (s.splitlines(), s.split())", byte_strings(b"a\r\n\x0b\x1c", 5))


@pytest.mark.parametrize("unpacking", ["a, b = s", "a, *b = s", "a, b = s.split('a')"])
def test_unpacking(unpacking):
    quick(f"def f(s):\n    {unpacking}\n    return a, b", strs("ab", 3))


CASES = ["lower", "upper", "casefold", "swapcase", "title", "capitalize"]
TESTS = [
    "isalnum",
    "isalpha",
    "isdecimal",
    "isdigit",
    "isnumeric",
    "isprintable",
    "islower",
    "isupper",
    "istitle",
]


@pytest.mark.parametrize("method", [*CASES, *TESTS, "isidentifier"])
def test_ascii_methods(method):
    quick(f"lambda s: s.{method}()", strs("azAZ09 _\n", 3), runs=40)
    quick(f"lambda s: s.{method}()", strs("a\xdf\u0663", 2), runs=6, loses=method)


@pytest.mark.parametrize(
    "expression",
    [
        "s.zfill(4)",
        "(s.ljust(3), s.rjust(4, '*'))",
        "(s.center(4), s.center(5), s.center(-1))",
        "s.isascii()",
    ],
)
def test_padding(expression):
    quick(f"lambda s: {expression}", strs("1-+\xe9", 5))


@pytest.mark.parametrize(
    "call", ["int(s)", "int(s, 16)", "int(s, base=2)", "s.isdigit() and int(s)", "int(s[:1])"]
)
def test_parsing_integers(call):
    examples = [(text,) for text in ("0x_1f", "0b1", " -1_0\n", "\x1c1", "1__0", "+ 1", "1\0")]
    quick(f"lambda s: {call}", strs("00119f-_ x", 4), runs=60, examples=examples)


def test_parsing_floats():
    quick("lambda s: float(s)", strs("0159.-_ ", 4), runs=60)
    examples = [(text,) for text in ("1e5", "-inf", "NaN", "Infinity", "1e", "1.e-2", "1_e1")]
    quick("lambda s: float(s)", strs("1e.", 3), examples=examples, loses="float")


@pytest.mark.parametrize(
    "expression",
    [
        *("str(n)", "repr(n)", "hex(n)", "bin(n)", "oct(n)", "format(n, '#06X')", "str(n % 11)"),
        *("f'{n}'", "f'{n:+,}'", "f'{n:^7b}'", "f'{n!r:>5}'", "f'<{s}|{n:03d}>'", "s + str(n) + s"),
        *("f'{s:>3}{s:*^5.2}{s:03}'", "f'{s!r}'", "str(s)", "'.'.join(str(x) for x in (n, n + 1))"),
        *("'%d%% %s' % (n, s)", "'%-4s|%5.1s|%05d|%#x' % (s, s, n, n)", "'%s' % n", "'%(a)r' % {'a': s}"),
        *("'{} {:>4}'.format(n, s)", "'{1}{{{0!s}}}{k:x}'.format(n, s, k=n)"),
    ],
)
def test_formatting(expression):
    quick(
        inspected(expression, "n, s"),
        lambda rng: rng.randint(-1, 1) * rng.randint(0, 2 ** rng.randint(0, 12)),
        SHORT,
    )


def test_a_message_costs_nothing_until_it_is_inspected():
    message = "f'{n} {s!r} {x:.2f}' + '%d' % n + '{}'.format([n])"
    assert steps_of(f"lambda n, s, x: ValueError({message})", -12, "a", 1.5) == ([], [])
    assert steps_of(f"lambda n, s, x: len({message})", -12, "a", 1.5)[1] == ["format", "str.format"]


def test_an_instrumented_str_keeps_its_terms():
    source = """
    class Version:
        def __init__(self, major):
            self.major = major
        def __str__(self):
            return 'v%d' % self.major
    def f(n):
        return f'{Version(n)}' == 'v3', f'{Version(n)!s:>4}' == '  v3', str(Version(n)) == 'v2'
    """
    quick(source, ints())


@pytest.mark.parametrize("kind", [byte_strings, bytearrays])
@pytest.mark.parametrize(
    "expression",
    [
        "(b == b'ab', b < b'b', b + b'!', b[1:], len(b), b * 2)",
        "(b[i], [x for x in b])",
        "(i + 94 in b, b'ab' in b, b.find(97), b.count(b'a'))",
        "i in b",
        "(sum(b[:-1]) % 256, list(b))",
        "(b.upper(), b.isalpha(), b.strip(b'\\0'), b.split(b'a'), b.partition(b'b'), b.replace(b'a', b''))",
        "(b.hex(), bytes(b), bytearray(b), b.translate(bytes.maketrans(b'a', b'z'), b'b'))",
        "(int.from_bytes(b, 'big'), int.from_bytes(b[1:], byteorder='little', signed=True))",
        "((i * 50).to_bytes(1, 'big', signed=True), (i * 99).to_bytes(2, 'little'))",
        "(bytes([1, i]), bytes(x // 2 for x in b), bytes(i))",
        "(b.decode('latin-1'), b.decode('ascii'))",
    ],
)
def test_bytes(kind, expression):
    quick(f"lambda b, i: {expression}", kind(), ints(-3, 4))


@pytest.mark.parametrize("expression", ["s.encode()", "s.encode('ascii')", "bytes(s, 'latin1')"])
def test_encoding(expression):
    quick(f"lambda s: {expression}", strs("a\xe9\u20ac\U0001f600\ud800", 2), runs=12, others=6)


def test_decoding_utf8():
    quick(
        "lambda b: str(b, 'utf-8')", byte_strings(b"a\xc3\xa9", 3), examples=[("\u20ac\U0001f600".encode(),)]
    )


@pytest.mark.parametrize(
    "statement",
    [
        *("b[i] = j", "b[0] = 7", "del b[i]", "b[i:j] = b'xy'", "del b[1:j]", "b.append(j)", "b += b[1:]"),
        *(
            "b.extend(b'xy')",
            "b.extend([j, 1])",
            "b.reverse()",
            "b.clear()",
            "j = b.pop()",
            "b.copy().append(1)",
        ),
        "b = bytearray(); b.append(j); b[0] += 1",
    ],
)
def test_changing_a_bytearray(statement):
    quick(f"def f(b, i, j):\n    {statement}\n    return b, j", bytearrays(), ints(-4, 4), ints(-1, 4))


@pytest.mark.parametrize("write", ["struct.pack_into('B', b, 0, 7)", "view[0] = 7"])
def test_a_native_write_keeps_only_the_other_bytes_symbolic(write):
    source = f"import struct\ndef f(b):\n    view = memoryview(b)\n    {write}\n    return b[0], b[1]"
    recording, (first, second), _ = Program(source).run(bytearray(b"ab"))
    assert (first, second) == (7, 98)
    assert (recording.is_tagged(first), recording.is_tagged(second)) == (False, True)
    assert recording.losses


@pytest.mark.parametrize(
    "expression",
    [
        "len(s) > 3",
        "s == 'abc'",
        "s < 'b'",
        "s.startswith('ab')",
        "s[1] == 'b'",
        "[c for c in s]",
        "s[1:] + '!' == 'b!'",
    ],
)
def test_operations_that_need_no_bound(expression):
    kinds, losses = steps_of(f"lambda s: {expression}", "ab" * 100)
    assert "Size" not in kinds
    assert not losses


@pytest.mark.parametrize(("length", "splits"), [(16, 1), (17, 2), (128, 4)])
def test_capacity_doubles_once_for_each_text(length, splits):
    kinds, losses = steps_of("lambda s: (s.find('b'), s.strip(), s[-1])", "a" * length)
    assert (kinds.count("Size"), losses) == (splits, [])


def test_a_length_that_the_program_tested_needs_no_split():
    assert "Size" not in steps_of("lambda s: len(s) == 3 and s.isdigit()", "123")[0]


def test_a_long_text_goes_concrete():
    quick("lambda s: s.find('b')", strs("ab", 140, 120), runs=6, others=3, loses="find")


def test_long_chains_do_not_overflow_the_stack():
    source = """
    def f(s, n):
        t = u = s
        for _ in range(3000):
            t = t + 'x'
            u = f'{u:.3}{n}'
        return t[-1], u[0]
    """
    assert Program(source).run("a", 1, budget=100_000)[1] == ("x", "a")


def test_check_digits():
    source = """
    def f(number):
        number = ''.join(c for c in number if c not in ' -').strip().upper()
        if len(number) != 3 or not number[:-1].isdigit():
            return None
        check = sum(w * int(n) for w, n in zip((3, 7), number)) + '0123456789'.index(number[1])
        check %= 11
        return str(check) == number[-1], '0123456789X'[check] == number[-1]
    """
    quick(source, strs("01279x-", 4, 3), runs=60)
