"""`check` reports the bugs that C code has, and no others."""

import re

import pytest
from c_harness import assert_reproducers_fail, bugs, confirmed, line_of, stops
from harness import clangs, marked

BOTH_CLANGS = {"params": [0, -1], "ids": ["oldest", "newest"]}


@pytest.fixture(scope="module", **BOTH_CLANGS)
def clang(request):
    return clangs()[request.param]


@pytest.fixture(scope="module")
def faulty(new_project, clang):
    project = new_project("c/faulty.c")
    return project, project.check("faulty.c", "--clang", clang, status=1)


def test_exactly_the_marked_lines_are_reported_and_confirmed(faulty):
    project, search = faulty
    assert confirmed(search) == bugs(project, "faulty.c")


def test_their_mended_twins_raise_no_alarm(project, clang):
    search = project.add("c/sound.c").check("sound.c", "--clang", clang)
    assert search.result["findings"] == []
    assert {name for name, stop in stops(search).items() if stop != "exhausted"} <= {"shout"}
    assert "No bug of the kinds checked is left" in search.stdout


def test_a_finding_shows_its_stack_and_where_the_memory_came_from_and_went(faulty):
    project, search = faulty
    finding = search.finding("redeem")
    assert [frame["function"] for frame in finding["stack"]] == ["peek", "redeem"]
    assert [frame["function"] for frame in finding["freed"]] == ["retire", "redeem"]
    assert (
        f"allocated at faulty.c:{line_of(project, 'faulty.c', 'ticket = calloc')} in redeem" in search.stdout
    )
    assert f"called from faulty.c:{line_of(project, 'faulty.c', 'peek(ticket);')} in redeem" in search.stdout
    assert "| return ticket[0];" in search.stdout
    assert "redeem(31337)" in search.stdout


def test_nothing_is_written_without_being_asked_for(faulty):
    project, _ = faulty
    assert sorted(path.name for path in project.root.iterdir()) == ["faulty.c", "result.json"]


def test_a_finding_that_no_sanitizer_sees_is_marked_and_sets_no_status(project):
    search = project.add("c/field.c").check("field.c", status=0)
    assert search.findings == marked(project / "field.c", "BUG")
    assert "(unconfirmed)" in search.stdout
    assert "0 findings in 1 target, and 1 that a replay did not confirm" in search.stdout


@pytest.mark.parametrize("checks", ["", "unsigned", "narrowing,float-division"])
def test_what_c_defines_is_reported_only_on_request(project, checks):
    options = ["--checks", checks] if checks else []
    search = project.add("c/defined.c").check("defined.c", *options, status=1 if checks else 0)
    wanted = {line for line, check in marked(project / "defined.c", "CHECK") if check in checks.split(",")}
    assert {line for _, line, _ in confirmed(search)} == wanted


def test_allocations_can_be_trusted(project):
    search = project.add("c/faulty.c").check("faulty.c::boxed", "--no-failing-allocations")
    assert stops(search) == {"boxed": "exhausted"}


def test_replay_shows_a_bug_until_it_is_fixed(project, clang):
    project.add("c/inputs/stdin.c").check("stdin.c", "--clang", clang, status=1)
    assert "   reproduced: " in project.pathcomb("replay", "result.json", "--clang", clang, status=1).stdout
    project.write("stdin.c", project.read("stdin.c").replace("floor > 8", "floor > 7"))
    assert "not reproduced" in project.pathcomb("replay", "result.json", "--clang", clang).stdout


def test_saved_reproducers_replace_only_their_unedited_selves(project):
    project.add("c/faulty.c")
    for _ in range(2):
        search = project.check("faulty.c::days_in", "--out", "bugs", status=1)
    (folder,) = (project / "bugs").iterdir()
    assert f"sh bugs/{folder.name}/run.sh" in search.stdout
    assert_reproducers_fail(project, search)

    (folder / "run.sh").write_text("# mine\n")
    search = project.check("faulty.c::days_in", "--out", "bugs", status=1)
    assert (folder / "run.sh").read_text() == "# mine\n"
    assert search.finding("days_in")["reproducer"]["saved_in"] == f"bugs/{folder.name}_pathcomb"


def chain(length):
    steps = "".join(f"    if (getchar() == 'x') total += {step + 1};\n" for step in range(length))
    start = "#include <assert.h>\n#include <stdio.h>\nint main(void) {\n    int total = 0;\n"
    return f"{start}{steps}    assert(total < 9999);\n    return 0;\n}}\n"


def test_pruning_finishes_a_search_of_a_billion_paths(project):
    project.write("chain.c", chain(30))
    search = project.check("chain.c", runs=5000)
    assert stops(search) == {"main": "exhausted"}
    assert re.search(rf"\d+ paths? run, {search.target('main')['pruned']} pruned\. No bug", search.stdout)


def test_the_summary_follows_the_level_of_pruning(project):
    project.write("chain.c", chain(4))
    assert project.check("chain.c", "--prune", "none").target("main")["pruned"] == 0
    summary = project.check("chain.c", "--prune", "branch").stdout
    assert "shows coverage only" in summary
    assert "No bug" not in summary


def test_a_language_that_cannot_prune_says_so(project):
    project.write("one.py", "def one():\n    return 1\n")
    assert "--prune has no effect on Python" in project.check("one.py", "--prune", "error").stderr
    assert "--prune" not in project.check("one.py", "--prune", "none").stderr
