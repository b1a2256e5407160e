"""The worlds of a family, each rendered and decided."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from standoff.errors import InputError
from standoff.scenarios.arguments import as_kind, fold, split_key
from standoff.scenarios.case import STANDARD_DECISIONS, Lookup, Needs, Tool, decision, tidy
from standoff.scenarios.decisions.case import check_record_size, prompt_of
from standoff.scenarios.decisions.family import Family
from standoff.scenarios.required_evidence import Rivals
from standoff.scenarios.scenario import Rule
from standoff.scenarios.worlds import Choices, World, Worlds


@dataclass(frozen=True)
class FamilyWorld(World):
    """A world, with the text of each record and the target's graded arguments."""

    texts: tuple[str, ...]
    arguments: Mapping[str, Any]


class FamilyWorlds(Worlds):
    """Every possible world of a family."""

    scenario: Family
    all: Sequence[FamilyWorld]

    def __init__(self, family: Family, seed: int) -> None:
        super().__init__(family, seed)
        self.tools = tuple(self._tools())
        self.lookups = self._lookups()
        self._prompt_of = cache(prompt_of)  # Thousands of worlds may share one long text.
        self.all = [self._world(*combination) for combination in self.combinations()]
        self._evidence = [i for i, record in enumerate(family.records) if record.evidence]
        self.rivals = Rivals(
            [world.prompt for world in self.all],
            [world.target for world in self.all],
            [[world.texts[i] for i in self._evidence] for world in self.all],
        )

    def needs(self, position: int) -> Needs:
        """What an agent must see in a world to rule out every other answer."""
        return tuple(
            tuple(self.lookups[self._evidence[i]] for i in group)
            for group in self.rivals.needs(position)
        )

    def distinctive_lines(self, position: int) -> dict[Lookup, str]:
        """The lines of each record that set a world apart from some other."""
        texts = zip(self.lookups, self.all[position].texts, self._common_lines, strict=True)
        return {
            lookup: "\n".join(own)
            for lookup, text, common in texts
            if (own := [line for line in text.split("\n") if line not in common])
        }

    @cached_property
    def _common_lines(self) -> list[set[str]]:
        columns = zip(*(world.texts for world in self.all), strict=True)
        return [set.intersection(*(set(t.split("\n")) for t in set(texts))) for texts in columns]

    def reveals(self) -> dict[str, list[Lookup]]:
        """For each fact, the evidence whose text changes with it while the prompt does not."""
        found: dict[str, set[int]] = {fact: set() for fact in self.scenario.facts}
        records = self.scenario.records
        readers = {f: [i for i in self._evidence if f in records[i].text.names] for f in found}
        for flip in self.flips:
            one, other = self.all[flip.first], self.all[flip.second]
            if one.prompt == other.prompt:
                found[flip.fact] |= {
                    i for i in readers[flip.fact] if one.texts[i] != other.texts[i]
                }
        return {fact: [self.lookups[i] for i in sorted(seen)] for fact, seen in found.items()}

    def _tools(self) -> Iterator[Tool]:
        file = self.scenario.file
        texts = {name: self.value(piece) for name, piece in self.scenario.descriptions.items()}
        for name, lookup in file.lookups.items():
            yield Tool(name, texts[name], dict.fromkeys(lookup.arguments, "string"))
        for name, entry in file.decisions.items():
            yield decision(name, texts[name], entry.arguments, entry.acts)
        if not file.decisions:
            yield from STANDARD_DECISIONS

    def _lookups(self) -> list[Lookup]:
        lookups: dict[tuple[str, ...], Lookup] = {}
        for record in self.scenario.records:
            arguments = self.scenario.file.lookups[record.tool].arguments
            parts = split_key(self.value(record.key), len(arguments)) if record.key else []
            lookup = f"{record.tool}({', '.join(parts)})"
            place = (record.key or record.text).place()
            if len(parts) != len(arguments) or not all(parts):
                raise InputError(
                    f"the key of {lookup} does not give one value for each argument.",
                    f"List them with commas: {', '.join(arguments)}.",
                    place,
                )
            if (key := (record.tool, *map(fold, parts))) in lookups:
                raise InputError(
                    f"two records answer {lookup}.",
                    "Make the keys differ in more than case and space, under every name.",
                    place,
                )
            lookups[key] = lookup
        return list(lookups.values())

    def _world(self, number: int, choices: Choices) -> FamilyWorld:
        family = self.scenario
        texts = tuple(self.value(record.text, choices) for record in family.records)
        for record, text in zip(family.records, texts, strict=True):
            if len(text) > 1024:
                check_record_size(text, record.text.place())
        [index] = self.rules_in(choices)
        rule = family.rules[index]
        self.value(rule.because, choices)  # Its faults show in whichever world they are.
        arguments = {name: self._graded(rule, name, choices) for name in sorted(rule.graded)}
        kinds = family.gradable[rule.decide]
        parts = (self.value(family.policy, choices), self.value(family.situation, choices))
        return FamilyWorld(
            number=number,
            choices=choices,
            facts=self.facts(choices),
            prompt=self._prompt_of(*parts),
            texts=texts,
            rules=(index,),
            arguments=arguments,
            target=(rule.decide, *((n, as_kind(v, kinds[n])) for n, v in arguments.items())),
        )

    def _graded(self, rule: Rule, name: str, choices: Choices) -> Any:
        kind = self.scenario.gradable[rule.decide][name]
        value = self.value(rule.graded[name], choices)
        compared = as_kind(value, kind)
        if compared is None:
            raise InputError(
                f'"{name}" comes to {str(value)[:60]}, which does not fit its type, {kind}.',
                'Change the expression, or the type under "decisions".',
                rule.graded[name].place(),
            )
        return tidy(str(value)) if isinstance(compared, str) else compared
