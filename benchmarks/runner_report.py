"""The trials of a benchmark as tables in Markdown."""

import itertools
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from runner_trial import Trial
from statistics_of_ranks import a12, p_value, quartiles

Measure = Callable[[Trial], float | None]
Groups = dict[tuple[str, str], list[Trial]]

SIGNIFICANCE = 0.05
MOMENTS = [0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000]


def percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None


def mean_coverage(trial: Trial, horizon: float) -> float | None:
    """Over the time up to the horizon. Of two searches that end alike, the faster has more."""
    if not trial.timelines:
        return None
    moments = sorted({0.0, horizon, *(at for file in trial.timelines for at, _ in file)})
    area = sum(trial.lines_at(start) * (end - start) for start, end in itertools.pairwise(moments))
    return percent(area, horizon * trial.lines)


def last_moment(trials: Iterable[Trial]) -> float:
    return max((at for trial in trials for file in trial.timelines for at, _ in file), default=0)


def measures(trials: Sequence[Trial]) -> dict[str, Measure]:
    horizons: dict[str, float] = defaultdict(float)
    for trial in trials:
        horizons[trial.subject] = max(horizons[trial.subject], last_moment([trial]))
    return {
        "coverage %": lambda it: percent(it.covered_lines, it.lines),
        "mean coverage %": lambda it: mean_coverage(it, horizons[it.subject]),
        "findings": lambda it: it.findings,
        "seconds": lambda it: it.seconds,
        "runs/s": lambda it: it.runs / it.seconds,
        "solver %": lambda it: percent(it.solver_seconds, it.solver_seconds + it.run_seconds),
        "cache hits %": lambda it: percent(it.cache_hits, it.queries),
        "peak MB": lambda it: it.peak_bytes / 1e6,
    }


def sample(trials: Iterable[Trial], measure: Measure) -> list[float]:
    return [value for value in map(measure, trials) if value is not None]


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def spread(values: Sequence[float]) -> str:
    if not values:
        return "-"
    low, median, high = map(number, quartiles(values))
    return median if low == high else f"{median} ({low} to {high})"


def table(title: str, note: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    lines = [[" ".join(cell.replace("|", "\\|").split()) for cell in row] for row in rows]
    if lines:
        yield from ["", f"## {title}", "", note, ""]
        yield from (f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *lines])


def report(trials: Sequence[Trial], variants: Sequence[str]) -> Iterator[str]:
    """Each variant is compared with the first."""
    done = [trial for trial in trials if not trial.error]
    groups: Groups = defaultdict(list)
    for trial in sorted(done, key=lambda it: (it.subject, variants.index(it.variant))):
        groups[trial.subject, trial.variant].append(trial)
    named = measures(done)
    yield from _overview(groups, variants, named)
    rows = (
        [*key, str(len(own)), *(spread(sample(own, it)) for it in named.values())]
        for key, own in groups.items()
    )
    note = "The median over the seeds, and the quartiles."
    yield from table("Subjects", note, ["subject", "variant", "seeds", *named], rows)
    yield from _over_time(groups, last_moment(done))
    yield from _comparisons(groups, variants, named)
    failures = ([it.subject, it.variant, str(it.seed), it.error] for it in trials if it.error)
    yield from table(
        "Failed", "These are in no other table.", ["subject", "variant", "seed", "error"], failures
    )


def _overview(groups: Groups, variants: Sequence[str], named: dict[str, Measure]) -> Iterator[str]:
    subjects = {subject for subject, _ in groups if all((subject, it) in groups for it in variants)}

    def cell(variant: str, measure: Measure) -> str:
        samples = (sample(groups[subject, variant], measure) for subject in subjects)
        return spread([statistics.median(values) for values in samples if values])

    rows = ([variant, *(cell(variant, it) for it in named.values())] for variant in variants if subjects)
    note = f"The median and the quartiles of the medians of {len(subjects)} subjects that every variant ran."
    return table("Variants", note, ["variant", *named], rows)


def _over_time(groups: Groups, horizon: float) -> Iterator[str]:
    moments = MOMENTS[: 1 + sum(moment < horizon for moment in MOMENTS)]

    def cell(trials: list[Trial], moment: float) -> str:
        return spread(sample(trials, lambda it: percent(it.lines_at(moment), it.lines)))

    timed = ((key, own) for key, own in groups.items() if any(trial.timelines for trial in own))
    rows = ([*key, *(cell(own, moment) for moment in moments)] for key, own in timed)
    note = "The percentage of the lines that the search had reached, from the start of each file's search."
    return table("Coverage over time", note, ["subject", "variant", *(f"{it:g} s" for it in moments)], rows)


def _comparisons(groups: Groups, variants: Sequence[str], named: dict[str, Measure]) -> Iterator[str]:
    details: list[list[str]] = []
    totals = []
    for variant in variants[1:]:
        subjects = [subject for subject, own in groups if own == variant and (subject, variants[0]) in groups]
        cells = {subject: [subject, variant] for subject in subjects}
        for name, measure in named.items():
            tests = []
            for subject in subjects:
                own, other = (sample(groups[subject, it], measure) for it in (variant, variants[0]))
                tested = [(a12(own, other), p_value(own, other))] if own and other else []
                cells[subject].append("".join(f"{effect:.2f}, p {p:.2g}" for effect, p in tested) or "-")
                tests += tested
            if tests:
                higher = sum(p < SIGNIFICANCE and effect > 0.5 for effect, p in tests)
                lower = sum(p < SIGNIFICANCE and effect < 0.5 for effect, p in tests)
                mean = f"{statistics.fmean(effect for effect, _ in tests):.2f}"
                totals.append([variant, name, mean, *map(str, (higher, lower, len(tests) - higher - lower))])
        details += cells.values()
    note = f"The subjects on which a variant differs from `{variants[0]}` (Mann-Whitney, p < {SIGNIFICANCE})."
    yield from table(
        "Comparison", note, ["variant", "measure", "mean A12", "higher", "lower", "neither"], totals
    )
    note = f"A12, which is the chance that the variant gives a higher value than `{variants[0]}`, and p."
    yield from table("Comparison by subject", note, ["subject", "variant", *named], details)
