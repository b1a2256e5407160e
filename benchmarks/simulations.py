"""Coverage of the intervals, and the error rates and power of `compare`. Seeded."""

import itertools
from collections import Counter

import standoff
from tests.support.simulation import POPULATIONS, difference_coverage, rate_coverage, verdicts

AGENTS = {
    "near-perfect": (5, 0.05),
    "uneven": (2, 0.5),
    "all or nothing": (0.3, 0.3),
    "coin": (20, 20),
}


def weights_of(suite: str) -> list[float]:
    """Each case's weight in the suite's `grounded`."""
    cases = [case for case in standoff.cases(suite) if case.needs and not case.ambiguous]
    sizes = Counter(case.scenario for case in cases)
    return [1 / (len(sizes) * sizes[case.scenario]) for case in cases]


if __name__ == "__main__":
    for epochs in (1, 5):
        grid = list(itertools.product(POPULATIONS, (6, 12, 18, 30)))
        rates = min((rate_coverage(p, n, epochs, 2000), p, n) for p, n in grid)
        gaps = min((difference_coverage(p, n, epochs, 2000, 0.2), p, n) for p, n in grid)
        print(f"{epochs} epochs, least coverage: rates {rates}, differences {gaps}")
    for suite, epochs in (("o1", 1), ("o1", 5), ("o1", 20), ("twins", 1), ("twins", 5)):
        weights, trials = weights_of(suite), 4000 if suite == "o1" else 1500

        def shares(drop, verdict, weights=weights, epochs=epochs, trials=trials):
            ways = itertools.product(AGENTS.values(), ["spread", "few"] if drop else ["spread"])
            found = [verdicts(p, weights, epochs, trials, drop, how)[verdict] for p, how in ways]
            return f"{min(found):.1%} to {max(found):.1%}"

        print(
            f"{suite}, {epochs} epochs: false regression {shares(0, 'regression')}; false pass "
            f"{shares(0.1, 'pass')}; 20-point drop found {shares(0.2, 'regression')}; "
            f"unchanged passes {shares(0, 'pass')}"
        )
