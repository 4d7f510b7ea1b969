"""`--shard` and `merge`."""

import json
import shutil

import pytest
from harness import Project
from scale_harness import DOOR, RULE, take_tests, timeless, use_clang

RUNS = 40
SHARE = "def share(n: int):\n    return 9 // n\n"


def shard(project, number, count, *arguments, runs=RUNS, **options):
    """Runs one, and gives the name of its result."""
    options = {"status": None, **options}
    search = project.search(*arguments, "--shard", f"{number}/{count}", runs=runs, **options)
    return (project / "result.json").rename(project / f"{number}-of-{count}.json").name, search


def shards(project, count, *arguments, **options):
    return [shard(project, number, count, *arguments, **options)[0] for number in range(1, count + 1)]


def merge(project, *arguments, status):
    return project.pathcomb("merge", *arguments, "--json", "merged.json", python=None, status=status)


def merged(project):
    return timeless(json.loads(project.read("merged.json")))


@pytest.fixture
def shop(project):
    return use_clang(project).add("scale")


def test_shards_from_two_checkouts_give_the_whole_result_and_its_reports(shop, tmp_path_factory):
    other = use_clang(Project(tmp_path_factory.mktemp("elsewhere") / "checkout"))
    shutil.copytree(shop.root, other.root)
    whole = shop.check("shop", "--sarif", "whole.sarif", "--dot", "whole.dot", runs=RUNS, jobs=2, status=1)
    own = [shard(shop, number, 4, "check", "shop", "--dot", "own.dot") for number in (3, 1, 2)]
    name, foreign = shard(other, 4, 4, "check", "shop", "--dot", "own.dot", jobs=2)
    reports = ["--sarif", "merged.sarif", "--dot", "merged.dot"]
    done = merge(shop, *(name for name, _ in own), other / name, *reports, status=1)

    assert merged(shop) == timeless(whole.result)
    assert done.stdout == whole.stdout
    assert all(shop.read(f"merged.{kind}") == shop.read(f"whole.{kind}") for kind in ("sarif", "dot"))
    results = [search.result for search in (*(search for _, search in own), foreign)]
    assert all(1 <= len(result["files"]) <= 2 for result in results)
    # Two shards have found the bug in the header.
    assert (sum(len(result["findings"]) for result in results), len(whole.findings)) == (4, 3)
    assert shop.pathcomb("replay", "merged.json", 3, status=1).stdout.count("   reproduced: ") == 1


def test_tests_get_the_names_that_they_would_without_shards(shop):
    targets = ["shop/north/names.py", "shop/south/names.py"]
    whole = shop.cover(*targets, runs=RUNS)
    tests = take_tests(shop)
    assert len(tests) == 2 and "tests/test_names.py" not in tests
    names = shards(shop, 3, "cover", *targets, status=0)
    assert json.loads(shop.read(names[2]))["targets"] == []
    assert take_tests(shop) == tests
    merge(shop, *names, status=0)
    assert merged(shop) == timeless(whole.result)


def test_diff_is_shared_out_too(project):
    for version, limit in (("old", 10), ("new", 11)):
        text = f"def is_big(n: int):\n    return n > {limit}\n\n\ndef same(n: int):\n    return n\n"
        project.write(f"{version}/first.py", text)
        project.write(f"{version}/second.py", text)
    project.write("new/added.py", SHARE)
    whole = project.search("diff", "old", "new", runs=RUNS, status=1)
    assert len(whole.result["findings"]) == len(whole.result["unchanged"]) == 2
    merge(project, *shards(project, 2, "diff", "old", "new", status=1), status=1)
    assert merged(project) == timeless(whole.result)


@pytest.mark.parametrize("value", ["0/2", "3/2", "1/0", "2", "a/b", "1/2/3"])
def test_a_bad_share_is_a_usage_error(project, value):
    assert "--shard" in project.pathcomb("check", "a.py", "--shard", value, status=2).stderr


