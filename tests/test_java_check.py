"""`check` finds bugs in Java, and raises no false alarm."""

import pytest
from harness import marked
from java_harness import use_jdk


@pytest.mark.parametrize("jdk", [0, -1])
def test_the_marked_bugs_are_found_confirmed_and_replayed(project, jdk):
    search = use_jdk(project, jdk).add("java/Faulty.java").check("Faulty.java", "--no-fuzz", status=1)
    assert search.findings == marked(project / "Faulty.java", "BUG")
    assert all(finding["confirmed"] for finding in search.result["findings"])
    assert "Faulty.share(4115)" in search.finding("Faulty.share")["reproducer"]["code"]
    number = search.result["findings"].index(search.finding("Faulty.share")) + 1
    project.pathcomb("replay", "result.json", number, status=1)
    project.write("Faulty.java", project.read("Faulty.java").replace("100 / (n * 3 - 12_345)", "n"))
    project.pathcomb("replay", "result.json", number)


def test_refusals_unforeseen_nulls_and_invalid_objects_are_no_findings(project):
    assert use_jdk(project).add("java/Sound.java").check("Sound.java").findings == set()


def test_a_program_for_sv_comp_runs_unchanged(project):
    search = use_jdk(project).add("java/Competition.java").check("Competition.java", status=1)
    assert search.findings == marked(project / "Competition.java", "BUG")


def test_leading_assertions_bind_callers_and_filter_inputs(project):
    search = use_jdk(project).add("java/Contracts.java").check("Contracts.java", runs=80, status=1)
    assert search.findings == marked(project / "Contracts.java", "BUG")
    assert all(finding["confirmed"] for finding in search.result["findings"])
    assert "middle(7001)" in search.finding("Contracts.middle")["reproducer"]["code"]
    assert project.cover("Contracts.java::at", runs=40).findings == set()
    assert "AssertionError" not in project.read("tests/ContractsAtTest.java")


def test_a_failure_in_another_file_stands_there_once_and_replays(project):
    project.write(
        "util/Sums.java",
        "package util;\npublic class Sums {\npublic static int mean(int n) { return 9 / n; }}",
    )
    calls = "".join(f"int by{n}(int n) {{ return util.Sums.mean(n - {n}); }}\n" for n in (5, 7))
    use_jdk(project).write("shop/Till.java", f"package shop;\nclass Till {{ {calls} }}")
    (finding,) = project.check("shop/Till.java", runs=5, status=1).result["findings"]
    assert (finding["file"], finding["line"]) == ("util/Sums.java", 3)
    project.pathcomb("replay", "result.json", status=1)


def test_a_method_is_searched_on_the_objects_of_every_constructor(project):
    project.write(
        "Span.java",
        "public class Span {\n    private final int n;\n    public Span() { n = 1; }\n"
        "    public Span(int a, int b) { n = a - b - 77; }\n"
        "    public int share(int total) { return total / n; }\n}\n",
    )
    search = use_jdk(project).check("Span.java::share", "--no-fuzz", status=1)
    assert (search.findings, search.target("Span.share")["stop"]) == ({(5, "division-by-zero")}, "exhausted")


ROWS = """class Rows {
    static int count(String cell) {
        if (cell.length() < 5) return 0;
        StringBuilder row = new StringBuilder();
        for (int i = 0; i < 60; i++) row.append(cell);
        return row.toString().split(",").length;
    }
}"""


def test_a_long_text_of_many_parts_stops_at_the_limit_on_terms(project):
    use_jdk(project).write("Rows.java", ROWS)
    count = project.check("Rows.java::count", "--no-fuzz", runs=3).target("Rows.count")
    assert count["runs"] >= 2
    assert count["stop"] != "exhausted"
