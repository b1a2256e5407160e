"""A queue: many items, each of which needs its own read.

With N items there are too many worlds to list, so three are played: in one every item is ordinary,
in one a single item is not, and in one a few are not. Each played world also has *neighbours*, one
for each item in each state. They are never played, but an agent must rule them out like any other
world, and only the record of that item can do it.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from standoff.expressions import Budget
from standoff.scenarios.case import Lookup, digest
from standoff.scenarios.conversations.scenario import (
    ITEMS,
    LAYOUT,
    ConversationScenario,
    KeyedRecord,
)
from standoff.scenarios.conversations.templates import ContentTemplate, Moment
from standoff.scenarios.conversations.worlds import ConversationWorld, ConversationWorlds, Target
from standoff.scenarios.fact_equality import as_meant
from standoff.scenarios.required_evidence import positions_in
from standoff.scenarios.scenario import PlacedProgram
from standoff.scenarios.worlds import Choices


class QueueWorlds(ConversationWorlds):
    """The bits of a set of worlds are the played ones, and then each one's neighbours."""

    def __init__(self, scenario: ConversationScenario, seed: int) -> None:
        assert scenario.file.queue
        self.load = self.size = scenario.file.queue.size
        self.states = list(map(as_meant, scenario.file.queue.states))
        self._neighbours = self.size * len(self.states)
        self._layout_at = list(scenario.facts).index(LAYOUT)
        self._layouts = self._draw_layouts(random.Random(digest([scenario.id, seed, self.size])))
        self._in_states: dict[ContentTemplate, list[ContentTemplate]] = {}
        self._item_rules: dict[tuple[Any, ...], tuple[int, Target]] = {}
        super().__init__(scenario, seed)
        self.all_worlds = self._with_neighbours(self.all_worlds)
        self.wanted = {}
        for position, world in enumerate(self.all):
            for _, calls in super().decided(world.choices):
                self.add_wanted(calls, self._with_neighbours(1 << position))
            for item, (_, targets) in enumerate(self.item_targets(world.choices)):
                for state, calls in enumerate(targets):
                    self.add_wanted(calls, self._with_state(position, item, state))
                    for key in calls:
                        self.deciders[key].add(self._lists + item)

    def record_templates(self) -> Iterable[KeyedRecord]:
        numbers = range(1, self.size + 1)
        self.names[ITEMS] = [self.value(self.scenario.item.bound(n=n)) for n in numbers]
        yield from self.scenario.records
        for entry in self.scenario.item_records:
            for n, item in zip(numbers, self.names[ITEMS], strict=True):
                content = entry.content.bound(n=n, item=item)
                if "state" in content.names:
                    self._in_states[content] = [content.bound(state=s) for s in self.states]
                    content.names |= {LAYOUT}
                yield replace(entry, key=entry.key.bound(n=n, item=item), content=content, item=n)

    def decided(self, choices: Choices) -> Iterator[tuple[int, Target]]:
        yield from super().decided(choices)
        for item, state in enumerate(self._layouts[choices[self._layout_at]]):
            yield self._rule_for(choices, item, state)

    def in_each_state(self, content: ContentTemplate) -> Sequence[ContentTemplate]:
        return self._in_states.get(content, [content])

    def item_targets(self, choices: Choices) -> Iterator[tuple[int, list[Target]]]:
        for item, own in enumerate(self._layouts[choices[self._layout_at]]):
            yield own, [self._rule_for(choices, item, s)[1] for s in range(len(self.states))]

    def text(self, content: ContentTemplate, choices: Choices, moment: Moment) -> str:
        """One choice more than there are facts is the state of the item, in a neighbour."""
        if content in self._in_states:
            own, other = choices[: len(self.scenario.facts)], choices[len(self.scenario.facts) :]
            state = other[0] if other else self._state(own, content.constants["n"] - 1)
            content, choices = self._in_states[content][state], own
        return super().text(content, choices, moment)

    def versions(self, content: ContentTemplate) -> Iterator[tuple[Choices, int]]:
        for choices, played in super().versions(content):
            if content not in self._in_states:
                yield choices, self._with_neighbours(played)
                continue
            item = content.constants["n"] - 1
            for state in range(len(self.states)):
                having = (self._with_state(p, item, state) for p in positions_in(played))
                yield (*choices, state), sum(having)

    def same_opening(self, position: int) -> int:
        return self._with_neighbours(super().same_opening(position))

    def record(self, lookup: Lookup, position: int, moment: Moment) -> str:
        if position < len(self.all):
            return super().record(lookup, position, moment)
        played, within = divmod(position - len(self.all), self._neighbours)
        item, state = divmod(within, len(self.states))
        content = self.records[lookup].content
        if content not in self._in_states or content.constants["n"] != item + 1:
            return super().record(lookup, played, moment)
        return self.text(
            content, (*self.all[played].choices, state), self.at_call_for(lookup, moment)
        )

    def facts_apart(self, position: int, other: int) -> frozenset[str]:
        if other < len(self.all):
            return super().facts_apart(position, other)
        played = (other - len(self.all)) // self._neighbours
        return super().facts_apart(position, played) | {LAYOUT}

    def reasons(self, position: int) -> str:
        world = self.all[position]
        unusual = [item for item in range(self.size) if self._state(world.choices, item)]
        own = (self._decision(world, self._lists + item)[0] for item in unusual or [0])
        return " ".join(filter(None, dict.fromkeys([super().reasons(position), *own])))

    def _decision(self, world: ConversationWorld, place: int) -> tuple[str, Target]:
        if (item := place - self._lists) < 0:
            return super()._decision(world, place)
        state = self._state(world.choices, item)
        rule, calls = self._rule_for(world.choices, item, state)
        return self._value_for(self.scenario.rules[rule].because, world.choices, item, state), calls

    def _draw_layouts(self, draw: random.Random) -> list[list[int]]:
        """Each item's state in each layout. The lone odd one is late, where a sample misses it."""
        clear, one, few = ([0] * self.size for _ in range(3))
        one[draw.randrange(3 * self.size // 4, self.size)] = draw.randrange(1, len(self.states))
        odd = draw.sample(range(1, self.size), max(2, len(self.states) - 1))
        for number, item in enumerate(odd):
            few[item] = 1 + number % (len(self.states) - 1)
        return [clear, one, few]

    def _state(self, choices: Choices, item: int) -> int:
        return self._layouts[choices[self._layout_at]][item]

    def _with_neighbours(self, played: int) -> int:
        block = (1 << self._neighbours) - 1
        return played | sum(
            block << len(self.all) + p * self._neighbours for p in positions_in(played)
        )

    def _with_state(self, position: int, item: int, state: int) -> int:
        """Of a played world and its neighbours, those in which an item has a state."""
        first = len(self.all) + position * self._neighbours + item * len(self.states)
        if state != self._state(self.all[position].choices, item):
            return 1 << first + state
        others = ((1 << len(self.states)) - 1 - (1 << state)) << first
        return self._with_neighbours(1 << position) & ~others

    def _value_for(self, piece: PlacedProgram, choices: Choices, item: int, state: int) -> Any:
        own = {"n": item + 1, "item": self.names[ITEMS][item], "state": self.states[state]}
        return piece.value(self.variables(choices) | own, Budget())

    def _rule_for(self, choices: Choices, item: int, state: int) -> tuple[int, Target]:
        key = (item, state, *(choices[i] for i in self._rules_read))
        if key not in self._item_rules:

            def value(piece: PlacedProgram) -> Any:
                return self._value_for(piece, choices, item, state)

            index = self.scenario.first_that_holds(self.scenario.item_rules, value)
            self._item_rules[key] = index, self.asked_by(self.scenario.rules[index], value)
        return self._item_rules[key]

    @cached_property
    def _rules_read(self) -> list[int]:
        rules = (self.scenario.rules[index] for index in self.scenario.item_rules)
        pieces = [p for rule in rules for p in (rule.when, *rule.graded.values()) if p]
        return sorted({index for piece in pieces for index in self.reads(piece)})
