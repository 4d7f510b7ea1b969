"""The HTML report, in a browser."""

import json

import pytest
from harness import marked, required
from playwright.sync_api import expect, sync_playwright
from report_harness import LATIN, MARKUP, ODD, STEERING, add_odd_files

# A loaded machine can be slow to draw.
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def project(new_project):
    project = add_odd_files(new_project("misc/missed.py", "misc/gates.py"))
    # Only a search that a clock may end records its coverage over time.
    project.cover("gates.py", "--html", "timed.html", "--time", 300, runs=None)
    project.cover(ODD, "latin.py", "missed.py", "--html", "r.html", runs=100)
    return project


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=required("PATHCOMB_TEST_BROWSER"))
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def page(tab, project):
    """The overview. Whatever a test does there, no script fails and nothing else is fetched."""
    problems = []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: problems.append(message.text),
        "dialog": lambda dialog: (problems.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.is_navigation_request() or problems.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto((project / "r.html").as_uri())
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []


def open_file(page, name):
    page.locator(".sidebar a", has_text=name).click()
    expect(page.locator("h1")).to_contain_text(name)


def row(page, line):
    return page.locator(f'.row[data-line="{line}"]')


def test_the_overview_adds_up(page, project):
    files = [file["coverage"] for file in json.loads(project.read("result.json"))["files"]]
    covered = sum(len(file["covered_lines"]) for file in files)
    missed = sum(len(file["missed_lines"]) for file in files)
    expect(page.locator(".tile").first).to_contain_text(f"{covered} of {covered + missed}")
    page.get_by_role("button", name="Missed").click()
    expect(page.locator("tbody td:first-child")).to_contain_text(["odd.py", "latin.py", "missed.py"])
    page.get_by_role("button", name="Missed").click()
    expect(page.locator("tbody td:first-child")).to_contain_text(["missed.py", "latin.py", "odd.py"])


def test_each_missed_line_is_marked_with_its_reason(page, project):
    words = {
        "infeasible": "infeasible",
        "no-model": "sha256",
        "blocked": "process",
        "not-targeted": "no target",
    }
    missed = sorted(marked(project / "missed.py", "MISSED"))
    open_file(page, "missed.py")
    expect(page.locator(".missed .gutter")).to_have_text([str(line) for line, _ in missed])
    expect(page.locator(".missed .remark")).to_contain_text([words[reason] for _, reason in missed])
    page.keyboard.press("n")
    expect(page.locator(".current .gutter")).to_have_text(str(missed[0][0] - 1))


def test_a_line_shows_the_test_that_reaches_it(page):
    open_file(page, "latin.py")
    assert page.locator(".row code").all_text_contents() == LATIN.splitlines()
    expect(page.locator(".partial .gutter")).to_have_text(["4"])
    row(page, 6).click()
    name = row(page, 6).locator(".remark .text").text_content()
    test = page.locator(".explanation pre")
    expect(test).to_contain_text(f"def {name}(")
    expect(test).to_contain_text("high")
    assert test.text_content().count("def ") == 1


def test_a_finding_shows_its_path_and_its_text_stays_text(page):
    page.locator("a.entry").click()
    expect(page.locator("h1")).to_have_text("Failed assertion in größe")
    expect(page.locator(".step .where")).to_have_text(["odd.py:2", "odd.py:3"])
    page.locator(".step").first.click()
    expect(page.locator(".current .gutter")).to_have_text("2")
    expect(page.locator(".failing code")).to_contain_text(MARKUP + r" \u{1b}[31m \u{9b} \u{202e}")

    index = page.evaluate("report.findings[0].file.index")
    for view in ["", "finding/0", f"file/{index}/3", f"targets/{index}", "tree/0"]:
        page.evaluate("view => { location.hash = view; dispatchEvent(new Event('hashchange')); }", view)
        shown = page.locator("main").text_content()
        assert "<img src=x" in shown
        assert not STEERING.search(shown + page.locator(".sidebar").text_content() + page.title())
        assert page.evaluate("[document.images.length, document.scripts.length, 'broken' in window]") == [
            0,
            2,
            False,
        ]


def test_the_tree_folds(page):
    open_file(page, "latin.py")
    row(page, 2).get_by_role("link", name="2 paths").click()
    leaves = page.locator(".leaf .badge:visible")
    expect(leaves).to_have_text(["infeasible", "path run", "path run"])
    page.locator("summary", has_text="line 4").locator(".condition").click()
    expect(leaves).to_have_text(["path run"])
    page.get_by_role("button", name="Fold all", exact=True).click()
    expect(leaves).to_have_count(0)
    page.locator("summary").click()
    expect(page.locator("summary")).to_have_count(2)


def test_coverage_over_time_ends_at_what_was_reached(page, project):
    expect(page.locator(".chart")).to_have_count(0)
    page.goto((project / "timed.html").as_uri())
    expect(page.locator(".chart .curve")).to_be_visible()
    expect(page.locator("h2", has_text="over time")).to_contain_text("100% after")


def test_the_theme_follows_the_system_until_it_is_switched(page):
    def is_dark():
        return page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    page.emulate_media(color_scheme="light")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Theme").click()
    assert not is_dark()
