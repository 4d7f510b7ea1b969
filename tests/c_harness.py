"""Drives the installed program on C, and builds what it writes."""

from pathlib import Path

from harness import marked


def bugs(project, *files):
    """The `(file name, line, kind)` of each line that is marked as a bug."""
    return {(Path(file).name, *mark) for file in files for mark in marked(project / file, "BUG")}


def confirmed(search):
    """The same for the findings, all of which must be confirmed, and listed once."""
    findings = search.result["findings"]
    assert [finding for finding in findings if not finding["confirmed"]] == []
    found = {(Path(finding["file"]).name, finding["line"], finding["kind"]) for finding in findings}
    assert len(found) == len(findings)
    return found


def stops(search):
    return {target["name"]: target["stop"] for target in search.result["targets"]}


def listed(project, *targets, **options):
    """The targets that `list` shows, as `file name::function`."""
    lines = project.pathcomb("list", *targets, **options).stdout.splitlines()
    return [Path(line).name for line in lines if " is left out" not in line]


def line_of(project, file, text):
    (number,) = (number for number, line in enumerate(project.read(file).splitlines(), 1) if text in line)
    return number


def assert_reproducers_fail(project, search):
    """Each saved script builds its program, which then fails and names the place."""
    for finding in search.result["findings"]:
        done = project.run("sh", Path(finding["reproducer"]["saved_in"], "run.sh"), status=None)
        assert done.returncode != 0, finding
        assert f"{Path(finding['file']).name}:{finding['line']}" in done.stderr, done.stderr
