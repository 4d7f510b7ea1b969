"""`cover` writes JUnit 5 tests that compile, pass in any order and notice a change."""

import pytest
from java_harness import expected, goals, run_junit, use_jdk


def test_each_goal_is_expected_by_a_test_that_passes(project):
    use_jdk(project).add("java/goals")
    files = ["Arithmetic.java", "Tables.java", "Things.java", "Words.java"]
    project.cover(*files, runs=30_000, jobs=2)
    assert expected(project) == goals(project, *files)
    run_junit(project)


def test_the_newest_jdk_runs_switches_on_patterns(project):
    use_jdk(project, -1).add("java/newest")
    project.cover("Patterns.java", runs=1500)
    assert expected(project) == goals(project, "Patterns.java")
    run_junit(project)


@pytest.mark.parametrize("model", ["theory", "cells"])
def test_either_model_of_arrays_is_enough_for_the_solver(project, model):
    use_jdk(project).add("java/goals/Tables.java")
    project.cover("Tables.java", "--arrays", model, "--no-fuzz")
    assert expected(project) == goals(project, "Tables.java")


def test_tests_of_static_state_pass_in_any_order_and_notice_a_change(project):
    use_jdk(project).add("java/Tickets.java")
    project.cover("Tickets.java")
    assert expected(project) == goals(project, "Tickets.java")
    run_junit(project, orders=3)
    project.write("Tickets.java", project.read("Tickets.java").replace("next++", "++next"))
    run_junit(project, status=1)


def test_runs_decide_the_tests_and_an_edited_file_is_kept(project):
    use_jdk(project).add("java/goals/Arithmetic.java")
    project.cover("Arithmetic.java", runs=100)
    first = project.read("tests/ArithmeticTest.java")
    project.write("tests/ArithmeticTest.java", first + "// mine\n")
    assert "ArithmeticPathcombTest.java" in project.cover("Arithmetic.java", runs=100).stderr
    assert project.read("tests/ArithmeticTest.java").endswith("// mine\n")
    second = project.read("tests/ArithmeticPathcombTest.java").replace("PathcombTest", "Test")
    assert second.splitlines()[:-1] == first.splitlines()[:-1]
    run_junit(project)


def test_unruly_code_costs_a_run_and_leaves_no_jvm(project):
    use_jdk(project).add("java/Wild.java")
    project.write("keepsake.txt", "kept")
    project.write("Wild.java", project.read("Wild.java").replace("KEEPSAKE", str(project / "keepsake.txt")))
    search = project.cover("Wild.java", "--no-fuzz", runs=20)
    assert project.processes() == []
    assert expected(project) == goals(project, "Wild.java")
    reported = {entry["target"] for entry in search.result["incidents"] + search.result["findings"]}
    assert reported >= {f"Wild.{name}" for name in ["quits", "loops", "recurses", "gorges", "removes"]}
    assert "strays(4321)" not in project.read("tests/WildTest.java")
    run_junit(project)
    assert project.read("keepsake.txt") == "kept"
