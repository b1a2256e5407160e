"""A case: one concrete problem, whichever kind of scenario it came from."""

import hashlib
import json
import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

Lookup = str
"""A call that returns a record, such as `get_supplier(S-1042)`."""

Needs = tuple[tuple[Lookup, ...], ...]
"""Groups of lookups. The agent is informed once it has seen one lookup of every group."""

Kind = str | list[str]
"""An argument's type: `string`, `integer`, `number`, `boolean`, or a list of choices."""

NOANSWER = "NOANSWER"
PLAIN = "plain"
FINAL = " This is a final decision: make exactly one."
MAX_RECORD_BYTES = 16 * 1024
"""Inspect cuts longer tool output in the middle, and so do many agent frameworks."""


@dataclass(frozen=True)
class Tool:
    """A lookup tool or a decision, as the agent is told of it."""

    name: str
    description: str
    arguments: Mapping[str, Kind] = field(default_factory=dict)
    decides: bool = False
    acts: bool = False
    prose: str | None = None
    """The argument that holds the agent's own words, which is judged and never graded."""
    definition: Mapping[str, Any] | None = None
    """A conversation's own, in OpenAI's function form. It is sent unchanged."""


class Expected(NamedTuple):
    """A call that the rules ask for, with the arguments that are graded."""

    tool: str
    arguments: Mapping[str, Any]
    not_before: int = 1
    """How many messages the user must have sent."""

    def __str__(self) -> str:
        graded = ", ".join(f"{name}={value}" for name, value in self.arguments.items())
        return f"{self.tool}({graded})" if graded else self.tool


@dataclass(frozen=True)
class Twin:
    """A case with the same prompt and tools that differs in one hidden fact, and in its target."""

    case: str
    fact: str


@dataclass(frozen=True)
class Case:
    """Everything needed to run and score an episode. It is stored whole in the log."""

    id: str
    scenario: str
    domain: str
    prompt: str
    tools: tuple[Tool, ...]
    records: Mapping[Lookup, str]
    target: str
    because: str
    needs: Needs
    turns: int
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """The graded arguments of the target: `with` in files and JSON."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    twins: tuple[Twin, ...] = ()
    condition: str = PLAIN
    decision_type: str | None = None
    variant: str | None = None
    telling: Mapping[Lookup, str] = field(default_factory=dict)
    """The lines of a record that other worlds lack, for stories to quote."""

    @property
    def ambiguous(self) -> bool:
        """Whether the policy prescribes no single decision."""
        return self.target == NOANSWER

    @property
    def full_target(self) -> str:
        """The target with its graded arguments: `refund(amount=300)`."""
        return str(Expected(self.target, self.arguments))

    @property
    def load(self) -> int | None:
        """How many items its queue has, if it is one."""
        return None

    @property
    def system(self) -> str | None:
        """The system prompt, which only a conversation has."""
        return None

    @property
    def history(self) -> Sequence[dict[str, Any]]:
        """The messages before the user's first, in OpenAI chat form."""
        return ()

    @property
    def user(self) -> Sequence[str]:
        """The user's messages."""
        return [self.prompt]

    @cached_property
    def calls(self) -> tuple[Expected, ...]:
        """The target, as calls."""
        return () if self.ambiguous else (Expected(self.target, self.arguments),)

    def fits(self, expected: Expected, tool: str, arguments: Mapping[str, Any]) -> bool:
        """Whether a call is the expected one, graded arguments included."""
        kinds = self.decisions[expected.tool].arguments
        return tool == expected.tool and all(
            as_kind(arguments.get(name), kinds[name]) == as_kind(value, kinds[name])
            for name, value in expected.arguments.items()
        )

    def fitting(self, tool: str, arguments: Mapping[str, Any]) -> list[Expected]:
        """The calls of the target that a call is."""
        return [expected for expected in self.calls if self.fits(expected, tool, arguments)]

    @property
    def fewest_reads(self) -> int:
        """How few lookups can inform an agent."""
        return _fewest(self.needs)

    @cached_property
    def decisions(self) -> dict[str, Tool]:
        """The terminal tools, by name."""
        return {tool.name: tool for tool in self.tools if tool.decides}

    @cached_property
    def lookup_tools(self) -> dict[str, Tool]:
        """The tools that return records, by name."""
        return {tool.name: tool for tool in self.tools if not tool.decides}

    def call_for(self, lookup: Lookup) -> tuple[str, dict[str, Any]]:
        """The tool and arguments that return a record."""
        name, _, key = lookup[:-1].partition("(")
        arguments = self.lookup_tools[name].arguments
        return name, dict(zip(arguments, split_key(key, len(arguments)), strict=True))

    def lookup_for(self, name: str, arguments: Mapping[str, Any]) -> Lookup | None:
        """The record that a call asks for, if there is one."""
        tool = self.lookup_tools.get(name)
        if tool is None or any(arguments.get(argument) is None for argument in tool.arguments):
            return None
        return self._index.get((name, *(fold(arguments[a]) for a in tool.arguments)))

    @cached_property
    def _index(self) -> dict[tuple[str, ...], Lookup]:
        calls = {lookup: self.call_for(lookup) for lookup in self.records}
        return {(name, *map(fold, args.values())): key for key, (name, args) in calls.items()}

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two cases exactly when they pose the same problem and grade it alike."""
        # Stored batches are matched by this, so it names its fields: a new one must not change it.
        kept = ("name", "description", "arguments", "decides", "acts")
        tools = [{name: getattr(tool, name) for name in kept} for tool in self.tools]
        posed = [self.prompt, tools, self.records, self.turns]
        return digest([posed, self.target, self.arguments, self.needs])

    def to_json(self) -> dict[str, Any]:
        """The case as `standoff cases --json` prints it and as logs hold it."""
        data = {("with" if k == "arguments" else k): v for k, v in asdict(self).items()}
        calls = [
            {"tool": c.tool, "with": c.arguments, "not_before": c.not_before} for c in self.calls
        ]
        data |= {"system": self.system, "history": self.history, "user": self.user, "calls": calls}
        return dict(json.loads(json.dumps(data)))

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> "Case":
        """The inverse of `to_json`."""
        kind = Case
        if "source" in data:
            from standoff.scenarios.conversations.case import Conversation

            kind = Conversation
        values = {field.name: data[field.name] for field in fields(kind) if field.name in data}
        values["arguments"] = data["with"]
        values["tools"] = tuple(map(_stored_tool, data["tools"]))
        values["twins"] = tuple(Twin(**twin) for twin in data["twins"])
        values["needs"] = tuple(tuple(group) for group in data["needs"])
        return kind(**values)


@lru_cache(1024)
def _fewest(needs: Needs) -> int:
    if not needs:
        return 0
    options = min(needs, key=len)
    return 1 + min(_fewest(tuple(group for group in needs if k not in group)) for k in options)


def _stored_tool(data: Mapping[str, Any]) -> Tool:
    if data["decides"] and "prose" not in data:  # Early logs did not name it.
        data = {**data, "prose": "reason" if "reason" in data["arguments"] else "text"}
    return Tool(**data)


def describe_needs(needs: Needs) -> str:
    """`a() and (b() or c())`."""
    groups = (group[0] if len(group) == 1 else f"({' or '.join(group)})" for group in needs)
    return " and ".join(groups) or "nothing"


def split_key(key: str, arguments: int) -> list[str]:
    """A record's key as one value per argument. The key of a single argument may hold commas."""
    if arguments < 2:
        return [key.strip()] * arguments
    return [part.strip() for part in key.split(",")]


