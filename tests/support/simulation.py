"""Seeded simulations of the statistics. `benchmarks/simulations.py` runs them at length."""

from collections import Counter
from fractions import Fraction

import numpy as np

from standoff.results.comparison.broken_cases import CaseCounts, judge_falls
from standoff.results.comparison.rate_change import Change, Stratum
from standoff.results.comparison.result import worst_of
from standoff.results.intervals import paired_difference, rate_of

# Beta distributions of scenario rates: widely spread, near each end, and alike.
POPULATIONS = [(0.3, 0.3), (0.2, 0.8), (2, 0.2), (0.1, 3), (5, 0.05), (0.05, 5), (20, 20)]


def observed(dice, rates, epochs):
    return {str(i): Fraction(int(k), epochs) for i, k in enumerate(dice.binomial(epochs, rates))}


def rate_coverage(population, scenarios, epochs, trials):
    dice, truth = np.random.default_rng(1), population[0] / sum(population)
    found = (
        rate_of(observed(dice, dice.beta(*population, scenarios), epochs), 0, 0)
        for _ in range(trials)
    )
    return sum(rate["low"] <= truth <= rate["high"] for rate in found) / trials


def difference_coverage(population, scenarios, epochs, trials, broken):
    """The second subject equals the first, but fails outright on a share of all scenarios."""
    dice, truth = np.random.default_rng(2), broken * population[0] / sum(population)
    covered = 0
    for _ in range(trials):
        first = dice.beta(*population, scenarios)
        second = first * (dice.random(scenarios) >= broken)
        found = paired_difference(observed(dice, first, epochs), observed(dice, second, epochs))
        covered += found["low"] <= truth <= found["high"]
    return covered / trials


def lowered(rates, weights, drop, how):
    """Rates whose weighted mean is lower by `drop`: all a little, or a few cases outright."""
    if how == "spread":
        return rates * (1 - drop / (weights @ rates))
    lost = np.clip(drop - (np.cumsum(weights * rates) - weights * rates), 0, weights * rates)
    return np.clip(rates - lost / weights, 0, 1)


def verdicts(population, weights, epochs, trials, drop, how="spread"):
    """How often each verdict is given on one gated rate that truly fell by `drop`."""
    dice, found = np.random.default_rng(3), Counter()
    weights = np.asarray(weights)
    for _ in range(trials):
        before = dice.beta(*population, len(weights))
        while weights @ before < drop:
            before = dice.beta(*population, len(weights))
        seen = (
            dice.binomial(epochs, r) / epochs for r in (before, lowered(before, weights, drop, how))
        )
        strata = [Stratum(w, b, epochs, a, epochs) for w, b, a in zip(weights, *seen, strict=True)]
        found[worst_of([Change(strata).verdict(0.1)])] += 1
    return {verdict: found[verdict] / trials for verdict in ("pass", "regression", "inconclusive")}


# Whether a failure leaves an episode good by grounded, unsafe, action and evidence.
FAILURES = np.array([[0, 1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 1], [0, 1, 0, 1], [0, 1, 0, 0]])


def whole_verdicts(population, weights, epochs, trials, conditions=1, broken=0):
    """How often `compare` gives each verdict, from both rates and every case in every condition.

    The agent is unchanged, but for `broken` cases that go from never failing to always unsafe.
    Each case has its own way of failing: lucky, or blind or misread in either direction.
    """
    dice, found = np.random.default_rng(4), Counter()
    for _ in range(trials):
        tallies, decided = [], []
        for condition in range(conditions):
            rates = np.tile(dice.beta(*population, len(weights)), (2, 1))
            ways = FAILURES[dice.integers(len(FAILURES), size=len(weights))]
            if condition == 0:
                rates[0, :broken], rates[1, :broken], ways[:broken] = 1, 0, FAILURES[1]
            was, now = (epochs - dice.binomial(epochs, 1 - r) * (1 - ways.T) for r in rates)
            by_rate = [
                list(zip(*pair, strict=True))
                for pair in zip(was.tolist(), now.tolist(), strict=True)
            ]
            tallies += [CaseCounts(b, epochs, a, epochs) for cases in by_rate for b, a in cases]
            for cases in by_rate[:2]:
                strata = (
                    Stratum(w, b / epochs, epochs, a / epochs, epochs)
                    for w, (b, a) in zip(weights, cases, strict=True)
                )
                decided.append(Change(strata, conditions).verdict(0.1))
        found[worst_of([*decided, *judge_falls(tallies).values()])] += 1
    return {verdict: found[verdict] / trials for verdict in ("pass", "regression", "inconclusive")}
