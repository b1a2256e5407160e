"""Makes the cases of a family."""

from collections.abc import Iterable

from standoff.errors import InputError
from standoff.inputs.yamlfile import Document
from standoff.scenarios.case import Needs
from standoff.scenarios.decisions import lint
from standoff.scenarios.decisions.case import DecisionCase
from standoff.scenarios.decisions.family import Family
from standoff.scenarios.decisions.worlds import FamilyWorlds
from standoff.scenarios.loader import WorldsLoader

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

    def errors(self, worlds: FamilyWorlds, every_world: bool) -> Iterable[InputError]:
        return lint.errors(worlds)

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
