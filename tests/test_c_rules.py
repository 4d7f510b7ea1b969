"""Interface rules in C."""

import pytest
from c_harness import assert_reproducers_fail, bugs, confirmed, stops
from harness import clangs


def check(project, name, *options, **more):
    return project.check(f"{name}.c", "--rules", f"{name}.toml", *options, status=1, **more)


@pytest.fixture(scope="module")
def wallet(new_project):
    project = new_project("c/rules")
    return project, check(project, "wallet", "--out", "found", runs=150)


def test_the_marked_call_and_return_are_confirmed(wallet):
    project, search = wallet
    assert confirmed(search) == bugs(project, "wallet.c")
    assert search.finding("update")["reproducer"]["summary"] == ["update(7001, 3)"]
    assert [call["note"] for call in search.finding("update")["rule"]["calls"]] == ["acquire", "acquire"]
    assert "old(self.balance) = " in search.finding("withdraw")["rule"]["calls"][-1]["note"]


def test_a_finding_replays(wallet):
    assert wallet[0].pathcomb("replay", "result.json", status=1).stdout.count("   reproduced: ") == 2


def test_a_reproducer_fails_until_the_code_is_mended(wallet):
    project, search = wallet
    assert_reproducers_fail(project, search)
    source = project.read("wallet.c")
    project.write("wallet.c", source.replace("acquire(&lock); /* BUG", "release(&lock), acquire(&lock); /*"))
    project.run("sh", search.finding("update")["reproducer"]["saved_in"] + "/run.sh")
    project.write("wallet.c", source)


@pytest.mark.parametrize("clang", [0, -1])
def test_each_kind_of_handle_and_condition(project, clang):
    search = check(project.add("c/rules"), "handles", runs=60, PATHCOMB_CLANG=clangs()[clang])
    assert confirmed(search) == bugs(project, "handles.c")


@pytest.mark.parametrize("level", ["none", "context", "error", "branch"])
def test_pruning_loses_no_violation(project, level):
    search = check(project.add("c/rules"), "pruned", "--prune", level, "--no-fuzz", "--strategy", "dfs")
    assert confirmed(search) == bugs(project, "pruned.c")
    assert stops(search) == {"main": "exhausted"}
    if level == "error":
        # Without the monitor the same paths merge, and the one that breaks the rule is never run.
        merged = project.check("pruned.c", "--prune", level, "--no-fuzz", "--strategy", "dfs").target("main")
        assert merged["runs"] < search.target("main")["runs"] < 32


@pytest.mark.parametrize("level", ["context", "error", "branch"])
def test_pruning_keeps_apart_the_values_that_a_rule_reads(project, level):
    search = check(project.add("c/rules"), "values", "--prune", level, "--no-fuzz", "--strategy", "dfs")
    assert confirmed(search) == bugs(project, "values.c")


def test_a_rule_follows_a_static_function_into_another_file(project):
    project.write("door.h", "static inline void shut(int *door) { *door = 0; }\nvoid leave(int *door);\n")
    project.write("door.c", '#include "door.h"\nvoid leave(int *door) { shut(door); }\n')
    main = "int main(int count, char **words) { int door; shut(&door); if (count == 3) leave(&door); }"
    project.write("main.c", f'#include "door.h"\n{main}\n')
    project.write("main.toml", '[[rule]]\nname = "once"\nsubject = "door"\non = "call"\nregex = "shut"\n')
    assert confirmed(project.check("main.c", "door.c", "--rules", "main.toml", runs=30, status=1)) == {
        ("door.c", 2, "rule")
    }


def test_cover_writes_only_tests_that_keep_the_rules(project):
    project.add("c/rules").cover("handles.c::broadcast", "--rules", "handles.toml", runs=20)
    project.run("cc", "tests/test_handles_broadcast.c", "-o", "run-tests")
    assert "skipped test_broadcast_rule_at_line" in project.run("./run-tests").stdout


@pytest.mark.parametrize(
    ("name", "right", "wrong", "advice"),
    [
        ("wallet", '"struct lock"', '"struct lok"', "`struct lock`"),
        ("wallet", "; release", "; relese", "`release`"),
        ("wallet", "self.balance <=", "self.balanse <=", "`balance`"),
        ("handles", "to.level", "to.levl", "`level`"),
        ("handles", 'close = "fd"', 'close = "fdd"', "`fd`"),
        ("handles", "| fputs", "| fputss", "`fputs`"),
    ],
)
def test_a_misspelt_name_is_an_error_with_a_suggestion(project, name, right, wrong, advice):
    project.add("c/rules")
    rules = [rule for rule in project.read(f"{name}.toml").split("\n\n") if right in rule]
    project.write("rules.toml", rules[0].replace(right, wrong))
    stderr = project.pathcomb("check", f"{name}.c", "--rules", "rules.toml", status=2).stderr
    assert f"did you mean {advice}" in stderr
