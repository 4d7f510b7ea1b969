"""`--changed`: what an edit touches, in each language."""

import pytest
from harness import clangs
from java_harness import use_jdk

# In each, `rate` is edited, `price` in another file calls it, and `spare` and `idle` have bugs of their own.
PYTHON = {
    "src/rates.py": "def spare(n: int):\n    return 1 // n\n\n\ndef rate(n: int):\n    return 77\n",
    "src/shop.py": "from rates import rate\n\n\ndef price(n: int):\n    return 9 // rate(n)\n",
    "src/other.py": "def idle(n: int):\n    return 1 // n\n",
}
C = {
    "src/rates.c": "int spare(int n) { return 1 / n; }\nint rate(int n) { return 77; }\n",
    "src/shop.c": "int rate(int);\nint price(int n) { return 9 / rate(n); }\n",
    "src/other.c": "int idle(int n) { return 1 / n; }\n",
}
JAVA = {
    "src/Rates.java": "public interface Rates {\nstatic int spare(int n) { return 1 / n; }\n"
    "static int rate(int n) { return 77; }\n}",
    "src/Shop.java": "public interface Shop {\nstatic int price(int n) { return 9 / Rates.rate(n); }\n}",
    "src/Other.java": "public interface Other {\nstatic int idle(int n) { return 1 / n; }\n}",
}


def git(project, *arguments):
    return project.run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments)


def commit(project, files):
    for name, text in files.items():
        project.write(name, text)
    git(project, "init", "--quiet", "--initial-branch", "main")
    git(project, "add", ".")
    git(project, "commit", "--quiet", "--message", "a")


def names(search):
    return {target["name"].split(".")[-1].split("(")[0] for target in search.result["targets"]}


@pytest.mark.parametrize("files", [PYTHON, C, JAVA], ids=["python", "c", "java"])
def test_the_edited_function_and_its_callers_are_explored(project, files):
    commit(use_jdk(project), files)
    edited, caller, _ = files
    project.write(edited, files[edited].replace("77", "n"))
    search = project.check("src", "--changed", "HEAD", runs=20, status=1, PATHCOMB_CLANG=clangs()[-1])
    assert names(search) == {"rate", "price"}
    assert [finding["file"] for finding in search.result["findings"]] == [caller]


def test_a_branch_counts_from_where_it_left_and_comments_are_no_change(project):
    commit(project, PYTHON)
    git(project, "branch", "topic")
    commit(project, {"src/other.py": "def idle(n: int):\n    return 2 // n\n"})
    git(project, "switch", "--quiet", "topic")
    project.write("src/shop.py", "# Prices.\n" + PYTHON["src/shop.py"])
    search = project.check("src", "--changed", "main")
    assert search.stdout == "The changes since main touch none of the targets.\n"
    assert search.result["targets"] == []

    project.write("src/néw.py", "def fresh():\n    pass\n")
    assert project.pathcomb("list", "src", "--changed", "main").stdout == "src/néw.py::fresh\n"


def test_cover_loses_no_tests_of_the_unchanged_functions(project):
    commit(project, PYTHON)
    project.write("src/rates.py", PYTHON["src/rates.py"].replace("77", "78"))
    assert names(project.cover("src", "--changed", "HEAD", runs=9)) == {"spare", "rate", "price"}


def test_a_revision_that_git_lacks_is_an_error(project):
    commit(project, PYTHON)
    assert "no such revision" in project.pathcomb("check", "src", "--changed", "mian", status=2).stderr
