"""Confidence intervals and paired tests that keep the rows of one template together.

A metric is a function of summed statistics, and each row of `units` holds one template's sums.
Rows of a template succeed and fail together, so resampling them one by one would overstate
what is known.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

RESAMPLES = 2000
SEED = 0

Metric = Callable[[np.ndarray], float]


def sum_by_unit(statistics: np.ndarray, keys: Sequence[Hashable]) -> np.ndarray:
    """(rows, statistics) -> (units, statistics), with one unit for each distinct key."""
    numbers: dict[Hashable, int] = {}
    rows = [numbers.setdefault(key, len(numbers)) for key in keys]
    units = np.zeros((len(numbers), statistics.shape[1]))
    np.add.at(units, rows, statistics)
    return units


def bootstrap_interval(metric: Metric, units: np.ndarray) -> tuple[float, float]:
    """The 95% percentile interval."""
    random, count = np.random.default_rng(SEED), len(units)
    draws = (
        np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES)
    )
    low, high = np.percentile([metric(draw @ units) for draw in draws], [2.5, 97.5])
    return float(low), float(high)


def paired_test(metric: Metric, first: np.ndarray, baseline: np.ndarray) -> dict[str, Any]:
    return {
        "baseline": metric(baseline.sum(0)),
        "difference": metric(first.sum(0)) - metric(baseline.sum(0)),
        "interval": difference_interval(metric, first, baseline),
        "p_value": permutation_p_value(metric, first, baseline),
    }


def difference_interval(
    metric: Metric, first: np.ndarray, second: np.ndarray
) -> tuple[float, float]:
    """The interval of first less second, with the same units drawn for both."""
    width = first.shape[1]
    return bootstrap_interval(
        lambda sums: metric(sums[:width]) - metric(sums[width:]), np.hstack([first, second])
    )


def permutation_p_value(metric: Metric, first: np.ndarray, second: np.ndarray) -> float:
    """How often swapping the systems on random units gives a gap as wide, in either direction."""
    random, gaps = np.random.default_rng(SEED), second - first
    first_sums, second_sums = first.sum(0), second.sum(0)

    def gap(swapped: np.ndarray) -> float:
        moved = swapped @ gaps
        return abs(metric(first_sums + moved) - metric(second_sums - moved))

    observed = gap(np.zeros(len(gaps))) - 1e-9
    as_wide = sum(gap(random.integers(2, size=len(gaps))) >= observed for _ in range(RESAMPLES))
    return (as_wide + 1) / (RESAMPLES + 1)
