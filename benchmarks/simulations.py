"""Coverage of the intervals, and the error rates and power of `compare`. Seeded."""

import itertools
from collections import Counter

import standoff
from tests.support.simulation import (
    POPULATIONS,
    difference_coverage,
    rate_coverage,
    verdicts,
    whole_verdicts,
)

AGENTS = {
    "near-perfect": (5, 0.05),
    "uneven": (2, 0.5),
    "all or nothing": (0.3, 0.3),
    "coin": (20, 20),
}
RUNS = [("o1", 1), ("o1", 5), ("o1", 20), ("twins", 1), ("twins", 5)]
WHOLE_RUNS = [*((*run, 1) for run in RUNS), ("twins", 12, 1), ("o1", 1, 7), ("o1", 5, 7)]


def weights_of(suite: str) -> list[float]:
    """Each case's weight in the suite's `grounded`."""
    cases = [case for case in standoff.cases(suite) if case.needs and not case.ambiguous]
    sizes = Counter(case.scenario for case in cases)
    return [1 / (len(sizes) * sizes[case.scenario]) for case in cases]


def span(shares: list[dict[str, float]], verdict: str) -> str:
    """The least and the most often that a verdict was given."""
    found = [share[verdict] for share in shares]
    return f"{min(found):.1%} to {max(found):.1%}"


def coverage(epochs: int) -> str:
    """The least coverage of each kind of interval."""
    grid = list(itertools.product(POPULATIONS, (6, 12, 18, 30)))
    rates = min((rate_coverage(p, n, epochs, 2000), p, n) for p, n in grid)
    gaps = min((difference_coverage(p, n, epochs, 2000, 0.2), p, n) for p, n in grid)
    return f"{epochs} epochs, least coverage: rates {rates}, differences {gaps}"


def one_rate(suite: str, epochs: int) -> str:
    """What the test of one rate makes of a true drop."""
    weights, trials = weights_of(suite), 4000 if suite == "o1" else 1500
    ways = list(itertools.product(AGENTS.values(), ["spread", "few"]))
    by_margin, by_twice = (
        [verdicts(p, weights, epochs, trials, drop, how) for p, how in ways] for drop in (0.1, 0.2)
    )
    return (
        f"{suite}, {epochs} epochs: false pass {span(by_margin, 'pass')}; "
        f"20-point drop found {span(by_twice, 'regression')}"
    )


def whole(suite: str, epochs: int, conditions: int) -> str:
    """What the whole verdict makes of an unchanged agent, and of one broken case."""
    weights, trials = weights_of(suite), 2000 if suite == "o1" else 500
    same, broken = (
        [whole_verdicts(p, weights, epochs, n, conditions, cases) for p in AGENTS.values()]
        for cases, n in ((0, trials), (1, trials // 5))
    )
    return (
        f"{suite}, {epochs} epochs, {conditions} conditions: unchanged, regression "
        f"{span(same, 'regression')}, pass {span(same, 'pass')}; one broken case, regression "
        f"{span(broken, 'regression')}, pass {span(broken, 'pass')}"
    )


if __name__ == "__main__":
    for epochs in (1, 5):
        print(coverage(epochs))
    for run in RUNS:
        print(one_rate(*run))
    for run in WHOLE_RUNS:
        print(whole(*run))
