"""Which C files are explored, with which flags, and what is said about those that cannot be."""

import json
import os
import re
from pathlib import Path

import pytest
from c_harness import assert_reproducers_fail, bugs, confirmed, listed, stops
from harness import clangs

SHARE = "int share(unsigned char n) {\n    return 9 / n;\n}\n"
WHOLE_SHOP = ["prices.c::unit_price", "prices.c::tax_rate", "till.c::main"]


@pytest.fixture
def shop(project):
    return project.add("c/shop")


@pytest.mark.parametrize(
    ("targets", "flags", "expected"),
    [
        (["src/prices.c"], [], WHOLE_SHOP[:2]),
        (["src/prices.c::tax_rate"], [], ["prices.c::tax_rate"]),
        (["src/prices.c", "src/till.c"], [], ["till.c::main"]),
        (["src/till.c", "src/prices.c::tax_rate"], [], ["till.c::main", "prices.c::tax_rate"]),
        (["src/till.c"], ["src/prices.c", "-Iinclude"], ["till.c::main"]),
        (["."], [], WHOLE_SHOP),
    ],
)
def test_what_a_target_stands_for(shop, targets, flags, expected):
    assert listed(shop, *targets, flags=flags) == expected


def test_a_program_finds_the_bugs_that_it_reaches_in_its_other_files(shop):
    search = shop.check("src/till.c", flags=["src/prices.c"], status=1)
    assert confirmed(search) == {("prices.c", 4, "division-by-zero")}
    assert [frame["file"] for frame in search.finding("main")["stack"]] == ["src/prices.c", "src/till.c"]


def test_a_folder_reports_each_bug_once_and_goes_on_past_a_broken_file(shop):
    shop.write("src/broken.c", "int broken(void) { return missing; }\n")
    search = shop.check(".", jobs=2, status=1)
    assert confirmed(search) == bugs(shop, "src/prices.c")
    assert stops(search)["src/broken.c"] == "failed"
    assert "undeclared identifier 'missing'" in search.stderr


def test_a_compilation_database_gives_flags_and_files(shop):
    (shop / "include").rename(shop / "api")
    shop.write("build/flags.rsp", "-I../api -fconserve-stack")
    shop.write("src/view.cpp", "class View {};\n")
    commands = {
        "prices.c": {"command": "ccache gcc @flags.rsp -Wlogical-op -Werror -o p.o -c ../src/prices.c"},
        "till.c": {"arguments": ["cc", "-I", "../api", "-O2", "-c", "../src/till.c"]},
        "view.cpp": {"command": "g++ -c ../src/view.cpp"},
    }
    entries = [
        {"directory": str(shop / "build"), "file": f"../src/{file}", **commands[file]} for file in commands
    ]
    shop.write("build/compile_commands.json", json.dumps(entries))

    assert listed(shop, "build/compile_commands.json") == WHOLE_SHOP
    assert "not C: src/view.cpp" in shop.pathcomb("list", "build/compile_commands.json").stderr
    search = shop.check("src/till.c", status=1)
    assert confirmed(search) == {("prices.c", 4, "division-by-zero")}
    assert "using the flags and files of build/compile_commands.json" in search.stderr


def test_a_file_is_confirmed_without_the_code_that_its_bug_does_not_need(project):
    project.write(
        "share.c",
        f"{SHARE}extern int total;\nint audit(int);\nint close_day(void) {{ return audit(total); }}\n",
    )
    assert confirmed(project.check("share.c", status=1)) == {("share.c", 2, "division-by-zero")}


def test_a_library_may_use_what_its_program_defines(project):
    project.write("app.c", "int limit = 12;\nint main(void) {\n    return 0;\n}\n")
    project.write("share.c", "extern int limit;\n" + SHARE.replace("9 / n", "9 / (n - limit)"))
    search = project.check("app.c", "share.c", status=1)
    assert confirmed(search) == {("share.c", 3, "division-by-zero")}
    assert sorted(stops(search)) == ["main", "share"]


def test_a_header_is_a_target(project):
    project.write("share.h", f"#include <stdlib.h>\nstatic inline {SHARE}")
    assert confirmed(project.check("share.h", status=1)) == {("share.h", 3, "division-by-zero")}


def test_flags_go_to_the_compiler_and_come_back_in_a_replay_from_elsewhere(project):
    project.write("app/share.c", SHARE.replace("9 / n", "9 / (n - BAD)"))
    project.run(
        "sh", "-c", 'cd app && "$PATHCOMB" check share.c --runs 50 --json r.json -- -DBAD=77', status=1
    )
    replay = project.pathcomb("replay", "app/r.json", status=1).stdout
    assert "share(77)" in replay
    assert "   reproduced: " in replay


