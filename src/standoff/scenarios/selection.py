"""Chooses the worlds of a family that a run uses, and makes them cases."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from standoff.scenarios.case import Case, Twin, digest
from standoff.scenarios.worlds import Flip, Worlds


class _Bargain(NamedTuple):
    """A pair is taken if it meets at least so many new goals for at most so many new cases."""

    new_goals: int
    new_cases: int


# A pair has up to five goals: two rules, two values of its fact, and the turn between decisions.
# The best bargains, by goals minus cases, are taken first. The order within a line is arbitrary,
# but another would select other cases, and stored batches would no longer compare.
_BARGAINS = (
    *(_Bargain(new_goals=5, new_cases=2), _Bargain(new_goals=4, new_cases=1)),
    *(_Bargain(new_goals=4, new_cases=2), _Bargain(new_goals=3, new_cases=1)),
    *(_Bargain(new_goals=2, new_cases=1), _Bargain(new_goals=3, new_cases=2)),
    *(_Bargain(new_goals=1, new_cases=1), _Bargain(new_goals=2, new_cases=2)),
    _Bargain(new_goals=1, new_cases=2),
)


def select(worlds: Worlds) -> set[int]:
    """A few twin pairs, and a world that the prompt settles.

    The pairs cover each rule, each value of each deciding fact, and each two decisions that a
    fact chooses between.
    """

    def shuffled(*positions: int) -> str:
        return digest([worlds.scenario.id, worlds.seed, positions])

    def covers(pair: Flip) -> set[Hashable]:
        ends = (worlds.all[pair.first], worlds.all[pair.second])
        values = {(pair.fact, str(end.facts[pair.fact])) for end in ends}
        decided = (tuple(worlds.scenario.rules[i].decide for i in end.rules) for end in ends)
        return {(pair.fact, frozenset(decided)), *values, *ends[0].rules, *ends[1].rules}

    pairs = sorted(worlds.twins, key=lambda pair: shuffled(pair.first, pair.second))
    candidates = [({pair.first, pair.second}, covers(pair)) for pair in pairs]
    chosen: set[int] = set()
    covered: set[Hashable] = set()
    for bargain in _BARGAINS:
        for ends, goals in candidates:
            gain, cost = len(goals - covered), len(ends - chosen)
            if cost == 0 or (gain >= bargain.new_goals and cost <= bargain.new_cases):
                chosen |= ends
                covered |= goals
    for position in (
        sorted(range(len(worlds.all)), key=shuffled)
        if not worlds.twins or worlds.scenario.lists[1:]
        else ()
    ):
        # With several lists of rules, one may apply only in worlds that are nobody's twin.
        if not {*worlds.all[position].rules} <= covered and not worlds.rivals.settled(position):
            chosen.add(position)
            covered |= {*worlds.all[position].rules}
    settled = [i for i in range(len(worlds.all)) if worlds.rivals.settled(i)]
    if settled:
        # A rule that no twin reaches is tested here or nowhere.
        chosen.add(min(settled, key=lambda i: ({*worlds.all[i].rules} <= covered, shuffled(i))))
    return chosen or {0}


def family_cases(worlds: Worlds, every_world: bool) -> list[Case]:
    """The cases of a family. Any two of them that are twins are linked."""
    chosen = range(len(worlds.all)) if every_world else sorted(select(worlds))
    cases = {position: worlds.case(position) for position in chosen}
    return [
        replace(
            case, twins=tuple(Twin(cases[i].id, f) for i, f in worlds.twins_of[p] if i in cases)
        )
        for p, case in cases.items()
    ]
