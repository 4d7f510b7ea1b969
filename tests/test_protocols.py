"""The guided search on violations that lie many events deep."""

import pytest
from harness import clangs, marked


@pytest.mark.parametrize("name", ["nesting.py", "vending.py", "window.py", "Flash.java", "pool.c"])
def test_a_deep_violation_is_found_and_replays(project, name):
    rules = name.split(".")[0] + ".toml"
    project.add(f"protocols/{name}", f"protocols/{rules}")
    tools = ["--clang", clangs()[-1]]
    options = ["--rules", rules, "--no-fuzz", "--max-findings", 1, *tools]
    assert project.check(name, *options, runs=2000, status=1).findings == marked(project / name, "BUG")
    (project / rules).unlink()
    assert "\n   reproduced: " in project.pathcomb("replay", "result.json", *tools, status=1).stdout


def test_a_mended_violation_does_not_replay(project):
    project.add("protocols/window.py", "protocols/window.toml")
    project.check("window.py", "--rules", "window.toml", "--max-findings", 1, status=1)
    project.write("window.py", project.read("window.py").replace(" and size % 64 != 1", ""))
    assert "not reproduced" in project.pathcomb("replay", "result.json").stdout