def test_odd_bytes_in_a_file_and_its_path(project):
    file = "my 'odd' $dir/größe 1.c"
    project.write(file, "")
    (project / file).write_bytes(
        b"\xef\xbb\xbf/* caf\xe9 */\r\n" + SHARE.encode().replace(b"\n", b" /* \xe9 */\r\n")
    )
    search = project.check(file, "--out", "my bugs", status=1)
    assert confirmed(search) == {("größe 1.c", 3, "division-by-zero")}
    assert "3 | return 9 / n;" in search.stdout
    assert_reproducers_fail(project, search)


def test_a_mixed_folder_explores_each_language(project):
    project.write("share.c", SHARE)
    project.write("share.py", "def share(n: int):\n    return 9 // n\n")
    found = {(file, 2, "division-by-zero") for file in ["share.c", "share.py"]}
    assert confirmed(project.check(".", jobs=2, status=1)) == found


def test_a_toolchain_is_needed_only_for_its_own_language(project):
    project.write("share.c", SHARE)
    project.write("share.py", "def share(n: int):\n    return 9 // n\n")
    assert listed(project, "share.c", python="./no-python") == ["share.c::share"]
    assert listed(project, "share.py", "--clang", "./no-clang") == ["share.py::share"]
    done = project.pathcomb("list", ".", "--clang", "./no-clang", status=2)
    assert done.stdout == "./share.py::share\n"
    assert "no-clang" in done.stderr


@pytest.mark.parametrize("clang", [0, -1])
def test_a_compile_error_shows_clangs_message(project, clang):
    project.write("broken.c", "int broken(void) {\n    return 1\n}\n")
    done = project.pathcomb("check", "broken.c", "--clang", clangs()[clang], status=2)
    assert re.search(r"^broken\.c:2:13: error: expected ';'", done.stderr, re.MULTILINE)
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("arguments", "flags", "cause"),
    [
        (["absent.c"], [], "absent.c: no such file"),
        (["share.c::shar"], [], "did you mean `share`"),
        (["empty.c"], [], "no function"),
        (["compile_commands.json"], [], "no compilation database"),
        (["share.c", "--clang", "/bin/true"], [], "is not clang"),
        (["share.c", "--checks", "all"], [], "float-division"),
        (["share.c", "--prune", "hard"], [], "branch"),
        (["share.c", "--input-function", "f()"], [], "--input-function"),
        (["share.c", "--out", "share.c"], [], "share.c is no folder"),
        (["share.c"], ["absent.c"], "absent.c"),
        (["share.c"], ["-lno_such_library"], "no_such_library"),
        (["share.c"], ["-I"], "lacks its value"),
    ],
)
def test_wrong_usage(project, arguments, flags, cause):
    project.write("share.c", SHARE)
    project.write("empty.c", "")
    project.write("compile_commands.json", "{")
    assert cause in project.pathcomb("check", *arguments, flags=flags, status=2).stderr


def test_compiling_does_not_eat_the_time_without_a_word(project):
    project.write("share.c", SHARE)
    assert "compiling took" in project.pathcomb("check", "share.c", "--time", "0.001", status=None).stderr


def test_doctor_shows_clang_and_its_sanitizers(project):
    report = project.pathcomb("doctor", "--clang", clangs()[0]).stdout
    for part in ["clang", "asan", "ubsan", "msan"]:
        assert re.search(rf"^{part} +ok", report, re.MULTILINE)
    report = project.pathcomb("doctor", "--clang", "./no-clang", status=2).stdout
    assert re.search(r"^clang +missing.*no-clang.*apt install clang", report, re.MULTILINE)


def test_doctor_says_how_to_get_a_missing_runtime(project):
    project.write(
        "bin/clang", f'#!/bin/sh\ncase "$*" in *=memory*) exit 1;; esac\nexec "{clangs()[-1]}" "$@"\n'
    )
    os.chmod(project / "bin/clang", 0o755)
    report = project.pathcomb("doctor", "--clang", Path("bin/clang")).stdout
    assert re.search(r"^msan +missing.*libclang-rt-\d+-dev", report, re.MULTILINE)


def test_a_selected_function_gets_an_object_from_each_maker(project):
    makers = "".join(
        f"void kind{n}_init(struct event *it) {{ it->kind = {n}; it->text = 0; }}\n" for n in (1, 2)
    )
    share = "int share(const struct event *it) { return 4 / (it->kind - 2); }\n"
    project.write("event.c", "struct event { int kind; char *text; };\n" + makers + share)
    assert project.check("event.c::share", runs=20, status=1).findings == {(4, "division-by-zero")}
