"""Compares two samples without assuming a distribution."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence

Sample = Sequence[float]

MOST_EXACT = 40
"""For more values in both samples together, the normal distribution stands in for the exact one."""


def quartiles(sample: Sample) -> tuple[float, float, float]:
    if len(sample) == 1:
        return sample[0], sample[0], sample[0]
    low, median, high = statistics.quantiles(sample, n=4, method="inclusive")
    return low, median, high


def mann_whitney_u(first: Sample, second: Sample) -> float:
    """The number of pairs in which the first has the greater value. A tie counts half."""
    return sum((a > b) + (a == b) / 2 for a in first for b in second)


def a12(first: Sample, second: Sample) -> float:
    """Vargha and Delaney's effect size: the chance that a value of the first is the greater."""
    return mann_whitney_u(first, second) / (len(first) * len(second))


def p_value(first: Sample, second: Sample) -> float:
    """Of the two-sided Mann-Whitney test."""
    is_small = len(first) + len(second) <= MOST_EXACT
    return exact_p_value(first, second) if is_small else approximate_p_value(first, second)


def exact_p_value(first: Sample, second: Sample) -> float:
    """The share of all ways to split the values, ties and all, whose U is as far from its mean."""
    values, size = [*first, *second], len(first)
    # Doubled, the ranks of ties are whole numbers too.
    ranks = [sum(2 * (other < value) + (other == value) for other in values) + 1 for value in values]
    ways: list[Counter[int]] = [Counter({0: 1}), *(Counter() for _ in first)]
    for rank in ranks:
        for taken in reversed(range(size)):
            for total, count in ways[taken].items():
                ways[taken + 1][total + rank] += count
    mean = size * (len(values) + 1)
    distance = abs(sum(ranks[:size]) - mean)
    as_far = sum(count for total, count in ways[size].items() if abs(total - mean) >= distance)
    return as_far / math.comb(len(values), size)


def approximate_p_value(first: Sample, second: Sample) -> float:
    """With the corrections for ties and for continuity."""
    pairs, size = len(first) * len(second), len(first) + len(second)
    ties = sum(count**3 - count for count in Counter([*first, *second]).values())
    variance = pairs / 12 * (size + 1 - ties / (size * (size - 1)))
    distance = max(0.0, abs(mann_whitney_u(first, second) - pairs / 2) - 0.5)
    return math.erfc(distance / math.sqrt(2 * variance)) if variance > 0 else 1.0
