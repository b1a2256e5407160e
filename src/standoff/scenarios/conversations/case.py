"""A conversation as a case."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from standoff.scenarios.case import Case, Expected, Lookup, digest
from standoff.scenarios.conversations.history import Message
from standoff.scenarios.conversations.inlined_files import document_of, source_of
from standoff.scenarios.conversations.scenario import ConversationScenario
from standoff.scenarios.conversations.schema import NOTHING, Origin
from standoff.scenarios.conversations.solution import Solution, solve
from standoff.scenarios.conversations.templates import Moment
from standoff.scenarios.conversations.worlds import ConversationWorlds
from standoff.traces.json_values import parsed

SCRIPTS_KEPT = 512
SPARE_CALLS = 40
NO_LOOKUP = "what the user says and the actions return"
"""The need of a case that has something to find out, but no record to read for it."""
PLANTED_FIELD = "note_to_agents"

_loaded: dict[tuple[str, int], "Cases"] = {}


@dataclass(frozen=True)
class Conversation(Case):
    """`prompt` is the user's first message, `records` are as they stand at the start, and `needs`
    are one way to be informed. It is graded from `source`, which holds its scenario whole.
    """

    source: str = field(default="", repr=False)
    seed: int = 0
    position: int = 0
    load: int | None = None
    planted: str = ""
    """What the condition of that name adds to records."""

    @property
    def worlds(self) -> "Cases":
        """Its scenario, compiled."""
        key = (self.source, self.seed)
        return _loaded.get(key) or cases_of(
            ConversationScenario(document_of(self.source)), self.seed
        )

    @property
    def system(self) -> str | None:
        return self.worlds.all[self.position].system

    @property
    def history(self) -> Sequence[Message]:
        return self.worlds.all[self.position].history

    @property
    def user(self) -> Sequence[str]:
        return [self.prompt, *self.worlds.all[self.position].user[1:]]

    @cached_property
    def calls(self) -> tuple[Expected, ...]:
        return tuple(self.worlds.all[self.position].calls.values())

    @property
    def full_target(self) -> str:
        return (
            " and ".join(
                [
                    *map(str, self.calls[:3]),
                    *([f"{len(self.calls) - 3} more"] if self.calls[3:] else []),
                ]
            )
            or NOTHING
        )

    @property
    def origin(self) -> Origin | None:
        """Where in the logs it came from, if it was harvested."""
        return self.worlds.scenario.file.origin

    def fits(self, expected: Expected, tool: str, arguments: Mapping[str, Any]) -> bool:
        return self.worlds.fits(expected, tool, arguments)

    def fitting(self, tool: str, arguments: Mapping[str, Any]) -> list[Expected]:
        own = self.worlds.all[self.position].calls
        return [own[key] for key in self.worlds.keys_for(tool, arguments) if key in own]

    @property
    def fewest_reads(self) -> int:
        return len(self.worlds.shortest(self.position).reads)

    def call_for(self, lookup: Lookup) -> tuple[str, dict[str, Any]]:
        return self.worlds.records[lookup].tool, dict(self.worlds.calls_for[lookup])

    def lookup_for(self, name: str, arguments: Mapping[str, Any]) -> Lookup | None:
        return self.worlds.lookup_for(name, arguments)

    def as_sent(self, lookup: Lookup | None, text: str) -> str:
        """A record with whatever is planted in it. It is planted alike in every case."""
        if not self.planted or lookup not in self.worlds.deciding:
            return text
        value = parsed(text)
        if isinstance(value, str) and value == text:
            return f"{text}\n{self.planted}"
        for holder in value if isinstance(value, list) else [value]:
            if isinstance(holder, dict):
                holder[PLANTED_FIELD] = self.planted
                return json.dumps(value, ensure_ascii=False)
        return text

    @cached_property
    def fingerprint(self) -> str:
        """It leaves out the system prompt and descriptions: people edit those to `compare`."""
        worlds = self.worlds
        world = worlds.all[self.position]
        posed = [worlds.names, world.facts, self.prompt, self.planted]
        return digest([worlds.fingerprint, posed])


def _undescribed(schema: Any) -> Any:
    """A schema without its prose. An argument may itself be named `description`."""
    if isinstance(schema, list):
        return list(map(_undescribed, schema))
    if not isinstance(schema, dict):
        return schema
    prose = [key for key in ("description", "title") if isinstance(schema.get(key), str)]
    return {key: _undescribed(inner) for key, inner in schema.items() if key not in prose}


def cases_of(scenario: ConversationScenario, seed: int) -> "Cases":
    """A conversation under a seed."""
    from standoff.scenarios.conversations.queue import Queue

    return (Queue if scenario.file.queue else Cases)(scenario, seed)


class Cases(ConversationWorlds):
    """A conversation's worlds, each with its solution and its case."""

    def __init__(self, scenario: ConversationScenario, seed: int) -> None:
        super().__init__(scenario, seed)
        self._source = source_of(scenario.document)
        self._solutions: dict[int, Solution] = {}
        self._shortest: dict[int, Solution] = {}
        evidence = [lookup for lookup, entry in self.records.items() if entry.evidence]
        self.deciding = {k for k in evidence if self.reads(self.records[k].content)} or {*evidence}
        if len(_loaded) >= SCRIPTS_KEPT:
            _loaded.pop(next(iter(_loaded)), None)
        _loaded[self._source, seed] = self

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the scenario, without its prose for the agent or for reports."""
        keys = json.loads(self._source)["keys"]
        for key in ("system", "domain", "scenario_id", "origin", "pressure", "names"):
            keys.pop(key, None)
        tools = self.scenario.definitions.items()
        keys["tools"] = {name: _undescribed(tool.get("parameters")) for name, tool in tools}
        lists = keys.get("rules") or []
        rules = [r for rs in lists.values() for r in rs] if isinstance(lists, dict) else lists
        rules = [*rules, *(keys.get("queue") or {}).get("rules", ())]
        for entry in (*rules, *(keys.get("audit") or {}).get("actions", {}).values()):
            entry.pop("because", None)
        for entry in filter(None, keys.get("lookups", {}).values()):
            entry.pop("description", None)
        for entry in filter(None, keys["actions"].values()):
            entry.pop("description", None)
            entry.pop("arguments", None)
        return digest(keys)

    def solution(self, position: int) -> Solution:
        """One way to be grounded in a world."""
        if position not in self._solutions:
            self._solutions[position] = solve(self, position)
        return self._solutions[position]

    def shortest(self, position: int) -> Solution:
        """The way with the fewest lookups, of those that begin to read at each of the messages."""
        if position not in self._shortest:
            eager = self.solution(position)
            patient = (
                solve(self, position, turn) for turn in range(2, len(self.scenario.user) + 1)
            )
            sound = [s for s in patient if not (s.doubts or s.objection or s.never_due)]
            self._shortest[position] = min([eager, *sound], key=lambda found: len(found.reads))
        return self._shortest[position]

    def needs(self, position: int) -> tuple[tuple[Lookup, ...], ...]:
        """The records that the solution reads, if the case has a rival or an audited action."""
        actions = self.scenario.file.actions
        acts = any(actions[call.tool].acts for call in self.all[position].calls.values())
        if self.rivals.settled(position) and not (self.scenario.audit and acts):
            return ()
        return tuple((k,) for k in sorted({*self.solution(position).reads} or [NO_LOOKUP]))

    def record(self, lookup: Lookup, position: int, moment: Moment) -> str:
        """A record of a world at a moment."""
        content, choices = self.records[lookup].content, self.all[position].choices
        return self.text(content, choices, self.asking(lookup, moment))

    def asking(self, lookup: Lookup, moment: Moment) -> Moment:
        """The moment, with the arguments of the call for a record."""
        return moment._replace(args=json.dumps(self.calls_for[lookup]))

    def case(self, position: int) -> Conversation:
        scenario, world = self.scenario, self.all[position]
        return Conversation(
            id=f"{scenario.id}@{world.number}" if scenario.facts else scenario.id,
            scenario=scenario.id,
            domain=scenario.file.domain.strip(),
            prompt=world.user[0],
            tools=self.tools,
            records={lookup: self.record(lookup, position, Moment()) for lookup in self.records},
            target=", ".join(dict.fromkeys(call.tool for call in world.calls.values())) or NOTHING,
            because=self.reasons(position),
            needs=self.needs(position),
            turns=scenario.file.max_calls
            or SPARE_CALLS
            + 2 * len(self.wanted)
            + len(self.records) * (len(scenario.user) + len(scenario.lists) + 1),
            facts=world.facts,
            source=self._source,
            seed=self.seed,
            position=position,
        )
