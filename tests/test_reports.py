"""SARIF, LCOV and DOT, as the programs that read them see them."""

import re
from urllib.parse import unquote, urljoin, urlparse

import pytest
from harness import marked
from report_harness import MARKUP, ODD, STEERING, add_broken_rule, add_odd_files, read_sarif

REPORTS = {"--sarif": "r.sarif", "--lcov": "r.lcov", "--html": "r.html", "--dot": "r.dot"}
OPTIONS = [word for pair in REPORTS.items() for word in pair]

FREED = """\
#include <stdlib.h>
static int peek(int *cell) {
    return *cell; // BUG use-after-free
}
int recycle(int n) {
    int *cell = calloc(1, sizeof *cell);
    if (!cell) return 0;
    free(cell);
    if (n == 77)
        return peek(cell);
    return 1;
}
"""


@pytest.fixture(scope="module")
def checked(new_project):
    project = add_odd_files(new_project())
    project.write("freed.c", FREED)
    project.write("broken.py", "def f(:\n")
    return project, project.check(ODD, "latin.py", "freed.c", "broken.py", *OPTIONS, runs=60, status=1)


def lines_of(flow):
    (thread,) = flow["threadFlows"]
    return [step["location"]["physicalLocation"]["region"]["startLine"] for step in thread["locations"]]


def test_sarif_leads_to_each_bug(checked):
    project, _ = checked
    run = read_sarif(project, "r.sarif")
    assert len(run["results"]) == 2
    for result in run["results"]:
        place = result["locations"][0]["physicalLocation"]
        artifact = place["artifactLocation"]
        uri = urljoin(run["originalUriBaseIds"][artifact["uriBaseId"]]["uri"], artifact["uri"])
        line = place["region"]["startLine"]
        assert marked(project / unquote(urlparse(uri).path), "BUG") == {(line, result["ruleId"])}
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        assert {lines_of(flow)[-1] for flow in result["codeFlows"]} == {line}

    flows = {flow["message"]["text"]: lines_of(flow) for flow in run["results"][1]["codeFlows"]}
    assert flows["The life of the memory"] == [6, 8, 3]
    assert flows["The calls under way"] == [10, 3]
    assert flows["The path of the input"][-2:] == [9, 3]


def test_sarif_follows_the_calls_that_break_a_rule(project):
    add_broken_rule(project).check(
        "door.py::leave", "--rules", "door.toml", "--sarif", "r.sarif", runs=30, status=1
    )
    (result,) = read_sarif(project, "r.sarif")["results"]
    assert lines_of(result["codeFlows"][0]) == [6, 8]
    assert "(open ; shut)*" in result["message"]["text"]


def test_sarif_says_what_was_not_explored(checked):
    (invocation,) = read_sarif(checked[0], "r.sarif")["invocations"]
    (notice,) = invocation["toolExecutionNotifications"]
    assert invocation["executionSuccessful"] is False
    assert notice["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "broken.py"


def test_users_text_stays_text(checked):
    project, search = checked
    outputs = [search.stdout, search.stderr, *map(project.read, ["result.json", *REPORTS.values()])]
    assert [STEERING.findall(text) for text in outputs] == [[]] * len(outputs)
    assert MARKUP in search.stdout
    assert search.result["findings"][0]["file"] == ODD
    assert project.read("r.html").count("</script") == 2
    for line in project.read("r.dot").splitlines():
        assert '"' not in re.sub(r'label="(?:\\.|[^"\\])*"', "", line)


def test_genhtml_reads_the_coverage_that_the_table_shows(project):
    search = project.add("misc/missed.py", "misc/gates.py").cover(".", "--lcov", "r.lcov", runs=100)
    total = next(line.split() for line in search.stdout.splitlines() if line.startswith("total"))
    summary = project.run("genhtml", "--branch-coverage", "--output-directory", "pages", "r.lcov")
    counts = {
        kind: f"{hit}/{found}" for hit, found, kind in re.findall(r"\((\d+) of (\d+) (\w+)\)", summary.stdout)
    }
    assert counts == {"lines": total[1], "branches": total[3], "functions": "4/4"}
    assert "WARNING" not in summary.stderr

    record = project.read("r.lcov").partition("SF:missed.py")[2].partition("end_of_record")[0]
    missed = {int(line) for line in re.findall(r"^DA:(\d+),0$", record, re.MULTILINE)}
    assert missed == {line for line, _ in marked(project / "missed.py", "MISSED")}


def test_reports_replace_their_own_kind_and_do_not_change_the_search(project):
    project.add("cover/strings.py")

    def outcome(*options):
        result = project.cover("strings.py", *options, runs=60).result
        for target in result["targets"]:
            del target["statistics"]["solver_seconds"], target["statistics"]["run_seconds"]
        extras = {name for name in ("sources", "trees") if result.pop(name, None)}
        return extras, result["targets"], result["files"]

    plain, reported = outcome(), outcome(*OPTIONS)
    assert (plain[0], reported[0]) == (set(), {"sources", "trees"})
    assert plain[1:] == reported[1:]

    first = list(map(project.read, REPORTS.values()))
    outcome(*OPTIONS)
    assert list(map(project.read, REPORTS.values())) == first


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("--html", "<!DOCTYPE html>\n<p>mine</p>\n"),
        ("--lcov", "TN:\nSF:a.c\nend_of_record\n"),
        ("--sarif", '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "other"}}}]}'),
    ],
)
def test_the_report_of_another_tool_is_kept(project, option, text):
    project.add("misc/gates.py").write("theirs", text)
    assert "cannot write theirs" in project.pathcomb("check", "gates.py", option, "theirs", status=2).stderr
    assert project.read("theirs") == text


def test_two_reports_cannot_share_a_file(project):
    done = project.add("misc/gates.py").pathcomb(
        "check", "gates.py", "--html", "r", "--lcov", "./r", status=2
    )
    assert "--html and --lcov both name ./r" in done.stderr
