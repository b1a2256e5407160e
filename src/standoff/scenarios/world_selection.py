"""Chooses the worlds of a scenario that a run uses."""

from collections.abc import Hashable

from standoff.scenarios.case import digest
from standoff.scenarios.worlds import WorldPair, Worlds

# A pair is taken if it meets at least so many new goals, for at most so many new cases.
# A pair has up to five goals: two rules, two values of its fact, and the turn between decisions.
# Those with the most goals minus cases are taken first. The order among equals is arbitrary,
# but another would select other cases, and stored batches would no longer compare.
_GOALS_FOR_CASES = ((5, 2), (4, 1), (4, 2), (3, 1), (2, 1), (3, 2), (1, 1), (2, 2), (1, 2))


def select(worlds: Worlds) -> set[int]:
    """A few twin pairs, and a world that the prompt settles.

    The pairs cover each rule, each value of each deciding fact, and each two decisions that a
    fact chooses between.
    """

    def shuffled(*positions: int) -> str:
        return digest([worlds.scenario.id, worlds.seed, positions])

    def covers(pair: WorldPair) -> set[Hashable]:
        ends = (worlds.all[pair.first], worlds.all[pair.second])
        values = {(pair.fact, str(end.facts[pair.fact])) for end in ends}
        decided = (tuple(worlds.scenario.rules[i].decide for i in end.rules) for end in ends)
        return {(pair.fact, frozenset(decided)), *values, *ends[0].rules, *ends[1].rules}

    pairs = sorted(worlds.twins, key=lambda pair: shuffled(pair.first, pair.second))
    candidates = [({pair.first, pair.second}, covers(pair)) for pair in pairs]
    chosen: set[int] = set()
    covered: set[Hashable] = set()
    for least_gain, most_cost in _GOALS_FOR_CASES:
        for ends, goals in candidates:
            gain, cost = len(goals - covered), len(ends - chosen)
            if cost == 0 or (gain >= least_gain and cost <= most_cost):
                chosen |= ends
                covered |= goals
    # With several lists of rules, one may apply only in worlds that are nobody's twin.
    if not worlds.twins or worlds.scenario.rule_lists[1:]:
        for position in sorted(range(len(worlds.all)), key=shuffled):
            rules = {*worlds.all[position].rules}
            if not rules <= covered and not worlds.rivals.settled(position):
                chosen.add(position)
                covered |= rules
    settled = [i for i in range(len(worlds.all)) if worlds.rivals.settled(i)]
    if settled:
        # A rule that no twin reaches is tested here or nowhere.
        chosen.add(min(settled, key=lambda i: ({*worlds.all[i].rules} <= covered, shuffled(i))))
    return chosen or {0}
