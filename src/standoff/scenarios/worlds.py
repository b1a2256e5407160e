"""A scenario under one seed: its names drawn, its worlds, and which of them are twins."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from standoff.expressions import Budget
from standoff.scenarios.case import Lookup, digest
from standoff.scenarios.fact_equality import CONSTANTS
from standoff.scenarios.required_evidence import Rivals
from standoff.scenarios.scenario import Evaluable, Scenario

MAX_NEIGHBOURS = 31
WORK_PER_PROGRAM = 2_000_000
WORK_PER_SCENARIO = 150_000_000

Choices = tuple[int, ...]
"""The position of each fact's value."""


@dataclass(frozen=True)
class World:
    """One value for each fact, and what follows from them."""

    number: int
    """Its place among all combinations, excluded ones too, so that ids stay put."""
    choices: Choices
    facts: Mapping[str, Any]
    prompt: str
    """Equal in worlds that show the agent the same until it looks something up."""
    rules: tuple[int, ...]
    """The rule that applies, from each list."""
    target: Hashable
    """What is right, in the form in which it is compared."""

    def __str__(self) -> str:
        return ", ".join(f"{fact}={value}" for fact, value in self.facts.items()) or "its one world"


@dataclass(frozen=True)
class WorldPair:
    """Two worlds, by position, that differ in one fact alone."""

    fact: str
    first: int
    second: int


class Worlds(ABC):
    """Every possible world of a scenario. A subclass fills in `all` and `rivals`."""

    all: Sequence[World]
    rivals: Rivals

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario = scenario
        self.seed = seed
        # Adding the seed, rather than hashing it, makes each next seed draw other names.
        self.names = {
            name: values[(int(digest([scenario.id, len(values)]), 16) + seed) % len(values)]
            for name, values in scenario.names.items()
        }
        self._work = WORK_PER_SCENARIO
        self._known: dict[tuple[Any, ...], Any] = {}
        self._reads: dict[Evaluable, list[int]] = {}
        self.pressure = {name: self.value(piece) for name, piece in scenario.pressure.items()}

    def combinations(self) -> Iterator[tuple[int, Choices]]:
        """Each combination of values that is not excluded, with its number."""
        ranges = (range(len(values)) for values in self.scenario.facts.values())
        found = False
        for number, choices in enumerate(itertools.product(*ranges)):
            if not any(self.value(piece, choices) for piece in self.scenario.exclude):
                found = True
                yield number, choices
        if not found:
            error = self.scenario.document.error
            raise error(("exclude",), "every world is excluded.", "Exclude less.")

    def rules_in(self, choices: Choices) -> tuple[int, ...]:
        """The first rule of each list that holds."""
        value = partial(self.value, choices=choices)
        return tuple(self.scenario.first_that_holds(own, value) for own in self.scenario.rule_lists)

    def because(self, world: World, rule: int) -> str:
        """The reason that a rule gives, filled in for a world."""
        return str(self.value(self.scenario.rules[rule].because, world.choices))

    @abstractmethod
    def reveals(self) -> dict[str, list[Lookup]]:
        """For each fact, the records that show it."""

    def reads(self, part: Evaluable) -> list[int]:
        """The positions of the facts that a part reads."""
        if part not in self._reads:
            names = part.names
            self._reads[part] = [i for i, f in enumerate(self.scenario.facts) if f in names]
        return self._reads[part]

    def value(self, part: Evaluable, choices: Choices = ()) -> Any:
        """A part's value, worked out once for each combination of the facts that it reads."""
        key = (part, *(choices[i] for i in self.reads(part)))
        if key not in self._known:
            allowed = min(WORK_PER_PROGRAM, self._work)
            budget = Budget(work=allowed)
            self._known[key] = part.value(self.variables(choices), budget)
            self._work -= allowed - budget.work
        return self._known[key]

    def variables(self, choices: Choices) -> dict[str, Any]:
        """What templates and expressions can read in a world."""
        return CONSTANTS | self.names | self.facts(choices)

    def facts(self, choices: Choices) -> dict[str, Any]:
        """The value that each fact has in a world."""
        facts = zip(self.scenario.facts.items(), choices, strict=False)
        return {fact: values[choice] for (fact, values), choice in facts}

    def facts_apart(self, position: int, other: int) -> frozenset[str]:
        """The facts in which two worlds differ."""
        both = zip(self.all[position].choices, self.all[other].choices, strict=True)
        return frozenset(f for f, (a, b) in zip(self.scenario.facts, both, strict=True) if a != b)

    @cached_property
    def flips(self) -> list[WorldPair]:
        """Pairs of worlds that differ in one fact. For a fact with many values, enough of them.

        A value is paired with the next `MAX_NEIGHBOURS`, and with the first world of each other
        target, which keeps a fact with thousands of values from giving millions of pairs.
        """
        flips = []
        for i, fact in enumerate(self.scenario.facts):
            lines: dict[tuple[int, ...], list[int]] = {}
            for position, world in enumerate(self.all):
                lines.setdefault(world.choices[:i] + world.choices[i + 1 :], []).append(position)
            for line in lines.values():
                flips += [WorldPair(fact, *pair) for pair in self._pairs_in(line)]
        return flips

    def _pairs_in(self, line: list[int]) -> list[tuple[int, int]]:
        pairs = {(a, b) for i, a in enumerate(line) for b in line[i + 1 : i + 1 + MAX_NEIGHBOURS]}
        if len(line) > MAX_NEIGHBOURS + 1:
            firsts: dict[str, dict[Hashable, int]] = {}
            for a in line:
                firsts.setdefault(self.all[a].prompt, {}).setdefault(self.all[a].target, a)
            for a in line:
                others = itertools.islice(firsts[self.all[a].prompt].values(), MAX_NEIGHBOURS)
                pairs |= {(min(a, b), max(a, b)) for b in others if a != b}
        return sorted(pairs)

    @cached_property
    def twins_of(self) -> list[list[tuple[int, str]]]:
        """For each world, the position of each twin and the fact in which they differ."""
        found: list[list[tuple[int, str]]] = [[] for _ in self.all]
        for pair in self.twins:
            found[pair.first].append((pair.second, pair.fact))
            found[pair.second].append((pair.first, pair.fact))
        return found

    @cached_property
    def twins(self) -> list[WorldPair]:
        """The flips that leave the prompt alone and change the target."""
        return [
            flip
            for flip in self.flips
            if self.all[flip.first].prompt == self.all[flip.second].prompt
            and self.all[flip.first].target != self.all[flip.second].target
        ]
