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


COUNTER = """class %s {
    static class Box { %s }
    private int n;
    void add(int x) { n += x / %d; }
    int getN() { return n; }
    static int area(Box box) { return %s; }
}"""


def test_classes_are_compared_whatever_their_names_and_the_order_of_their_fields(project):
    use_jdk(project, -1).write("Before.java", COUNTER % ("Before", "int a, b;", 90_001, "box.a - box.b"))
    project.write("After.java", COUNTER % ("After", "int b, added, a;", 90_002, "-box.b + box.a"))
    search = project.search("diff", "Before.java", "After.java", runs=20, status=1)
    (finding,) = search.result["findings"]
    assert "this.n = " in finding["difference"]["new"]
    assert "`added`, which only one version has" in search.target("After.area")["reasons"][0]
