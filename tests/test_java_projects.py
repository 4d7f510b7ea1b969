"""Java as it comes: in a Maven project, in a jar, or broken."""

import pytest
from java_harness import compile_java, expected, goals, run_junit, tool, use_jdk

SHOP = {
    "shop/Till.java": """package shop;
public class Till {
    public static String ring(int cents) { return cents * 3 == 3003 ? "GOAL rung" : "other"; }
    public static int count(Drawer drawer) { return drawer.coins; }
}""",
    "shop/Drawer.java": "package shop;\npublic class Drawer { public int coins; }",
}


@pytest.fixture
def compiled(project):
    """A project with classes, and no sources."""
    for name, text in SHOP.items():
        project.write(name, text)
    compile_java(use_jdk(project), "-g", "-d", "classes", *SHOP)
    for name in SHOP:
        (project / name).unlink()
    return project


def test_a_maven_project_and_its_last_commit_get_tests_that_maven_runs(project):
    source = "src/main/java/shop/Voucher.java"
    text = use_jdk(project).add("java/maven").read(source)
    project.write(source, text.replace("49_998", "49_996"))
    for command in ["init", "add .", "-c user.name=a -c user.email=a@example.org commit -m old"]:
        project.run("git", *command.split())
    project.write(source, text)
    project.write("src/test/java/shop/VoucherTest.java", "package shop;\nclass VoucherTest {}\n")

    search = project.cover(".")
    assert "outside the sandbox" in search.stderr
    assert expected(project, "src/test/java") == goals(project, source)
    assert project.read("src/test/java/shop/VoucherPathcombTest.java").startswith(text.split("package")[0])
    difference = project.search("diff", "HEAD", "--out", "src/test/java", runs=20, status=1)
    assert difference.finding("Voucher.label")["file"] == source
    assert len(difference.result["unchanged"]) == 1

    (file,) = search.result["files"]
    summary = f"Tests run: {file['tests'] + 1}, Failures: 0, Errors: 0, Skipped: 0"
    assert summary in project.run("mvn", "-B", "test").stdout


def test_a_method_in_a_jar_gets_tests_in_its_package(compiled):
    compiled.run(tool(compiled, "jar"), "cf", "shop.jar", "-C", "classes", ".")
    search = compiled.cover("shop.Till::ring", "--classpath", "shop.jar")
    assert [target["name"] for target in search.result["targets"]] == ["Till.ring"]
    assert "package shop;" in compiled.read("tests/shop/TillRingTest.java")
    assert expected(compiled) == {"GOAL rung"}
    run_junit(compiled, "shop.jar")


def test_a_missing_class_is_named_and_costs_only_its_users(compiled):
    (compiled / "classes/shop/Drawer.class").unlink()
    assert "shop.Drawer" in compiled.cover("shop.Till", "--classpath", "classes").stderr
    assert expected(compiled) == {"GOAL rung"}


def test_a_broken_class_file_is_named(compiled):
    broken = compiled / "classes/shop/Till.class"
    broken.write_bytes(broken.read_bytes()[:200])
    assert "Till.class" in compiled.pathcomb("check", broken, status=2).stderr


def test_a_compile_error_shows_the_message_of_javac(project):
    use_jdk(project).write("Typo.java", "class Typo {\n    int one() { return uno; }\n}\n")
    assert "Typo.java:2: error: cannot find symbol" in project.pathcomb("check", "Typo.java", status=2).stderr


SCALE = """package maß;

public class Größe {
\tpublic static int of(int n) {
\t\treturn 1 / (n - Maß.of("é€")); // ü
\t}
}
"""
UNIT = "package maß;\nclass Maß { static int of(String text) { return text.charAt(0) + text.charAt(1); } }\n"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("cp1252", "\r")])
def test_sources_as_people_save_them_give_the_same_finding(project, encoding, newline):
    folder = project / "mön ey's/maß"
    folder.mkdir(parents=True)
    for name, text in {"Größe.java": SCALE, "Maß.java": UNIT}.items():
        (folder / name).write_bytes(text.replace("\n", newline).encode(encoding))
    (project / "link").symlink_to(folder.parent)
    if encoding == "cp1252":
        declared = "<project.build.sourceEncoding>Cp1252</project.build.sourceEncoding>"
        project.write("pom.xml", f"<project><properties>{declared}</properties></project>")
    search = use_jdk(project).check("link/maß/Größe.java", runs=20, status=1, LC_ALL="C")
    finding = search.finding("Größe.of")
    assert (finding["line"], finding["confirmed"]) == (5, True)
    assert finding["source"] == SCALE.splitlines()[4]
    assert f".of({ord('é') + ord('€')})" in finding["reproducer"]["code"]


def test_a_huge_or_deeply_nested_source_is_refused(project):
    with (use_jdk(project) / "Huge.java").open("wb") as file:
        file.truncate(1 << 32)
    assert "larger than 16 MiB" in project.pathcomb("check", "Huge.java", status=2).stderr
    project.write("Deep.java", f"class Deep {{ int n = {'(' * 50_000}1{')' * 50_000}; }}")
    assert "nests too deeply" in project.pathcomb("check", "Deep.java", status=2).stderr
