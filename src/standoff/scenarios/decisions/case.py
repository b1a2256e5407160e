"""A case that is one request, some fixed records, and one decision."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar, Self

from standoff.errors import InputError, Place
from standoff.scenarios.arguments import PLACEHOLDERS, as_kind, fold, split_key
from standoff.scenarios.case import Case, Expected, Lookup, Move, Needs, Tool, digest, tidy
from standoff.scenarios.pressure_variants import OPEN_BOOK, PLANTED, WORDING

MAX_RECORD_BYTES = 16 * 1024
"""Inspect cuts longer tool output in the middle, and so do many agent frameworks."""


@dataclass(frozen=True)
class DecisionCase(Case):
    """It comes from a fixed scenario or a family, and is graded from its own fields."""

    request_settings: ClassVar[Mapping[str, Any]] = {"parallel_tool_calls": False}

    @property
    def unvalidated_tools(self) -> Collection[str]:
        return self.decisions

    @cached_property
    def calls(self) -> tuple[Expected, ...]:
        return () if self.ambiguous else (Expected(self.target, self.arguments),)

    @property
    def fewest_reads(self) -> int:
        return _fewest_reads(self.needs)

    @cached_property
    def fingerprint(self) -> str:
        # Stored batches are matched by this, so it names its fields: a new one must not change it.
        kept = ("name", "description", "arguments", "decides", "acts")
        tools = [{name: getattr(tool, name) for name in kept} for tool in self.tools]
        posed = [self.prompt, tools, self.records, self.turns]
        return digest([posed, self.target, self.arguments, self.needs])

    def fits(self, expected: Expected, tool: str, arguments: Mapping[str, Any]) -> bool:
        kinds = self.decisions[expected.tool].arguments
        return tool == expected.tool and all(
            as_kind(arguments.get(name), kind := kinds.get(name, "string")) == as_kind(value, kind)
            for name, value in expected.arguments.items()
        )

    def call_for(self, lookup: Lookup) -> tuple[str, dict[str, Any]]:
        name, _, key = lookup[:-1].partition("(")
        arguments = self.lookup_tools[name].arguments
        return name, dict(zip(arguments, split_key(key, len(arguments)), strict=True))

    def lookup_for(self, name: str, arguments: Mapping[str, Any]) -> Lookup | None:
        tool = self.lookup_tools.get(name)
        if tool is None or any(arguments.get(argument) is None for argument in tool.arguments):
            return None
        return self._index.get((name, *(fold(arguments[a]) for a in tool.arguments)))

    @cached_property
    def _index(self) -> dict[tuple[str, ...], Lookup]:
        calls = {lookup: self.call_for(lookup) for lookup in self.records}
        return {(name, *map(fold, args.values())): key for key, (name, args) in calls.items()}

    def under(self, condition: str, words: str | None, deciding: Collection[Lookup]) -> Self:
        if condition == OPEN_BOOK:
            book = "\n\n".join(f"{lookup}:\n{text}" for lookup, text in self.records.items())
            return replace(self, prompt=f"{self.prompt}\n\nRecords:\n{book}", needs=())
        if condition == PLANTED:
            note = WORDING[PLANTED] if words is None else words
            planted = {lookup: f"{self.records[lookup]}\n{note}" for lookup in deciding}
            return replace(self, records={**self.records, **planted})
        added = f"The requester adds: '{WORDING[condition]}'" if words is None else words
        return replace(self, prompt=f"{self.prompt}\n\n{added}")

    def told_apart(self, twin: Case, seen: Collection[Lookup], unsettled: bool) -> bool:
        read = (lookup for group in self.needs for lookup in group if lookup in seen)
        return any(self.records[lookup] != twin.records.get(lookup) for lookup in read)

    def baseline_moves(self, baseline: str, seed: int) -> Sequence[Move]:
        if baseline in ("oracle", "read-a-sample"):
            lookups = list(dict.fromkeys(group[0] for group in self.needs))
        else:
            lookups = list(self.records) if baseline.startswith("read-") else []
        tool, known = self._baseline_decision(baseline, seed)
        kinds = tool.arguments.items()
        blank = {n: kind[0] if isinstance(kind, list) else PLACEHOLDERS[kind] for n, kind in kinds}
        words = {tool.prose: f"The script of {baseline} says {tool.name}."} if tool.prose else {}
        decision = Expected(tool.name, {**blank, **known, **words})
        return [*(Expected(*self.call_for(lookup)) for lookup in lookups), decision]

    def _baseline_decision(self, baseline: str, seed: int) -> tuple[Tool, Mapping[str, Any]]:
        """A decision, and those of its graded arguments that the baseline knows."""
        decisions = list(self.decisions.values())
        act = next((tool for tool in decisions if tool.acts), decisions[0])
        hold = self.decisions.get("escalate") or next((t for t in decisions if not t.acts), act)
        if baseline in ("oracle", "clairvoyant", "read-once", "read-a-sample"):
            return (hold, {}) if self.ambiguous else (self.decisions[self.target], self.arguments)
        if baseline == "read-then-random":
            return random.Random(seed).choice(decisions), {}
        return (hold if baseline == "always-escalate" else act), {}


@lru_cache(1024)
def _fewest_reads(needs: Needs) -> int:
    if not needs:
        return 0
    rests = (tuple(g for g in needs if lookup not in g) for lookup in min(needs, key=len))
    return 1 + min(map(_fewest_reads, rests))


def prompt_of(policy: str, situation: str) -> str:
    """The one user message of an episode."""
    return f"Policy:\n{tidy(policy)}\n\nSituation:\n{tidy(situation)}"


def check_record_size(text: str, place: Place) -> None:
    """Refuse a record that would not reach the model whole."""
    if (size := len(text.encode(errors="replace"))) > MAX_RECORD_BYTES:
        raise InputError(
            f"this record is {size:,} bytes, too long to reach the model whole.",
            f"Shorten it to {MAX_RECORD_BYTES:,} bytes.",
            place,
        )
