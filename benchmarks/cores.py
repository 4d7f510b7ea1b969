"""Compares the runs that one core and several make in a second of the same command."""

import argparse
import statistics

from measuring import header, measure, row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "command", nargs=argparse.REMAINDER, help="pathcomb and its arguments, with absolute paths"
    )
    arguments = parser.parse_args()
    command = arguments.command or parser.error("name the command")
    header("seed", "runs/s, one core", f"runs/s, {arguments.jobs} cores", "ratio", "ratio of traced runs/s")
    ratios = []
    for seed in range(arguments.seeds):
        runs = [measure(command, "--seed", str(seed), "--jobs", str(jobs)) for jobs in (1, arguments.jobs)]
        rates, traced = (
            [run.total(field) / run.seconds for run in runs] for field in ("runs", "traced_runs")
        )
        ratios.append(rates[1] / rates[0])
        of_traced = f"{traced[1] / traced[0]:.2f}" if traced[0] else ""
        row(seed, *(f"{rate:,.0f}" for rate in rates), f"{ratios[-1]:.2f}", of_traced)
    print(f"\nMedian ratio: {statistics.median(ratios):.2f}")


if __name__ == "__main__":
    main()
