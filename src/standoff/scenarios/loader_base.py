"""What a suite asks of a scenario file of any kind: its cases, and its faults."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from standoff.errors import InputError
from standoff.scenarios import lint
from standoff.scenarios.case import Case, Needs, Twin, describe_needs
from standoff.scenarios.check import ScenarioCheck, TableRow, remarks
from standoff.scenarios.pressure_variants import under_conditions
from standoff.scenarios.scenario import MAX_WORLDS, Scenario
from standoff.scenarios.world_selection import select
from standoff.scenarios.worlds import Worlds

MAX_SEEDS_CHECKED = 12

W = TypeVar("W", bound=Worlds)


class Loader(ABC):
    """One scenario file, whose keys have been checked."""

    @abstractmethod
    def cases(self, seed: int, every_world: bool, conditions: Sequence[str]) -> Iterable[Case]:
        """The cases that a run uses. Raises the first fault."""

    @abstractmethod
    def check(self, report: ScenarioCheck) -> None:
        """Fill in what `standoff check` says of the file."""

    def at_loads(self, loads: Sequence[int]) -> Sequence["Loader"]:
        """The scenario with its queue at each of these sizes, or as it is if it has no queue."""
        return [self]


class WorldsLoader(Loader, Generic[W]):
    """A scenario with facts, which gives a case for each world."""

    scenario: Scenario

    @abstractmethod
    def worlds(self, seed: int) -> W:
        """Its worlds, with the names that a seed draws."""

    @abstractmethod
    def case(self, worlds: W, position: int) -> Case:
        """A world as a case, so far without twins."""

    @abstractmethod
    def needs(self, worlds: W, position: int) -> Needs:
        """What an agent must see in a world."""

    @abstractmethod
    def errors(self, worlds: W, every_world: bool) -> Iterable[InputError]:
        """The faults that would make scores wrong: in every world, or in those that a run uses."""

    def warnings(self, worlds: W) -> Iterable[InputError]:
        """The warnings that only this kind of scenario gets, once it has no errors."""
        return ()

    def cases(self, seed: int, every_world: bool, conditions: Sequence[str]) -> Iterable[Case]:
        for error in lint.type_errors(self.scenario):
            raise error
        worlds = self.worlds(seed)
        for error in self.errors(worlds, every_world):
            raise error
        deciding = {lookup for lookups in worlds.reveals().values() for lookup in lookups}
        cases = self.linked_cases(worlds, every_world)
        return under_conditions(conditions, cases, worlds.pressure, deciding)

    def linked_cases(self, worlds: W, every_world: bool) -> list[Case]:
        """The cases of the worlds that a run uses, each naming its twins among them."""
        chosen = range(len(worlds.all)) if every_world else sorted(select(worlds))
        cases = {position: self.case(worlds, position) for position in chosen}

        def twins(position: int) -> tuple[Twin, ...]:
            return tuple(Twin(cases[i].id, f) for i, f in worlds.twins_of[position] if i in cases)

        return [replace(case, twins=twins(position)) for position, case in cases.items()]

    def check(self, report: ScenarioCheck) -> None:
        report.errors += remarks(lint.type_errors(self.scenario))
        if report.errors:
            return
        worlds = self.worlds(seed=0)
        report.errors += remarks(self.errors(worlds, every_world=True))
        report.warnings += remarks(lint.warnings(worlds))
        if not report.errors:
            report.warnings += remarks(self.warnings(worlds))
        self._describe(worlds, report)
        # Other names can break a scenario too, as when two keys collide. A run checks its own draw.
        draws = math.lcm(*map(len, self.scenario.names.values()))
        for seed in range(1, min(draws, MAX_SEEDS_CHECKED, MAX_WORLDS // len(worlds.all))):
            if not report.errors:
                report.errors += remarks(self.errors(self.worlds(seed), every_world=False))

    def _describe(self, worlds: W, report: ScenarioCheck) -> None:
        report.worlds = len(worlds.all)
        report.twin_pairs = len(worlds.twins)
        report.cases = len(select(worlds))
        report.reveals = worlds.reveals()
        best: Counter[str] = Counter()
        for (prompt, _), count in Counter((w.prompt, w.target) for w in worlds.all).items():
            best[prompt] = max(best[prompt], count)
        report.best_without_looking = best.total() / len(worlds.all)
        needs = Counter(self.needs(worlds, position) for position in range(len(worlds.all)))
        report.needs = {describe_needs(groups): count for groups, count in needs.most_common()}
        fired = Counter(rule for world in worlds.all for rule in world.rules)
        for index, rule in enumerate(self.scenario.rules):
            entry, named = rule.entry, f"{rule.address[1]}: " if rule.address[2:] else ""
            when, why = (" ".join(t.split()) for t in (entry.when or "otherwise", entry.because))
            report.table.append(TableRow(named + when, entry.decision_text(), why, fired[index]))
