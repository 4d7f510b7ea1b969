"""The models of integers and floats."""

import sys

import pytest
from harness import Program, big_ints, check, floats, ints, one_of

KINDS = {"int": ints(), "big": big_ints(), "float": floats()}
PAIRS = [("int", "int"), ("big", "big"), ("big", "float"), ("float", "int"), ("float", "float")]
CONSTANTS = ["0", "3", "-2", "True", "2.5", "-0.0", "2.0**53", "2**53 + 1", "math.inf", "math.nan"]


@pytest.mark.parametrize(("left", "right"), PAIRS)
@pytest.mark.parametrize(
    "op", ["+", "-", "*", "/", "//", "%", "&", "|", "^", "<", "<=", "==", "!=", ">", ">="]
)
def test_binary_operators(op, left, right):
    check(f"lambda a, b: a {op} b", KINDS[left], KINDS[right], others=8)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("constant", CONSTANTS)
def test_constant_operands(constant, kind):
    body = "a < c, a <= c, a == c, c < a, c <= a, a + c, c - a, a * c, a / c, a // c, a % c, c / a"
    check(f"lambda a, c={constant}: ({body})", KINDS[kind], runs=20, others=8)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "expression",
    [
        "-a, +a, abs(a), bool(a), not a, float(a), a.real, a.imag, a.conjugate()",
        "~a",
        "int(a), math.floor(a), math.ceil(a), math.trunc(a), round(a)",
        "round(a, 1), round(a, ndigits=0), round(a * 25, -2), round(a / 8, 2)",
        "float(a).is_integer(), int(float(a))",
        "math.fabs(a), math.degrees(a), math.radians(a), math.sqrt(a)",
        "math.isnan(a), math.isinf(a), math.isfinite(a)",
        "a ** 0, a ** 1, a ** 2",
        "math.pow(a, 2), math.pow(a, -1)",
        "math.copysign(a, -1), math.isclose(a, 1.5), math.isclose(a, 2, rel_tol=0.5, abs_tol=1)",
        "min(a, 2), max(0.5, a, 1), max(a, -a), min(True, a)",
        "divmod(a, 3), divmod(-7.5, a)",
    ],
)
def test_functions_of_one_number(expression, kind):
    check(f"lambda a: ({expression})", KINDS[kind], others=8)


@pytest.mark.parametrize("kind", ["int", "big"])
@pytest.mark.parametrize(
    "expression",
    [
        "int(a / b), math.floor(a / b), math.ceil(a / b), round(a / b), (a / b).is_integer()",
        "int(a / 2), math.floor(a / -2), round(b / 2)",
        "divmod(a, b)",
        "hash(a), hash(-b), a.bit_length(), int.bit_count(b), a.as_integer_ratio(), a.numerator",
        "math.gcd(a, 12), math.gcd(0, b), math.lcm(a, -4)",
        "math.gcd(a, b), math.lcm(a, b)",
        "pow(a, 3), a ** 11, pow(a, 5, b)",
        "a << 3, a >> 2, a & 255, a & -8",
        "min(a, b, 0), max(a, b), math.copysign(a, b)",
    ],
)
def test_functions_of_two_integers(expression, kind):
    check(f"lambda a, b: ({expression})", KINDS[kind], KINDS[kind], others=8)


@pytest.mark.parametrize(
    "expression", ["a << b", "a >> b", "a ** abs(b)", "math.isqrt(a * b)", "math.factorial(a)"]
)
def test_small_integers(expression):
    check(f"lambda a, b: {expression}", ints(), ints())


@pytest.mark.parametrize(
    "expression", ["min(a, b), max(a, b)", "math.isclose(a, b, rel_tol=0.3)", "divmod(a, b)"]
)
def test_functions_of_two_floats(expression):
    check(f"lambda a, b: ({expression})", floats(), floats())


@pytest.mark.parametrize(
    "expression", ["a ** 3", "a ** -1", "a ** -2.0", "abs(a) ** 0.5", "math.pow(a, 0.5)"]
)
def test_float_powers(expression):
    bases = one_of(0.0, -0.0, 2.0, -1.5, 0.25, 9.0, 1e200, -1e-200, float("inf"), float("-inf"), float("nan"))
    check(f"lambda a: {expression}", bases)


@pytest.mark.parametrize("kind", ["int", "float"])
@pytest.mark.parametrize(
    "name", ["log", "log2", "log10", "log1p", "asin", "acos", "acosh", "atanh", "sin", "cos", "exp"]
)
def test_a_value_without_a_model_is_lost(name, kind):
    check(f"lambda a: math.{name}(a)", KINDS[kind], loses=f"math.{name}")


@pytest.mark.parametrize(
    "expression", ["a ** b", "a ** 0.5", "math.comb(a, b)", "math.log(a, b)", "complex(a, b)"]
)
def test_partial_models_admit_their_losses(expression):
    check(f"lambda a, b: {expression}", ints(), ints(), loses=True)


def test_integers_beyond_floats_are_lost():
    check("lambda a: a / 3 + a * 0.5", ints(), examples=[(10**400,), (2**1023,)], loses=True)


def test_the_operator_module():
    names = "add sub mul truediv floordiv mod and_ or_ xor iadd lt ge eq is_ is_not"
    source = f"""
        import operator
        def f(a, b):
            unary = [operator.neg(a), operator.abs(a), operator.index(a), operator.not_(b), operator.truth(a)]
            return unary, [getattr(operator, name)(a, b) for name in {names.split()}]
    """
    check(source, ints(), ints())


def test_enumerations():
    source = """
        import enum
        class Level(enum.IntEnum):
            LOW = 1
            HIGH = 4
        def f(a): return a + Level.HIGH, a > Level.LOW, Level(a).name
    """
    check(source, ints())


def test_a_class_gives_symbolic_numbers():
    source = """
        import operator
        class N:
            def __init__(self, n): self.n = n
            def __index__(self): return self.n + 1
            def __int__(self): return self.n - 1
            def __abs__(self): return self.n * 2
            def __bool__(self): return self.n > 2
        def f(a): return operator.index(N(a)), int(N(a)), abs(N(a)), bool(N(a))
    """
    check(source, ints())


@pytest.mark.parametrize(
    ("expression", "argument", "kinds"),
    [
        ("7 // a", 0, ["Check(DivisionByZero)"]),
        ("1 << a", -1, ["Check(Exception)"]),
        ("math.sqrt(a)", -1.0, ["Check(Exception)"]),
        ("int(a / 2)", 7, ["Assume", "Size"]),
        ("abs(a) + min(a, 3)", 7, []),
    ],
)
def test_the_steps_that_are_recorded(expression, argument, kinds):
    recording, _, _ = Program(f"lambda a: {expression}").run(argument)
    assert [step[0] for step in recording.steps] == kinds


def test_hashes_are_modelled_for_this_machine():
    assert sys.hash_info.modulus == 2**61 - 1
