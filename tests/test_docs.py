"""The manual's examples run, and its links lead somewhere.

A block after a line `<!-- file: NAME -->` is saved under that name. In a `console` block each `$` line is
run, and the lines after it must appear in its output, in order. There `...` stands for any text.
"""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import PYTHON, clangs, required
from java_harness import use_jdk

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- file: ([^\n]+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.name


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        found.add(next(it for it in [slug, *(f"{slug}-{n}" for n in range(1, 99))] if it not in found))
    return found


def links(page):
    text = re.sub(r"`[^`\n]*`", "code", prose(page))
    return [link for link in re.findall(r"\]\(([^)]+)\)", text) if "://" not in link]


def run_example(project, command, shown):
    done = project.run("bash", "-c", f"exec 2>&1; {command}", status=None)
    assert done.returncode in (0, 1), f"{command}\n{done.stdout}"
    lines = done.stdout.splitlines()
    rest = iter(lines)
    for line in filter(str.strip, shown):
        pattern = re.compile(".*".join(map(re.escape, line.strip().split("..."))))
        # Where a message stands among the results is no promise.
        among = lines if line.startswith("pathcomb: ") else rest
        assert any(map(pattern.search, among)), f"{command} does not print {line!r}:\n{done.stdout}"


@pytest.mark.parametrize("page", [page for page in PAGES if "```console" in page.read_text()], ids=name_of)
def test_the_examples_print_what_they_show(project, page):
    shutil.copytree(ROOT / "examples", project / "examples")
    folders = [Path(required("PATHCOMB")).parent, Path(PYTHON).parent, os.environ["PATH"]]
    use_jdk(project).environment.update(
        PATH=":".join(map(str, folders)),
        VIRTUAL_ENV=str(Path(PYTHON).parent.parent),
        PATHCOMB_CLANG=clangs()[-1],
    )
    for file, language, text in BLOCK.findall(page.read_text()):
        if file:
            project.write(file, text)
        elif language == "console":
            before, *examples = re.split(r"^\$ ", text, flags=re.MULTILINE)
            assert before == ""
            for command, *shown in map(str.splitlines, examples):
                run_example(project, command, shown)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    def resolves(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not resolves(link)] == []


def test_every_page_can_be_reached_from_the_readme():
    reached = PAGES[:1]
    for page in reached:
        targets = {(page.parent / link.partition("#")[0]).resolve() for link in links(page)}
        reached.extend(it for it in PAGES if it.resolve() in targets and it not in reached)
    assert [page.name for page in PAGES if page not in reached] == []


@pytest.mark.parametrize("command", ["check", "diff", "list", "replay"])
def test_every_option_is_in_the_manual(project, command):
    manual = "".join(page.read_text() for page in PAGES)
    text = project.pathcomb(command, "--help", python=None).stdout
    options = re.findall(r"^ {6}(--[a-z-]+)", text, re.MULTILINE)
    assert options and [option for option in options if f"`{option}" not in manual] == []
