"""What the tests of cores, shards and clusters share."""

import time

from harness import clangs

NEEDLE = ["needle.c", "--prune", "none", "--no-fuzz", "--time", 500]
"""A search that ends when it has run each of `PATHS` paths. The clock only says that runs are not counted."""
PATHS = 1025

RULE = '[[rule]]\nname = "open first"\nsubject = "{}"\non = "call"\nregex = "(open ; close)*"\n'
DOOR = "class Door:\n    def open(self) -> None: ...\n    def close(self) -> None: ...\n"


def use_clang(project):
    project.environment["PATHCOMB_CLANG"] = clangs()[-1]
    return project


def timeless(value):
    """Without the fields that a clock fills."""
    if isinstance(value, dict):
        return {name: timeless(item) for name, item in value.items() if not name.endswith("_seconds")}
    return list(map(timeless, value)) if isinstance(value, list) else value


def take_tests(project):
    """The texts of the written tests, which are removed."""
    files = sorted(path for path in (project / "tests").rglob("*") if path.is_file())
    texts = {str(path.relative_to(project.root)): path.read_text() for path in files}
    for path in files:
        path.unlink()
    return texts


def wait_for(condition, *processes):
    """Gives what the condition gives once that is true. None of the processes may end before."""
    while not (value := condition()):
        for process in processes:
            assert process.poll() is None, process.communicate()
        time.sleep(0.02)
    return value