def test_merge_names_what_is_missing_repeated_or_foreign(project):
    project.write("sums.py", SHARE)
    first, second, third = shards(project, 3, "check", "sums.py")

    def complaint(*names):
        errors = merge(project, *names, status=2).stderr
        assert not (project / "merged.json").exists()
        return errors

    assert "shard 2/3 is missing" in complaint(third, first)
    assert "shards 1/3, 3/3 are missing" in complaint(second)
    shutil.copy(project / second, project / "copy.json")
    assert f"shard 2/3 is repeated: {second}, copy.json" in complaint(first, second, "copy.json", third)

    def foreign(*arguments, count=3, **options):
        name, _ = shard(project, 3, count, *arguments, **options)
        errors = complaint(name, first, second)
        assert errors.startswith(f"pathcomb: {name} (shard 3/{count}) does not belong")
        return errors

    assert "is from `cover`, not `check`" in foreign("cover", "sums.py")
    assert "is one of 4 shards, not of 3" in foreign("check", "sums.py", count=4)
    assert "has 9 for --runs, not 40" in foreign("check", "sums.py", runs=9)
    project.write("pathcomb.toml", "seed = 5\n")
    assert "has 5 for --seed, not 0" in foreign("check", "sums.py")
    (project / "pathcomb.toml").unlink()
    project.write("sums.py", SHARE + "\n\nLIMIT = 1\n")
    assert "another text of sums.py" in foreign("check", "sums.py")

    result = json.loads(project.read(first))
    project.write("newer.json", json.dumps({**result, "shard": {**result["shard"], "version": "9.9"}}))
    assert "is from pathcomb 9.9" in complaint(second, "newer.json", second)
    project.write("cut.json", json.dumps({**result, "targets": []}))
    assert "cut.json is damaged" in complaint("cut.json")
    project.write("whole.json", json.dumps({**result, "shard": None}))
    assert "whole.json is not the result of a shard" in complaint("whole.json")


def test_a_subject_must_be_in_some_shard(project):
    project.write("code/door.py", DOOR)
    project.write("code/other.py", "def same(n: int):\n    return n\n")
    for subject, status in (("Door", 0), ("Doer", 2)):
        project.write("rules.toml", RULE.format(subject))
        names = shards(project, 2, "check", "code", "--rules", "rules.toml", status=0)
        errors = merge(project, *names, status=status).stderr
    assert "neither define nor use `Doer`; did you mean" in errors


def test_merge_updates_the_baseline_and_shards_obey_it(project):
    project.write("code/first.py", SHARE)
    project.write("code/second.py", SHARE)
    baseline = ["--baseline", "known.json"]
    refused = project.pathcomb("check", "code", "--shard", "1/2", *baseline, "--update-baseline", status=2)
    assert "--update-baseline" in refused.stderr

    names = shards(project, 2, "check", "code", status=1)
    assert "2 added" in merge(project, *names, *baseline, "--update-baseline", status=0).stderr
    project.write("code/second.py", SHARE + "\n\ndef pick(n: int):\n    return [1][n]\n")
    assert (
        "code/second.py is not here as the shards saw it"
        in merge(project, *names, *baseline, status=2).stderr
    )

    whole = project.check("code", *baseline, runs=RUNS, status=1)
    assert (len(whole.findings), len(whole.result["silenced"])) == (1, 2)
    names = shards(project, 2, "check", "code", *baseline)
    shutil.rmtree(project / "code")
    merge(project, *names, status=1)
    assert merged(project) == timeless(whole.result)


def test_a_file_that_fails_in_one_shard_fails_the_merge(project):
    project.write("code/good.py", "def same(n: int):\n    return n\n")
    project.write("code/bad.py", "def broken(:\n")
    assert (
        "code/bad.py was not explored"
        in merge(project, *shards(project, 2, "check", "code"), status=2).stderr
    )
