"""Several cores on one target, and a search that is killed."""

from harness import PYTHON, marked, required
from scale_harness import NEEDLE, PATHS, use_clang, wait_for

# No search reaches the last line, and none can show that, so it goes on for as long as it may.
ENDLESS = """\
import zlib


def unlock(code: int, word: bytes) -> int:
    share = 100 // (code * 7919 - 977654321 // 7919 * 7919)
    for byte in word:
        if byte > 100:
            share += 1
    if zlib.crc32(word) == -1:
        return -1
    return share
"""


def test_two_cores_run_each_path_once_and_find_what_one_does(project):
    use_clang(project).add("scale/needle.c")
    for jobs in (1, 2):
        search = project.check(*NEEDLE, runs=None, jobs=jobs, status=1)
        target = search.target("needle")
        assert (target["stop"], target["statistics"]["paths"], target["runs"]) == ("exhausted", PATHS, PATHS)
        assert search.findings == marked(project / "needle.c", "BUG")


def test_a_killed_search_resumes_from_what_it_had_found(project):
    project.write("vault.py", ENDLESS)
    command = [required("PATHCOMB"), "check", "vault.py", "--jobs", 1, "--time", 500, "--python", PYTHON]

    def has_kept_the_bug():
        return any(
            "division-by-zero" in file.read_text() for file in project.root.glob(".pathcomb/*/*.jsonl")
        )

    with project.start(*command, "--json", "killed.json", TMPDIR=str(project.root)) as search:
        wait_for(has_kept_the_bug, search)
        search.kill()
    assert not (project / "killed.json").exists()
    # Mutation alone does not hit on the code.
    options = ["--no-solver", "--time", 500, "--max-findings", 1]
    resumed = project.check("vault.py", *options, runs=None, store=True, status=1)
    assert resumed.findings == {(5, "division-by-zero")}
    assert "the search started from" in resumed.stderr
    assert resumed.target("unlock")["runs"] < 2000