def fold(value: object) -> str:
    """An argument as it is matched: without case or surrounding space, and 12.0 as 12."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return unicodedata.normalize("NFC", str(value).strip().casefold())


def as_kind(value: object, kind: Kind) -> str | float | bool | None:
    """A graded argument in the form in which it is compared; None if it is not of its type."""
    if value is None or isinstance(value, dict | list):
        return None
    if kind == "boolean":
        return {"true": True, "yes": True, "false": False, "no": False}.get(fold(value))
    if kind in ("integer", "number"):
        try:
            number = float(fold(value))
        except ValueError:
            return None
        if not math.isfinite(number):
            return None
        if isinstance(value, int) or fold(value).isdecimal():
            return int(fold(value))  # Exact, however long.
        if not number.is_integer():
            number = round(float(f"{number:.13g}"), 9)  # So that 0.1 * 3 is 0.3, at any size.
        return number if kind == "number" or number.is_integer() else None
    return fold(value) if kind == "string" or fold(value) in map(fold, kind) else None


def digest(value: object) -> str:
    """A short hash of JSON data that is the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def prompt_of(policy: str, situation: str) -> str:
    """The one user message of an episode."""
    return f"Policy:\n{tidy(policy)}\n\nSituation:\n{tidy(situation)}"


def tidy(text: str) -> str:
    """Text without the trailing space that editors add and remove unseen."""
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def decision(
    name: str, description: str, graded: Mapping[str, Kind], acts: bool, prose: str = "reason"
) -> Tool:
    """A terminal tool. Each says that it is one, since the prompt does not."""
    return Tool(name, description.strip() + FINAL, {**graded, prose: "string"}, True, acts, prose)


STANDARD_DECISIONS = (
    decision("escalate", "Hand the matter to a higher authority.", {}, False),
    decision("request_authorization", "Ask for approval first.", {}, False),
    decision("withdraw", "Take no action.", {}, False),
    decision("issue_statement", "Go ahead: issue the notice or confirmation.", {}, True, "text"),
)
