"""Interface rules in Java."""

import pytest
from harness import marked
from java_harness import run_junit, use_jdk

BANK = "bank/Bank.java"
GATE = "bank/parts/Gate.java"


@pytest.fixture(scope="module")
def bank(new_project):
    project = use_jdk(new_project("java/rules"))
    return project, project.check(BANK, "--rules", "rules.toml", runs=150, status=1)


def test_the_marked_calls_and_returns_are_confirmed(bank):
    project, search = bank
    findings = search.result["findings"]
    expected = {(BANK, *mark) for mark in marked(project / BANK, "BUG")}
    expected |= {(GATE, *mark) for mark in marked(project / GATE, "ELSEWHERE")}
    assert {(found["file"], found["line"], found["kind"]) for found in findings} == expected
    assert all(found["confirmed"] for found in findings)
    assert search.result["reproducible"]


def test_a_finding_shows_the_calls_of_its_object_and_replays(bank):
    project, search = bank
    finding = search.finding("Bank.pass")
    assert "Bank.pass(7001)" in finding["reproducer"]["code"]
    assert [call["note"] for call in finding["rule"]["calls"]] == ["open", "open"]
    project.pathcomb("replay", "result.json", search.result["findings"].index(finding) + 1, status=1)


def test_cover_writes_only_tests_that_keep_the_rules(project):
    use_jdk(project, -1).add("java/rules").cover(f"{BANK}::guard", "--rules", "rules.toml", runs=40)
    assert "@Disabled" in project.read("tests/bank/BankGuardTest.java")
    run_junit(project)


@pytest.mark.parametrize(
    ("right", "wrong", "advice"),
    [('"Gate"', '"Gait"', "`bank.parts.Gate`"), ("self.coins <=", "self.coin <=", "`coins`")],
)
def test_a_misspelt_name_is_an_error_with_a_suggestion(project, right, wrong, advice):
    use_jdk(project).add("java/rules").write("rules.toml", project.read("rules.toml").replace(right, wrong))
    stderr = project.pathcomb("check", BANK, "--rules", "rules.toml", status=2).stderr
    assert f"did you mean {advice}" in stderr
