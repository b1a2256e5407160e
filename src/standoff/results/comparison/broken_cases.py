"""Whether single cases have broken, which a rate over a large suite would hide.

Each fall gets Fisher's exact test. The tests are weighed together by Heyse's discrete form of
Simes's rule, in which a case that could not have fallen so far by chance costs the others nothing.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import comb
from typing import NamedTuple

from standoff.results.comparison.result import GateVerdict

BROKEN_P = 0.03
"""This test's part of the 5% of false regressions. The rates have the rest."""
SUSPECT_P = 0.1
SUSPECT_EPOCHS = 5
"""A case that goes from always good to never good over this many epochs cannot pass."""


class CaseCounts(NamedTuple):
    """For one case and one rate, the good episodes and the epochs in each batch."""

    before: int
    epochs_before: int
    after: int
    epochs_after: int

    @property
    def loss(self) -> float:
        """The share of good episodes that was lost."""
        lost = self.before * self.epochs_after - self.after * self.epochs_before
        return lost / (self.epochs_before * self.epochs_after)


def judge_falls(tallies: Sequence[CaseCounts]) -> dict[CaseCounts, GateVerdict]:
    """The falls that are regressions, and those that are too suspect to pass."""
    repeats = Counter(tallies)
    falls = {tally: _tail_chances(tally)[tally.after] for tally in repeats if tally.loss >= 0.5}
    found: dict[CaseCounts, GateVerdict] = {}
    chance = 1.0
    for tally, p in sorted(falls.items(), key=lambda fall: -fall[1]):
        expected = sum(
            n * max((tail for tail in _tail_chances(other).values() if tail <= p), default=0)
            for other, n in repeats.items()
        )
        chance = min(chance, expected / sum(repeats[other] for other in falls if falls[other] <= p))
        if chance <= BROKEN_P:
            found[tally] = "regression"
        elif chance <= SUSPECT_P or (tally.loss == 1 and tally.epochs_after >= SUSPECT_EPOCHS):
            found[tally] = "inconclusive"
    return found


@cache
def _tail_chances(tally: CaseCounts) -> dict[int, float]:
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
