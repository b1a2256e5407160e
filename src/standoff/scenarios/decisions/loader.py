"""Makes the cases of a family, and finds the faults that would make their scores wrong."""

import re
from collections.abc import Iterator
from functools import cache

from standoff.errors import InputError
from standoff.inputs.yamlfile import Document
from standoff.scenarios.arguments import fold, split_key
from standoff.scenarios.case import Lookup, Needs
from standoff.scenarios.decisions.case import DecisionCase
from standoff.scenarios.decisions.family import Family
from standoff.scenarios.decisions.worlds import FamilyWorlds
from standoff.scenarios.lint import unfired_rules
from standoff.scenarios.loader_base import WorldsLoader

SPARE_TURNS = 2


class FamilyLoader(WorldsLoader[FamilyWorlds]):
    """Each world is rendered whole into its case, so nothing of the file is needed to grade it."""

    scenario: Family

    def __init__(self, document: Document) -> None:
        self.scenario = Family(document)

    def worlds(self, seed: int) -> FamilyWorlds:
        return FamilyWorlds(self.scenario, seed)

    def needs(self, worlds: FamilyWorlds, position: int) -> Needs:
        return worlds.needs(position)

    def errors(self, worlds: FamilyWorlds, every_world: bool) -> Iterator[InputError]:
        """Rules that never fire, worlds that cannot be told apart, and records out of reach."""
        error = self.scenario.document.error
        yield from unfired_rules(worlds)
        for position, world in enumerate(worlds.all):
            if (rival := worlds.rivals.lookalike(position)) is not None:
                other = worlds.all[rival]
                differing = [f for f in world.facts if world.facts[f] != other.facts[f]]
                facts = " or ".join(differing)
                yield error(
                    ("facts", differing[0]),
                    f"two worlds look the same everywhere but differ in target: ({world}) gets "
                    f"rule {world.rules[0] + 1} and ({other}) gets rule {other.rules[0] + 1}.",
                    f"Show {facts} in the situation or in a record that is evidence.",
                )
                return
        if not worlds.twins:
            yield error(
                ("facts",),
                "this family has no twins: no hidden fact changes the target by itself.",
                "Move a deciding fact out of the policy and situation, and into a record.",
            )
        yield from _unreachable_records(worlds)

    def case(self, worlds: FamilyWorlds, position: int) -> DecisionCase:
        family, world = self.scenario, worlds.all[position]
        [rule] = world.rules
        return DecisionCase(
            id=f"{family.id}@{world.number}",
            scenario=family.id,
            domain=family.file.domain.strip(),
            prompt=world.prompt,
            tools=worlds.tools,
            records=dict(zip(worlds.lookups, world.texts, strict=True)),
            target=family.rules[rule].decide,
            because=worlds.because(world, rule),
            needs=worlds.needs(position),
            turns=family.file.max_calls or len(worlds.lookups) + SPARE_TURNS,
            arguments=world.arguments,
            facts=world.facts,
            telling=worlds.distinctive_lines(position),
        )


def _unreachable_records(worlds: FamilyWorlds) -> Iterator[InputError]:
    """Needed records whose key the agent has no way to learn."""
    family = worlds.scenario
    keys = {
        lookup: set(map(fold, split_key(lookup[:-1].partition("(")[2], count)))
        for lookup, record in zip(worlds.lookups, family.records, strict=True)
        for count in [len(family.file.lookups[record.tool].arguments)]
    }
    patterns = {
        part: re.compile(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])")
        for part in set().union(*keys.values())
    }

    @cache
    def mentions(text: str) -> set[str]:
        text = " ".join(text.casefold().split())
        return {part for part in patterns if part in text and patterns[part].search(text)}

    described = set().union(*(mentions(tool.description) for tool in worlds.tools))
    reported: set[Lookup] = set()
    for position, world in enumerate(worlds.all):
        known = described | mentions(world.prompt)
        closed = dict(zip(worlds.lookups, world.texts, strict=True))
        while opened := [lookup for lookup in closed if keys[lookup] <= known]:
            known = known.union(*(mentions(closed.pop(lookup)) for lookup in opened))
        for group in worlds.needs(position) if closed.keys() - reported else ():
            if closed.keys() >= set(group) and group[0] not in reported:
                reported.add(group[0])
                record = family.records[worlds.lookups.index(group[0])]
                yield InputError(
                    f"{group[0]} is needed when {world}, but its key appears neither in the "
                    "prompt nor in a record that can be reached.",
                    "Mention the key in the situation, or in a record that leads to it.",
                    (record.key or record.text).place(),
                )
