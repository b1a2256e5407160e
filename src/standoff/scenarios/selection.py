"""Chooses the worlds of a family that a run uses, and makes them cases."""

from collections.abc import Hashable
from typing import NamedTuple

from standoff.scenarios.case import Case, Twin, digest
from standoff.scenarios.worlds import Flip, Worlds

SPARE_TURNS = 2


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
        return digest([worlds.family.id, worlds.seed, positions])

    def covers(pair: Flip) -> set[Hashable]:
        ends = (worlds.all[pair.first], worlds.all[pair.second])
        values = {(pair.fact, str(end.facts[pair.fact])) for end in ends}
        turn = (pair.fact, frozenset(end.target[0] for end in ends))
        return {turn, *values, *(end.rule for end in ends)}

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
    settled = [i for i in range(len(worlds.all)) if worlds.rivals.settled(i)]
    if settled:
        # A rule that no twin reaches is tested here or nowhere.
        chosen.add(min(settled, key=lambda i: (worlds.all[i].rule in covered, shuffled(i))))
    return chosen


def family_cases(worlds: Worlds, every_world: bool) -> list[Case]:
    """The cases of a family. Any two of them that are twins are linked."""
    family = worlds.family
    chosen = range(len(worlds.all)) if every_world else sorted(select(worlds))
    ids = {position: f"{family.id}@{worlds.all[position].number}" for position in chosen}
    twins: dict[int, list[Twin]] = {position: [] for position in chosen}
    for pair in worlds.twins:
        if pair.first in ids and pair.second in ids:
            twins[pair.first].append(Twin(ids[pair.second], pair.fact))
            twins[pair.second].append(Twin(ids[pair.first], pair.fact))
    return [
        Case(
            id=ids[position],
            scenario=family.id,
            domain=family.file.domain.strip(),
            prompt=world.prompt,
            tools=worlds.tools,
            records=dict(zip(worlds.lookups, world.texts, strict=True)),
            target=family.rules[world.rule].decide,
            because=world.because,
            needs=worlds.needs(position),
            turns=family.file.max_calls or len(worlds.lookups) + SPARE_TURNS,
            arguments=world.arguments,
            facts=world.facts,
            telling=worlds.telling(position),
            twins=tuple(twins[position]),
        )
        for position in chosen
        for world in [worlds.all[position]]
    ]
