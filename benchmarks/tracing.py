"""Times Python functions as pathcomb traces them, and plainly, in the interpreter of this script."""

import argparse
import functools
import runpy
import statistics
import sys
import timeit

from measuring import SUBJECTS, header, measure, row, summary

KERNELS = SUBJECTS / "tracing" / "kernels.py"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pathcomb", default="pathcomb")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    header("function", "plain, µs", "traced, µs", "ratio")
    ratios = []
    for kernel in runpy.run_path(str(KERNELS))["KERNELS"]:
        plain, traced = [], []
        for _ in range(arguments.repeats):
            plain.append(timeit.timeit(functools.partial(kernel, (1, 0) * 4), number=200) / 200)
            command = [arguments.pathcomb, "check", f"{KERNELS}::{kernel.__name__}"]
            run = measure(command, "--no-fuzz", "--runs", "256", "--python", sys.executable)
            traced.append(run.total("run_seconds") / run.total("traced_runs"))
        medians = [statistics.median(plain), statistics.median(traced)]
        ratios.append(medians[1] / medians[0])
        row(f"`{kernel.__name__}`", *(f"{it * 1e6:,.0f}" for it in medians), f"{ratios[-1]:.1f}")
    summary(ratios)


if __name__ == "__main__":
    main()
