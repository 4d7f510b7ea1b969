"""C files as people save them, their text in what we write, and input that is too large or untrusted."""

import json

import pytest
from c_harness import assert_reproducers_fail, confirmed

SOURCE = """int pick(unsigned char index) { if (index > 200) { return 1; }
    /* Größe */
    static const int sizes[4] = {1, 2, 3, 4};
    for (int turn = 0; turn < 2; turn++) {
        if (index == 100)
            break;
    }
    return index < 5 ? sizes[index] : 0;
}
"""

AWKWARD = r"""#include <stdio.h>
#include <string.h>
static void step(const char *word) { (void)word; }
const char *größe(const char *text) {
    if (strcmp(text, "\"*/?\?/\n\033[31m\\$at") != 0) return "</script>*/?\?/\xff";
    fwrite("\0\033[0m'\r\n", 1, 8, stdout);
    step(text);
    return NULL;
}
int share(const char *text) { return 1 / (strcmp(text, "*/'\n$(touch x)?\?/") != 0); }
"""


def test_each_way_of_saving_gives_the_same_result(project):
    variants = {
        "plain.c": SOURCE.encode(),
        "bom.c": SOURCE.encode("utf-8-sig"),
        "crlf.c": SOURCE.replace("\n", "\r\n").encode(),
        "cr.c": SOURCE.replace("\n", "\r").encode(),
        "tabs.c": SOURCE.replace("    ", "\t").encode(),
        "latin.c": SOURCE.encode("latin-1"),
        "a földer/größe 1.c": SOURCE.encode(),
    }
    (project / "a földer").mkdir()
    for name, data in variants.items():
        (project / name).write_bytes(data)
    (project / "elsewhere.txt").write_text(SOURCE)
    (project / "link.c").symlink_to("elsewhere.txt")
    result = project.check(*variants, "link.c", runs=30, jobs=2, status=1).result
    shown = {
        (it["line"], it["source"], it["confirmed"], *it["reproducer"]["summary"]) for it in result["findings"]
    }
    assert shown == {(8, "return index < 5 ? sizes[index] : 0;", True, "pick(4)")}
    assert {finding["file"] for finding in result["findings"]} == {*variants, "link.c"}
    assert len({json.dumps(file["coverage"]) for file in result["files"]}) == 1


def test_a_macro_in_a_header_keeps_its_name(project):
    project.write("macros.h", "#define CHECK_INT(n) ((n) > 3)\n")
    project.write("big.c", '#include "macros.h"\nint is_big(int n) { return CHECK_INT(n); }\n')
    project.cover("big.c", runs=10)
    project.run("cc", "-Werror", "tests/test_big.c", "-o", "run-tests")


def test_text_stays_text_in_tests_reproducers_and_scripts(project):
    name = 'it\'s */a "b" $(touch x) ??/c.c'
    project.write(name, AWKWARD)
    rule = 'name = "no \\"*/\\n??/\\u001b $at"\non = "call"\nltl = "G (step -> {len(word) < 3})"'
    project.write("rules.toml", f"[[rule]]\n{rule}\n")
    search = project.check(name, "--rules", "rules.toml", "--out", "found", runs=60, status=1)
    assert confirmed(search) == {("c.c", 7, "rule"), ("c.c", 10, "division-by-zero")}
    assert "\x1b" not in search.stdout
    assert_reproducers_fail(project, search)

    project.cover(name, runs=60)
    project.run("cc", "-trigraphs", "tests/test_c.c", "-o", "run-tests")
    assert " 0 failed" in project.run("./run-tests").stdout
    assert r'CHECK_OUTPUT("\0\x1b[0m' in project.read("tests/test_c.c")
    assert list(project.root.rglob("x")) == []


def nested(depth, fields):
    return "struct s0 { char a; };" + "".join(
        f"struct s{n + 1} {{ struct s{n} {fields}; }};" for n in range(depth)
    )


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ("int f(int n) { return n; }", ["-m32"], "only x86-64 and AArch64"),
        ("#define A n++;\n#define B A A A A A A A A A A\n#define C B B B B B B B B B B\n"
         "#define D C C C C C C C C C C\n#define E D D D D D D D D D D\n#define F E E E E E E E E E E\n"
         "int f(int n) { F return n; }", [], "`f` has more than"),
        (nested(100, "a") + "struct s100 all;", [], "nested more than 64 deep"),
        (nested(40, "a, b") + "void f(struct s40 *all) {}", [], "more than 1000000 fields"),
    ],
    ids=["target", "size", "depth", "fields"],
)  # fmt: skip
def test_what_is_past_a_limit_is_refused_with_the_cause(project, source, flags, message):
    project.write("big.c", source)
    assert message in project.pathcomb("list", "big.c", flags=flags, status=2).stderr


def test_no_flag_of_a_recorded_command_writes_a_file(project):
    project.add("c/rules").write("more", "-dependency-file listed -MT all")
    result = project.check("wallet.c::update", "--rules", "wallet.toml", runs=20, status=1).result
    result["arguments"] += ["--", "-fproc-stat-report=stated", "-foptimization-record-file=noted", "-D@more"]
    project.write("result.json", json.dumps(result))
    project.pathcomb("replay", "result.json", status=1)
    assert [name for name in ("stated", "noted", "listed") if (project / name).exists()] == []


def test_replay_gives_clang_no_flag_that_writes_a_file(project):
    project.write("half.c", "int half(int n) { return 1 / n; }\n")
    result = project.check("half.c", runs=10, status=1, flags=["-DA=1", "-std=c99", "-fPIC", "-lm"]).result
    project.pathcomb("replay", "result.json", status=1)
    result["findings"][0]["reproducer"]["flags"] += ["-MD", "-MF", "written"]
    project.write("result.json", json.dumps(result))
    assert '"-MD" in its reproducer' in project.pathcomb("replay", "result.json", status=2).stderr
    assert not (project / "written").exists()
