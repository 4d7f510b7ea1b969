"""Drives the installed program on Java, and runs the tests that it writes with JUnit."""

import re
from pathlib import Path

from harness import required

LAUNCHER = "org.junit.platform.console.ConsoleLauncher"
RANDOM_ORDER = "junit.jupiter.testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random"


def jdks():
    """The most used and the newest supported JDK."""
    return [Path(home) for home in required("PATHCOMB_TEST_JDKS").split(":")]


def use_jdk(project, index=0):
    project.environment["JAVA_HOME"] = str(jdks()[index])
    return project


def tool(project, name):
    return Path(project.environment["JAVA_HOME"], "bin", name)


def compile_java(project, *arguments):
    project.run(tool(project, "javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none", *arguments)


def run_junit(project, *class_path, orders=1, status=0):
    """Compiles all the project's sources, and runs its tests in as many random orders."""
    path = ":".join(["built", required("PATHCOMB_TEST_JUNIT"), *class_path])
    compile_java(project, "-d", "built", "-cp", path, *project.root.rglob("*.java"))
    java = [tool(project, "java"), "-ea", "-XX:TieredStopAtLevel=1", "-cp", path, LAUNCHER]
    options = ["--scan-classpath", "built", "--fail-if-no-tests", "--config", RANDOM_ORDER]
    for seed in range(orders):
        seeded = ["--config", f"junit.jupiter.execution.order.random.seed={seed}"]
        project.run(*java, "execute", *options, *seeded, status=status)


def goals(project, *files):
    """The strings that the sources mark as goals."""
    return {goal for file in files for goal in re.findall(r'"(GOAL [^"]*)"', project.read(file))}


def expected(project, folder="tests"):
    """The goals that the written tests expect."""
    texts = (path.read_text() for path in (project / folder).rglob("*Test.java"))
    return {goal for text in texts for goal in re.findall(r'assertEquals\("(GOAL [^"]*)"', text)}
