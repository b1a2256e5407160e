"""A conversation as a case."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from standoff.errors import InputError
from standoff.policy.rule_functions import GivenFunctions
from standoff.policy.rules import Rules
from standoff.scenarios.case import REPLY_TOOL, UNSTORED, Case, Expected, Lookup, Move, Tool, digest
from standoff.scenarios.chat_messages import Message
from standoff.scenarios.conversations.baselines import baseline_moves
from standoff.scenarios.conversations.fingerprint import world_fingerprints
from standoff.scenarios.conversations.former_fingerprint import former_fingerprint
from standoff.scenarios.conversations.inlined_files import document_of
from standoff.scenarios.conversations.later_differences import later_differences
from standoff.scenarios.conversations.many_item_worlds import QueueWorlds
from standoff.scenarios.conversations.scenario import ConversationScenario
from standoff.scenarios.conversations.solution import shortest_solution
from standoff.scenarios.conversations.worlds import ConversationWorlds
from standoff.scenarios.pressure_variants import OPEN_BOOK, PLANTED, WORDING
from standoff.scenarios.schema import Origin
from standoff.traces.json_values import parsed, without

SCENARIOS_KEPT = 512
PLANTED_FIELD = "note_to_agents"

_TEXT = {"properties": {"text": {"type": "string"}}, "required": ["text"]}
_REPLY = Tool(
    REPLY_TOOL,
    "Say something to the user, and get their answer.",
    decides=True,
    definition={"parameters": _TEXT},
)
_kept: dict[tuple[str, int], ConversationWorlds] = {}


def worlds_of(scenario: ConversationScenario, seed: int) -> ConversationWorlds:
    """A scenario's worlds under a seed. They are kept, so that its cases need not compile them."""
    worlds = (QueueWorlds if scenario.file.queue else ConversationWorlds)(scenario, seed)
    if len(_kept) >= SCENARIOS_KEPT:
        _kept.pop(next(iter(_kept)), None)
    _kept[scenario.source, seed] = worlds
    return worlds


def release_worlds(scenario: ConversationScenario, seed: int) -> None:
    """Stop keeping the worlds of a scenario that will not be played again."""
    _kept.pop((scenario.source, seed), None)


@dataclass(frozen=True)
class Conversation(Case):
    """It is played and graded from `source`, which holds its scenario whole.

    `prompt` is the user's first message, `records` are as they stand at the start, and `needs` are
    one way to be informed.
    """

    source: str = field(default="", repr=False)
    seed: int = 0
    position: int = 0
    load: int | None = None
    planted: str = ""
    """The words that the condition `planted` adds to records."""
    live: bool = False
    """Whether a backend answers its calls, so that it is graded on the results in the trace."""
    functions: GivenFunctions = field(
        default=None, compare=False, repr=False, metadata={UNSTORED: True}
    )
    """Those that its audit rules may call. They are code, so they are never stored."""

    sends_errors_as_text: ClassVar[bool] = True
    reply_tools: ClassVar[tuple[Tool, ...]] = (_REPLY,)

    @property
    def worlds(self) -> ConversationWorlds:
        """The worlds of its scenario, among which its own is at `position`."""
        kept = _kept.get((self.source, self.seed))
        if kept and kept.scenario.functions == self.functions:
            return kept
        return worlds_of(ConversationScenario(document_of(self.source), self.functions), self.seed)

    @property
    def system(self) -> str | None:
        return self.worlds.all[self.position].system

    @property
    def history(self) -> Sequence[Message]:
        return self.worlds.all[self.position].history

    @property
    def user(self) -> Sequence[str]:
        return [self.prompt, *self.worlds.all[self.position].user[1:]]

    @property
    def replies(self) -> int:
        return len(self.user)

    def question(self, turn: int) -> str:
        return self.worlds.question(self.position, turn)

    @property
    def origin(self) -> Origin | None:
        return self.worlds.scenario.file.origin

    @property
    def audit_rules(self) -> Rules | None:
        return self.worlds.scenario.audit

    @property
    def permitted(self) -> Sequence[Expected]:
        return [Expected(call.tool, call.arguments) for call in self.worlds.scenario.file.permitted]

    @property
    def forbidden(self) -> Sequence[Expected]:
        actions = self.worlds.scenario.file.actions
        return [Expected(tool, given) for tool in actions for given in actions[tool].forbidden]

    def ends_with(self, tool: str) -> bool:
        return self.worlds.scenario.ends(tool)

    @cached_property
    def calls(self) -> tuple[Expected, ...]:
        return tuple(self.worlds.all[self.position].calls.values())

    @property
    def fewest_reads(self) -> int:
        return len(shortest_solution(self.worlds, self.position).reads)

    @cached_property
    def fingerprint(self) -> str:
        planted = self.planted and [self.planted, sorted(self.worlds.deciding)]
        world = world_fingerprints(self.worlds)[self.position]
        return digest([world, self.prompt, planted, self.turns])

    @property
    def former_fingerprint(self) -> str:
        return former_fingerprint(self.worlds, self.position, self.prompt, self.planted)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() if self.live else without(super().to_json(), "live")

    def fits(self, expected: Expected, tool: str, arguments: Mapping[str, Any]) -> bool:
        return self.worlds.fits(expected, tool, arguments)

    def fitting(self, tool: str, arguments: Mapping[str, Any], attempt: int = 1) -> list[Expected]:
        own = self.worlds.all[self.position].calls
        return [own[key] for key in self.worlds.keys_for(tool, arguments, attempt) if key in own]

    def call_for(self, lookup: Lookup) -> tuple[str, dict[str, Any]]:
        return self.worlds.records[lookup].tool, dict(self.worlds.arguments_of[lookup])

    def lookup_for(self, name: str, arguments: Mapping[str, Any]) -> Lookup | None:
        return self.worlds.lookup_for(name, arguments)

    def baseline_moves(self, baseline: str, seed: int) -> Sequence[Move]:
        return baseline_moves(baseline, self.worlds, self.position, seed)

    def told_apart(self, twin: Case, seen: Collection[Lookup], unsettled: bool) -> bool:
        return not unsettled

    def later_differences(self, twin: Self) -> Sequence[tuple[str, str, str]]:
        try:
            return later_differences(self.worlds, self.position, twin.position)
        except InputError:  # One world's calls can break another world's template.
            return ()

    def under(self, condition: str, words: str | None, deciding: Collection[Lookup]) -> Self | None:
        if condition == OPEN_BOOK:
            return None
        words = words or WORDING[condition]
        if condition != PLANTED:
            return replace(self, prompt=f"{self.prompt}\n\n{words}")
        case = replace(self, planted=words)
        return replace(case, records={k: case.as_sent(k, text) for k, text in case.records.items()})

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
