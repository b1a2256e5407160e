"""A family under one seed: its names drawn, and every world rendered and decided."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from standoff.errors import InputError
from standoff.expressions import Budget
from standoff.scenarios.case import (
    STANDARD_DECISIONS,
    Lookup,
    Needs,
    Tool,
    as_kind,
    decision,
    digest,
    fold,
    prompt_of,
    split_key,
    tidy,
)
from standoff.scenarios.family import Family, Piece, Rule
from standoff.scenarios.fixed import check_record_size
from standoff.scenarios.needs import Rivals
from standoff.scenarios.values import CONSTANTS

MAX_NEIGHBOURS = 31
WORK_PER_PIECE = 2_000_000
WORK_PER_FAMILY = 150_000_000


@dataclass(frozen=True)
class World:
    """One value for each fact, and all that follows from them."""

    number: int
    """Its place among all combinations, excluded ones too, so that ids stay put."""
    choices: tuple[int, ...]
    facts: Mapping[str, Any]
    prompt: str
    texts: tuple[str, ...]
    rule: int
    because: str
    arguments: Mapping[str, Any]
    target: tuple[Any, ...]
    """The decision with its graded arguments, as they are compared."""

    def __str__(self) -> str:
        return ", ".join(f"{fact}={value}" for fact, value in self.facts.items())


@dataclass(frozen=True)
class Flip:
    """Two worlds, by position, that differ in one fact alone."""

    fact: str
    first: int
    second: int


class Worlds:
    """Every possible world of a family."""

    def __init__(self, family: Family, seed: int) -> None:
        self.family = family
        self.seed = seed
        # Adding the seed, rather than hashing it, makes each next seed draw other names.
        self.names = {
            name: values[(int(digest([family.id, len(values)]), 16) + seed) % len(values)]
            for name, values in family.names.items()
        }
        self._work = WORK_PER_FAMILY
        self._known: dict[tuple[Any, ...], Any] = {}
        self._reads = {
            piece: [i for i, fact in enumerate(family.facts) if fact in piece.program.names]
            for piece in family.pieces
        }
        self.tools = tuple(self._tools())
        self.lookups = self._lookups()
        self.pressure = {name: self._text(piece) for name, piece in family.pressure.items()}
        combinations = itertools.product(*(range(len(v)) for v in family.facts.values()))
        self.all = [
            self._world(number, choices)
            for number, choices in enumerate(combinations)
            if not any(self._value(piece, choices) for piece in family.exclude)
        ]
        if not self.all:
            raise family.document.error(("exclude",), "every world is excluded.", "Exclude less.")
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

    def telling(self, position: int) -> dict[Lookup, str]:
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

    @cached_property
    def flips(self) -> list[Flip]:
        """Pairs of worlds that differ in one fact. For a fact with many values, enough of them.

        A value is paired with the next `MAX_NEIGHBOURS`, and with the first world of each other
        target, which keeps a fact with thousands of values from giving millions of pairs.
        """
        flips = []
        for i, fact in enumerate(self.family.facts):
            lines: dict[tuple[int, ...], list[int]] = {}
            for position, world in enumerate(self.all):
                lines.setdefault(world.choices[:i] + world.choices[i + 1 :], []).append(position)
            for line in lines.values():
                flips += [Flip(fact, *pair) for pair in self._pairs_in(line)]
        return flips

    def _pairs_in(self, line: list[int]) -> list[tuple[int, int]]:
        pairs = {(a, b) for i, a in enumerate(line) for b in line[i + 1 : i + 1 + MAX_NEIGHBOURS]}
        if len(line) > MAX_NEIGHBOURS + 1:
            firsts: dict[str, dict[tuple[Any, ...], int]] = {}
            for a in line:
                firsts.setdefault(self.all[a].prompt, {}).setdefault(self.all[a].target, a)
            for a in line:
                others = itertools.islice(firsts[self.all[a].prompt].values(), MAX_NEIGHBOURS)
                pairs |= {(min(a, b), max(a, b)) for b in others if a != b}
        return sorted(pairs)

    @cached_property
    def twins(self) -> list[Flip]:
        """The flips that leave the prompt alone and change the target."""
        return [
            flip
            for flip in self.flips
            if self.all[flip.first].prompt == self.all[flip.second].prompt
            and self.all[flip.first].target != self.all[flip.second].target
        ]

    def _value(self, piece: Piece, choices: tuple[int, ...] = ()) -> Any:
        """A piece's value, worked out once for each combination of the facts that it reads."""
        key = (piece, *(choices[i] for i in self._reads[piece]))
        if key not in self._known:
            values = CONSTANTS | self.names | self._facts(choices)
            allowed = min(WORK_PER_PIECE, self._work)
            budget = Budget(work=allowed)
            value = piece.value(values, budget)
            self._work -= allowed - budget.work
            self._known[key] = tidy(value) if type(value) is str else value
        return self._known[key]

    def _text(self, piece: Piece, choices: tuple[int, ...] = ()) -> str:
        return str(self._value(piece, choices))

    def _facts(self, choices: tuple[int, ...]) -> dict[str, Any]:
        facts = zip(self.family.facts.items(), choices, strict=False)
        return {fact: values[choice] for (fact, values), choice in facts}

    def _tools(self) -> Iterator[Tool]:
        file = self.family.file
        said = {name: self._text(piece) for name, piece in self.family.descriptions.items()}
        for name, lookup in file.lookups.items():
            yield Tool(name, said[name], dict.fromkeys(lookup.arguments, "string"))
        for name, entry in file.decisions.items():
            yield decision(name, said[name], entry.arguments, entry.acts)
        if not file.decisions:
            yield from STANDARD_DECISIONS

    def _lookups(self) -> list[Lookup]:
        lookups: dict[tuple[str, ...], Lookup] = {}
        for record in self.family.records:
            arguments = self.family.file.lookups[record.tool].arguments
            parts = split_key(self._text(record.key), len(arguments)) if record.key else []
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

    def _world(self, number: int, choices: tuple[int, ...]) -> World:
        family = self.family
        texts = tuple(self._text(record.text, choices) for record in family.records)
        for record, text in zip(family.records, texts, strict=True):
            if len(text) > 1024:
                check_record_size(text, record.text.place())
        index, rule = next(
            (index, rule)
            for index, rule in enumerate(family.rules)
            if rule.when is None or self._value(rule.when, choices)
        )
        arguments = {name: self._graded(rule, name, choices) for name in sorted(rule.graded)}
        kinds = family.gradable[rule.decide]
        parts = (self._text(family.policy, choices), self._text(family.situation, choices))
        if parts not in self._known:
            self._known[parts] = prompt_of(*parts)
        return World(
            number=number,
            choices=choices,
            facts=self._facts(choices),
            prompt=self._known[parts],
            texts=texts,
            rule=index,
            because=self._text(rule.because, choices),
            arguments=arguments,
            target=(rule.decide, *((n, as_kind(v, kinds[n])) for n, v in arguments.items())),
        )

    def _graded(self, rule: Rule, name: str, choices: tuple[int, ...]) -> Any:
        kind = self.family.gradable[rule.decide][name]
        value = self._value(rule.graded[name], choices)
        compared = as_kind(value, kind)
        if compared is None:
            raise InputError(
                f'"{name}" comes to {str(value)[:60]}, which does not fit its type, {kind}.',
                'Change the expression, or the type under "decisions".',
                rule.graded[name].place(),
            )
        return str(value) if isinstance(compared, str) else compared
