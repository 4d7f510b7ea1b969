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


def test_a_maven_project_gets_tests_that_maven_runs(project):
    search = use_jdk(project).add("java/maven").cover(".")
    assert "outside the sandbox" in search.stderr
    assert expected(project, "src/test/java") == goals(project, "src/main/java/shop/Voucher.java")
    (file,) = search.result["files"]
    summary = f"Tests run: {file['tests']}, Failures: 0, Errors: 0, Skipped: 0"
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
