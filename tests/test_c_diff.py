"""Two versions of C code."""

import json

import pytest


def differences(search):
    return {
        it["target"]: (it["difference"]["old"], it["difference"]["new"]) for it in search.result["findings"]
    }


@pytest.fixture(scope="module")
def shop(new_project):
    project = new_project("c/diff")
    return project, project.search("diff", "old", "new", "--out", "tests", runs=150, status=1)


def test_each_kind_of_difference_is_seen_natively(shop):
    found = differences(shop[1])
    item = 'returns, leaving argument 1 = &{{.price = 1999, .is_sold = {}, .name = ""}}'
    assert found == {
        "fee": ("returns 0", "returns 499"),
        "rate": ("returns 19", "returns 20"),
        "sell": (item.format(1), item.format(0)),
        "around": ("returns {.low = 776, .high = 778}", "returns {.low = 776, .high = 779}"),
        "audit": ("returns, leaving global audits = 1", "returns"),
        "greet": (r'returns, leaving output = "code 9001\n"', r'returns, leaving output = "code 0\n"'),
        "label": ('returns, leaving argument 1 = "low"', 'returns, leaving argument 1 = "high"'),
        "spell": ('returns, leaving argument 1 = "yes"', 'returns, leaving argument 1 = "yep"'),
        "reset": ("returns, leaving argument 1 = {0}", "returns, leaving argument 1 = {0, 0, 1}"),
        "tail": ("returns argument 1 + 1", "returns argument 1 + 0"),
        "length": ("returns -1", "fails (null-dereference)"),
        "share": ("returns 0", "fails (division-by-zero)"),
        "quit": ("ends with exit status 3", "ends with exit status 4"),
        "take": ("returns 1", "returns 0"),
    }


def test_what_has_not_changed_its_behaviour_is_no_difference(shop):
    search = shop[1]
    assert search.result["unchanged"] == ["new/shop.c::same", "new/shop.c::taken"]
    assert search.result["incomparable"] == ["new/shop.c::scale has other parameters"]
    assert [search.target(name)["stop"] for name in ("twice", "positive", "boxed")] == ["exhausted"] * 3


def test_the_tests_of_the_differences_pass_on_the_new_version(shop):
    project = shop[0]
    assert "/* The old version returns 0; the new one returns 499. */" in project.read(
        "tests/test_shop_diff.c"
    )
    project.run("cc", "tests/test_shop_diff.c", "-o", "run-tests")
    assert " 0 failed" in project.run("./run-tests").stdout


def test_a_revision_of_a_project_with_a_database(project):
    header = "struct meter;\nstruct meter *meter_new(void);\nvoid meter_add(struct meter *, unsigned char);\n"
    project.write("include/meter.h", header + "int meter_read(const struct meter *);\nint cap(int);\n")
    meter = """#include <stdlib.h>
#include "meter.h"
struct meter { FIELDS };
struct meter *meter_new(void) { return calloc(1, sizeof(struct meter)); }
void meter_add(struct meter *meter, unsigned char amount) { meter->total += cap(amount); }
int meter_read(const struct meter *meter) { return meter->total; }
"""
    project.write("src/meter.c", meter.replace("FIELDS", "int total;"))
    project.write("src/cap.c", "int cap(int amount) { return amount > LIMIT ? LIMIT : amount; }\n")
    project.write(".gitignore", "build\n")
    # The build has come to the project through a link.
    link = project.root.with_name(project.root.name + "-link")
    link.symlink_to(project.root)
    entries = [
        {
            "directory": str(link / "build"),
            "file": file,
            "command": f"cc -I../include -DLIMIT=200 -c {file}",
        }
        for file in (str(link / "src/meter.c"), str(link / "src/cap.c"))
    ]
    project.write("build/compile_commands.json", json.dumps(entries))
    for command in (["init"], ["add", "."], ["commit", "-m", "first"]):
        project.run("git", "-c", "user.name=a", "-c", "user.email=a@example.org", *command)

    project.write("src/meter.c", meter.replace("FIELDS", "long spare; int total;"))
    project.write("src/cap.c", "int cap(int amount) { return amount > LIMIT + 1 ? LIMIT : amount; }\n")
    search = project.search("diff", "HEAD", "src", runs=100, status=1)
    changed = ("returns 200", "returns 201")
    found = differences(search)
    assert found.pop("cap") == changed
    # Another layout of the private struct is no difference. Another sum in it shows when it is read.
    assert list(found.values()) == [changed]
