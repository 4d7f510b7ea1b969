"""The worked examples of the two papers on Java."""

from pathlib import Path

import pytest
from harness import marked
from java_harness import expected, goals, run_junit, use_jdk

SYMBOLIC = Path(__file__).parents[1] / "crates/jvm/java/pathcomb/Symbolic.java"


@pytest.fixture(scope="module")
def papers(new_project):
    project = use_jdk(new_project("java/papers"))
    project.write("pathcomb/Symbolic.java", SYMBOLIC.read_text())
    return project, project.cover("Lime.java", "Thesis.java", runs=2000, jobs=2)


def test_each_outcome_gets_a_test_that_passes(papers):
    project, _ = papers
    assert expected(project) == goals(project, "Lime.java", "Thesis.java")
    run_junit(project)


@pytest.mark.parametrize("file", ["Lime.java", "Thesis.java"])
def test_each_error_is_found(papers, file):
    project, search = papers
    findings = [finding for finding in search.result["findings"] if finding["file"] == file]
    assert {(finding["line"], finding["kind"]) for finding in findings} == marked(project / file, "BUG")


def test_an_impossible_branch_is_shown_to_be_so(papers):
    _, search = papers
    assert search.target("Thesis.algorithm1")["stop"] == "exhausted"


def test_a_black_box_makes_a_run_diverge_and_the_search_says_so(papers):
    _, search = papers
    target = search.target("Lime.figure15")
    assert target["divergences"] > 0
    assert target["stop"] != "exhausted"
