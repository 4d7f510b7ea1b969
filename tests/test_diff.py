"""`diff` on files, folders and git revisions. Python stands for every language."""

import pytest
from harness import marked

FEE = "def fee(cents: int) -> int:\n    return 0 if cents {} 5000 else 499\n"
CALLER = "from shop.fees import fee\n\n\ndef total(cents: int) -> int:\n    return cents + fee(cents)\n"


def verdicts(search):
    lines = (line.split(maxsplit=1) for line in search.stdout.splitlines() if "::" in line[:40])
    return {name.split("::")[1]: verdict for name, verdict in lines if "::" in name}


def git(project, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    return project.run("git", *identity, *arguments).stdout


@pytest.fixture(scope="module")
def shop(new_project):
    project = new_project("diff")
    return project, project.search("diff", "old", "new", "--out", "tests", runs=150, status=1)


def test_exactly_the_changed_behaviour_is_found(shop):
    project, search = shop
    assert search.findings == marked(project / "new/shop.py", "BUG")
    assert search.finding("fee")["reproducer"]["code"].endswith("fee(5000)\n")
    assert "the old version returns 0; the new one returns 499" in search.stdout
    assert "stack.push(424242)\nstack.pop()" in search.finding("Stack.push")["reproducer"]["code"]


def test_only_an_exhausted_search_says_equivalent(shop):
    said = verdicts(shop[1])
    assert {name for name, verdict in said.items() if verdict == "equivalent"} == {"double", "first", "scale"}
    assert all(shop[1].target(name)["stop"] == "exhausted" for name in ["double", "first", "scale"])
    assert said["lucky"].startswith("no difference found")
    assert said["Till.secure"].startswith("no difference found")


def test_what_cannot_differ_or_be_compared_is_named(shop):
    result = shop[1].result
    assert "new/shop.py::untouched" in result["unchanged"]
    assert result["incomparable"] == ["new/shop.py::added was added", "new/shop.py::gone was removed"]


def test_the_written_tests_pass_on_the_new_version_alone(shop):
    project, _ = shop
    assert "# The old version returns 0; the new one returns 499." in project.read("tests/test_shop_diff.py")
    assert " passed" in project.pytest().stdout
    new = project.read("new/shop.py")
    project.write("new/shop.py", project.read("old/shop.py"))
    try:
        failed = project.pytest(status=1).stdout
    finally:
        project.write("new/shop.py", new)
    assert " passed" not in failed


def test_every_difference_replays(shop):
    project, search = shop
    shown = project.pathcomb("replay", "result.json", status=1).stdout
    assert shown.count("\n   reproduced: the old version") == len(search.findings)


@pytest.fixture
def repository(project):
    project.write("shop/__init__.py", "")
    project.write("shop/fees.py", FEE.format(">="))
    project.write("shop/cart.py", CALLER)
    project.write("shop/names.py", "def shout(name: str) -> str:\n    return name.upper()\n")
    git(project, "init", "--quiet")
    git(project, "add", ".")
    git(project, "commit", "--quiet", "--message", "First")
    project.write("shop/fees.py", FEE.format(">"))
    return project


def test_a_revision_is_compared_with_the_work_tree(repository):
    before = git(repository, "status", "--porcelain", "shop")
    search = repository.search("diff", "HEAD", "shop", status=1)
    found = {(finding["file"], finding["target"]) for finding in search.result["findings"]}
    assert found == {("shop/fees.py", "fee"), ("shop/cart.py", "total")}
    assert search.result["unchanged"] == ["shop/names.py::shout"]
    assert git(repository, "status", "--porcelain", "shop") == before

    # The result names the commit, not what HEAD is later.
    git(repository, "commit", "--quiet", "--all", "--message", "Second")
    assert "\n   reproduced" in repository.pathcomb("replay", "result.json", 1, status=1).stdout
    repository.write("shop/fees.py", FEE.format(">="))
    assert "not reproduced" in repository.pathcomb("replay", "result.json", 1).stdout


def test_two_revisions_are_compared_whatever_the_work_tree_holds(repository):
    git(repository, "commit", "--quiet", "--all", "--message", "Second")
    repository.write("shop/fees.py", "this is no Python")
    search = repository.search("diff", "HEAD~1..HEAD", "shop/fees.py", status=1)
    assert search.finding("fee")["file"] == "shop/fees.py"


def test_files_that_no_edit_reaches_are_not_loaded(repository):
    for number in range(8):
        repository.write(f"shop/broken_{number}.py", "import missing\n\n\ndef f() -> None: ...\n")
    git(repository, "add", "shop/broken_*.py")
    git(repository, "commit", "--quiet", "--message", "Second")
    search = repository.search("diff", "HEAD", "shop", status=1)
    assert [finding["target"] for finding in search.result["findings"]] == ["fee", "total"]
    assert "shop/broken_7.py" in search.result["unchanged"]


def test_no_change_is_no_finding(repository):
    assert "1 unchanged" in repository.search("diff", "HEAD", "shop/names.py").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["HAED", "shop"], "HAED is neither a file, a folder nor a git revision"),
        (["HEAD", "shop/none.py"], "neither version has this file"),
        (["shop/fees.py", "shop"], "one version is a file and the other a folder"),
        (["shop/fees.py"], "give two files or folders"),
    ],
)
def test_wrong_versions_are_named(repository, arguments, cause):
    assert cause in repository.pathcomb("diff", *arguments, status=2).stderr
