"""Strategies, solvers, stops and the drawing of the tree."""

import re
import shlex
from pathlib import Path

import pytest
from harness import PYTHON, STRATEGIES


@pytest.fixture
def gates(project):
    return project.add("misc/gates.py")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_runs_every_path(gates, strategy):
    target = gates.check("gates.py", "--strategy", strategy, "--no-fuzz").target("gates")
    assert (target["stop"], target["statistics"]["paths"], target["divergences"]) == ("exhausted", 8, 0)


def test_mutation_alone_uses_the_values_that_it_sees_compared(gates):
    search = gates.cover("gates.py", "--no-solver", runs=5000)
    assert search.missed == set()
    assert search.target("gates")["statistics"]["queries"] == 0


def test_any_smt_lib_program_can_be_the_solver(project):
    project.write(
        "lines.py",
        "def meet(x: int, y: int, z: int):\n"
        "    if 17 * x + 5 * y - z == 90_001 and 3 * x - 11 * y == 4_007 + 2 * z and z > 1_000:\n"
        "        return 1\n",
    )
    z3 = shlex.quote(str(Path(PYTHON).with_name("z3")))
    project.write("my solver.sh", f"exec {z3} -in\n")
    search = project.cover(
        "lines.py", "--no-fuzz", "--solver", shlex.join(["sh", str(project / "my solver.sh")])
    )
    assert search.missed == set()
    assert search.target("meet")["statistics"]["solver_calls"] > 0


def test_the_search_stops_after_the_runs(gates):
    target = gates.check("gates.py", runs=3).target("gates")
    assert (target["stop"], target["reasons"], target["runs"]) == ("budget", ["runs"], 3)


def test_the_search_stops_at_the_time(project):
    project.write(
        "endless.py",
        "def walk(steps: list[int]):\n"
        "    if sum(1 for step in steps if step > 0) < 0:\n"
        "        return 'never'\n",
    )
    search = project.check("endless.py", "--time", 4, runs=None)
    assert (search.target("walk")["stop"], search.target("walk")["reasons"]) == ("budget", ["time"])
    assert search.result["reproducible"] is False


def test_the_search_stops_at_the_number_of_findings(project):
    search = project.add("check/faulty.py").check("faulty.py", "--max-findings", 1, status=1)
    assert len(search.findings) == 1
    assert ["findings"] in [target["reasons"] for target in search.result["targets"]]


def test_the_search_stops_at_the_coverage(project):
    search = project.add("cover/numeric.py").cover("numeric.py", "--coverage", 50)
    assert ("covered", ["coverage"]) in [
        (target["stop"], target["reasons"]) for target in search.result["targets"]
    ]
    assert 0 < len(search.missed) <= len(search.result["files"][0]["coverage"]["covered_lines"])


def test_a_call_without_a_model_is_counted_and_rules_out_exhausted(project):
    project.write("crc.py", "import zlib\n\n\ndef crc(n: int):\n    return zlib.crc32(b'', n) > 5\n")
    target = project.check("crc.py", "--no-fuzz").target("crc")
    assert target["stop"] == "bounded"
    assert target["reasons"]
    assert target["statistics"]["concretised"] > 0


def test_the_tree_is_drawn(gates):
    gates.check("gates.py", "--no-fuzz", "--dot", "tree.dot")
    drawing = gates.read("tree.dot")
    assert drawing.startswith("digraph")
    edges = re.findall(r"(\w+) -> (\w+)", drawing)
    leaves = {child for _, child in edges} - {parent for parent, _ in edges}
    assert len(leaves) == 8


@pytest.mark.parametrize("name", ["numeric", "strings", "collected", "classes", "annotated"])
def test_the_solver_alone_reaches_every_line(project, name):
    assert project.add(f"cover/{name}.py").cover(f"{name}.py", "--no-fuzz", runs=500).missed == set()


def test_a_divergence_is_counted_and_the_search_goes_on(project):
    project.write(
        "parity.py",
        "import zlib\n\n\n"
        "def parity(a: int, b: int):\n"
        "    if zlib.crc32(b'', a % 1000) == 0:\n"
        "        if a % 1000 == 77:\n"
        "            pass\n"
        "    elif b + 1 == 60_000:\n"
        "        return 'beyond'\n",
    )
    search = project.cover("parity.py", "--no-fuzz")
    assert search.target("parity")["divergences"] > 0
    assert "beyond" in project.read("tests/test_parity.py")


@pytest.mark.parametrize(
    ("parameter", "condition"),
    [
        ("x: datetime.date", "x.year == 2077"),
        ("x: datetime.timedelta", "x.days == 7707"),
        ("x: decimal.Decimal", "x == 4242"),
        ("x: complex", "x.real == 4242"),
        ("**x: int", "x.get('depth') == 4242"),
        ("x: io.StringIO", "x.read() == 'begin'"),
        ("x: int", "os.environ.get('A_SETTING')"),
    ],
)
def test_a_target_with_a_path_left_is_not_exhausted(project, parameter, condition):
    project.write(
        "m.py",
        f"import datetime, decimal, io, os\ndef f({parameter}):\n    if {condition}:\n        return 1\n",
    )
    search = project.cover("m.py", "--no-fuzz")
    assert not search.missed or search.target("f")["stop"] != "exhausted"
