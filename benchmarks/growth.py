"""Measures what ten times the targets, and ten times the length of a path, cost in time and memory."""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from measuring import header, row
from runner_trial import Trial


def python_targets(count: int) -> str:
    body = "    if a > {0}:\n        return 1 if a == 2 * b else 2\n    return 0\n"
    return "".join(f"def f{n}(a: int, b: int) -> int:\n{body.format(n)}" for n in range(count))


def c_targets(count: int) -> str:
    return "".join(
        f"int f{n}(short a, short b) {{\n if (a > {n})\n  return a == 2 * b ? 1 : 2;\n return 0;\n}}\n"
        for n in range(count)
    )


def java_targets(count: int) -> str:
    methods = c_targets(count).replace("int f", "public static int f")
    return f"public class Subject {{\n{methods}}}\n"


def python_path(length: int) -> str:
    return f"""def f(text: str) -> int:
    if len(text) != {length}:
        return -1
    marks = 0
    for index in range({length}):
        if text[index] == "!":
            marks += 1
    return marks
"""


def c_path(length: int) -> str:
    return f"""void klee_make_symbolic(void *, unsigned long, const char *);
int main(void) {{
    int marks = 0;
    for (int index = 0; index < {length}; index++) {{
        unsigned char byte;
        klee_make_symbolic(&byte, 1, "byte");
        if (byte == '!') marks++;
    }}
    return marks > 3;
}}
"""


def java_path(length: int) -> str:
    return f"""public class Subject {{
    public static int f(String text) {{
        if (text.length() != {length}) return -1;
        int marks = 0;
        for (int index = 0; index < {length}; index++)
            if (text.charAt(index) == '!') marks++;
        return marks;
    }}
}}
"""


TARGETS = ["cover", "--runs", "100", "--out", "tests"]
PATHS = ["check", "--runs", "1000", "--no-fuzz", "--prune", "none"]
# The longer paths are within what a run records.
FAMILIES: list[tuple[str, str, Callable[[int], str], int, list[str]]] = [
    ("targets", "subject.py", python_targets, 100, TARGETS),
    ("targets", "Subject.java", java_targets, 100, TARGETS),
    ("targets", "subject.c", c_targets, 100, TARGETS),
    ("decisions", "subject.py", python_path, 30, PATHS),
    ("decisions", "Subject.java", java_path, 30, PATHS),
    ("decisions", "subject.c", c_path, 1_000, PATHS),
]


def cost(command: list[str], name: str, text: str, repeats: int) -> tuple[float, float]:
    """The medians of the seconds without the solver's, and of the peak in megabytes."""
    trials = [Trial(name, "", seed) for seed in range(repeats)]
    with tempfile.TemporaryDirectory() as folder:
        subject = Path(folder, name)
        subject.write_text(text)
        for trial in trials:
            fixed = ["--seed", str(trial.seed), "--jobs", "1", "--no-store", "--json", "result.json"]
            trial.measure([*command, str(subject), *fixed])
            if trial.error:
                raise SystemExit(f"{name}: {trial.error}")
    seconds = statistics.median(trial.seconds - trial.solver_seconds for trial in trials)
    return seconds, statistics.median(trial.peak_bytes for trial in trials) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pathcomb", default="pathcomb")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    header("subject", "sizes", "seconds", "ratio", "peak MB", "ratio")
    for unit, name, write, size, options in FAMILIES:
        command = [arguments.pathcomb, *options]
        small, large = (cost(command, name, write(it), arguments.repeats) for it in (size, 10 * size))
        times = [f"{small[0]:.2f}, {large[0]:.2f}", f"{large[0] / small[0]:.1f}"]
        peaks = [f"{small[1]:.0f}, {large[1]:.0f}", f"{large[1] / small[1]:.1f}"]
        row(f"`{name}`", f"{size:,} and {10 * size:,} {unit}", *times, *peaks)


if __name__ == "__main__":
    main()
