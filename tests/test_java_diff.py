"""`diff` on Java."""

import shutil

from harness import marked
from java_harness import run_junit, use_jdk


def test_what_a_caller_can_see_differs_and_nothing_else(project):
    use_jdk(project).add("java/versions")
    search = project.search("diff", "old/Till.java", "new/Till.java", "--out", "tests", runs=100, status=1)
    assert search.findings == marked(project / "new/Till.java", "BUG")
    assert all(finding["confirmed"] for finding in search.result["findings"])
    assert search.finding("Till.share")["difference"]["new"] == "throws ArithmeticException"
    assert search.target("Till.round(long)")["stop"] == "exhausted"
    assert {"new/Till.java::Till.untouched", "new/Till.java::Till.getSales"} <= {*search.result["unchanged"]}
    assert project.read("tests/TillDiffTest.java").count("// The old version") == len(search.findings)
    shutil.rmtree(project / "old")
    run_junit(project)


def test_classes_of_different_names_are_compared(project):
    source = "class {0} {{ private int n; void add(int x) {{ n += x / {1}; }} int getN() {{ return n; }} }}"
    use_jdk(project, -1).write("Before.java", source.format("Before", 90_001))
    project.write("After.java", source.format("After", 90_002))
    search = project.search("diff", "Before.java", "After.java", runs=20, status=1)
    assert "this.n = " in search.finding("After.add")["difference"]["new"]
