"""`cover` reaches every line of the programs in fixtures/cover, with tests that pass anywhere."""

import ast
import sys

import pytest
from harness import FIXTURES


@pytest.fixture(scope="module", params=sorted(path.stem for path in (FIXTURES / "cover").glob("*.py")))
def covered(request, new_project):
    name = request.param
    project = new_project(f"cover/{name}.py")
    return project, name, project.cover(f"{name}.py", runs=3000)


def test_the_tests_pass_and_reach_every_line(covered):
    project, name, search = covered
    assert project.uncovered(f"{name}.py") == []
    assert search.missed == set()


def test_the_tests_pass_in_reverse_under_another_hash_seed(covered):
    project, _, _ = covered
    assert " passed" in project.pytest_reversed(hash_seed=4711).stdout


def test_ruff_has_nothing_to_say(covered):
    project, _, _ = covered
    project.ruff("check")
    project.ruff("format", "--diff")


def test_the_tests_need_nothing_of_ours(covered):
    project, name, _ = covered
    text = project.read(f"tests/test_{name}.py")
    nodes = list(ast.walk(ast.parse(text)))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert {module.split(".")[0] for module in modules} - sys.stdlib_module_names <= {"pytest", name}
    assert "scout" not in text.lower()


def test_many_unknown_types_behind_one_shared_check_are_all_found(project):
    project.write(
        "m.py",
        "def _require(table, kind):\n"
        "    if not table or not all(isinstance(key, str) for key in table):\n"
        "        raise ValueError('keys')\n"
        "    if not all(isinstance(value, kind) for value in table.values()):\n"
        "        raise ValueError('values')\n"
        "def blend(prices: dict, weights: dict, labels: dict, notes: dict):\n"
        "    for table, kind in [(prices, float), (weights, float), (labels, str), (notes, bytes)]:\n"
        "        _require(table, kind)\n"
        "    return 'valid'\n",
    )
    assert project.cover("m.py", runs=5000).missed == set()
