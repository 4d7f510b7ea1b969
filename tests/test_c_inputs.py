"""Where the inputs of C code come from, and what happens at the edge of the code that pathcomb sees."""

import pytest
from c_harness import assert_reproducers_fail, bugs, confirmed, stops
from harness import FIXTURES, clangs

PROGRAMS = sorted(
    str(path.relative_to(FIXTURES / "c"))
    for folder in ["inputs", "harnesses"]
    for path in (FIXTURES / "c" / folder).iterdir()
)


@pytest.mark.parametrize("fixture", PROGRAMS)
def test_the_input_is_found_and_its_reproducer_needs_no_pathcomb(project, fixture):
    file = fixture.split("/")[1]
    search = project.add(f"c/{fixture}").check(file, "--out", "bugs", status=1)
    assert confirmed(search) == bugs(project, file)
    assert_reproducers_fail(project, search)


def test_bytes_that_are_no_text_survive_the_result(project):
    search = project.add("c/inputs/binary.c").check("binary.c", status=1)
    assert search.finding("main")["reproducer"]["stdin"] == {"hex": "ff00270a"}
    assert "   reproduced: " in project.pathcomb("replay", "result.json", status=1).stdout


def test_a_function_can_be_named_as_an_input(project):
    project.write("probe.c", "short sensor(void);\nint main(void) {\n    return 10 / (sensor() - 451);\n}\n")
    search = project.check("probe.c", "--input-function", "senser")
    assert stops(search) == {"main": "bounded"}
    assert "senser: no source defines or calls it" in search.stderr
    search = project.check("probe.c", "--input-function", "sensor", status=1)
    assert confirmed(search) == {("probe.c", 3, "division-by-zero")}


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("return 1 / mystery(n);", "mystery"), ('__asm__ volatile("mov %0, %0" : "+r"(n));', "assembly")],
)
def test_what_is_unsupported_is_a_bound_and_never_a_bug(project, statement, cause):
    project.write("edge.c", f"int mystery(int);\nint edge(int n) {{\n    {statement}\n    return 0;\n}}\n")
    search = project.check("edge.c")
    assert search.result["findings"] == []
    assert stops(search) == {"edge": "bounded"}
    assert cause in search.stdout.partition("searched within bounds")[2]


@pytest.mark.parametrize(
    ("clang", "build", "flags"),
    [(0, ["-c", "-o", "codec.o"], ["codec.o"]), (-1, ["-shared", "-o", "libcodec.so"], ["-L.", "-lcodec"])],
)
def test_a_linked_library_runs_natively(project, clang, build, flags):
    project.add("c/foreign").run(clangs()[clang], "-O2", "-fPIC", "codec.c", *build)
    search = project.check("user.c", "--clang", clangs()[clang], flags=flags, status=1)
    assert confirmed(search) == bugs(project, "user.c")
    assert set(stops(search).values()) == {"bounded"}
    assert "crashed" in " ".join(search.target("by_crash")["reasons"])
    for call in ["by_version(3)", "by_sign(-302)", "by_buffer('C')"]:
        assert call in search.stdout
    assert project.processes() == []
