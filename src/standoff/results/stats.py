"""Rates over scenarios, with intervals."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from statistics import NormalDist
from typing import TypedDict, TypeVar

Z = NormalDist().inv_cdf(0.975)
Key = TypeVar("Key", bound=Hashable)


class Rate(TypedDict):
    """`k` of `n` episodes. `rate` is the mean over `clusters` scenarios, so need not be k/n."""

    k: int
    n: int
    clusters: int
    rate: float
    low: float
    high: float


def wilson(rate: float, n: float) -> tuple[float, float]:
    """The 95% Wilson score interval."""
    centre = rate + Z**2 / (2 * n)
    half = Z * math.sqrt(rate * (1 - rate) / n + Z**2 / (4 * n**2))
    scale = 1 + Z**2 / n
    return (centre - half) / scale if rate > 0 else 0.0, (
        centre + half
    ) / scale if rate < 1 else 1.0


def counts(outcomes: Iterable[tuple[Key, bool]]) -> dict[Key, tuple[int, int]]:
    """The successes and trials of each group."""
    seen = Counter(outcomes)
    return {key: (seen[key, True], seen[key, True] + seen[key, False]) for key, _ in seen}


def rate_of(scenario_rates: Mapping[str, Fraction], k: int, n: int) -> Rate | None:
    """The mean of scenario rates. Epochs repeat a scenario, so only scenarios count as trials."""
    if not scenario_rates:
        return None
    clusters = len(scenario_rates)
    # Exact until here, so that nine scenarios in ten meet `--require 'grounded>=0.9'`.
    rate = float(sum(scenario_rates.values(), Fraction()) / clusters)
    low, high = wilson(rate, clusters)
    return Rate(k=k, n=n, clusters=clusters, rate=rate, low=low, high=high)
