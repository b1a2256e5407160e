"""Whether single cases have broken, which a rate over a large suite would hide.

Each fall gets Fisher's exact test. The tests are weighed together by Heyse's discrete form of
Simes's rule, in which a case that could not have fallen so far by chance costs the others nothing.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import comb
from typing import NamedTuple

from standoff.results.comparison.rate_change import GateVerdict

BROKEN = 0.03
"""This test's part of the 5% of false regressions. The rates have the rest."""
SUSPECT = 0.1
TELLING_EPOCHS = 5


class CaseCounts(NamedTuple):
    """The good episodes of one case by one rate, and its epochs, in each batch."""

    before: int
    epochs_before: int
    after: int
    epochs_after: int

    @property
    def loss(self) -> float:
        """The share of good episodes that was lost."""
        lost = self.before * self.epochs_after - self.after * self.epochs_before
        return lost / (self.epochs_before * self.epochs_after)


def breakages(tallies: Sequence[CaseCounts]) -> dict[CaseCounts, GateVerdict]:
    """The falls that are regressions, and those that are too suspect to pass."""
    alike = Counter(tallies)
    falls = {tally: _tails(tally)[tally.after] for tally in alike if tally.loss >= 0.5}
    found: dict[CaseCounts, GateVerdict] = {}
    chance = 1.0
    for tally, p in sorted(falls.items(), key=lambda fall: -fall[1]):
        expected = sum(
            n * max((tail for tail in _tails(other).values() if tail <= p), default=0)
            for other, n in alike.items()
        )
        chance = min(chance, expected / sum(alike[other] for other in falls if falls[other] <= p))
        if chance <= BROKEN:
            found[tally] = "regression"
        elif chance <= SUSPECT or (tally.loss == 1 and tally.epochs_after >= TELLING_EPOCHS):
            found[tally] = "inconclusive"
    return found


@cache
def _tails(tally: CaseCounts) -> dict[int, float]:
    """Were the good episodes dealt at random, the chance that AFTER gets as few as each count.

    Only the counts that would be a loss of half or more are given.
    """
    _, m, _, n = tally
    good = tally.before + tally.after
    tails, ways = {}, 0
    for after in range(max(good - m, 0), n + 1):
        if CaseCounts(good - after, m, after, n).loss < 0.5:
            break
        ways += comb(n, after) * comb(m, good - after)
        tails[after] = ways / comb(m + n, good)
    return tails
