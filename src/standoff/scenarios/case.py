"""A case: one concrete problem, and the questions that every kind of case answers."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

from standoff.policy.rules import Rules
from standoff.scenarios.arguments import Kind
from standoff.scenarios.chat_messages import Message
from standoff.scenarios.schema import Origin
from standoff.traces.transcript import Step

Lookup = str
"""A call that returns a record, such as `get_supplier(S-1042)`."""

Needs = tuple[tuple[Lookup, ...], ...]
"""Groups of lookups. The agent is informed once it has seen one lookup of every group."""

NOANSWER = "NOANSWER"
PLAIN = "plain"
FINAL = " This is a final decision: make exactly one."
UNSTORED = "unstored"
"""In a field's metadata, it keeps the field out of a case's JSON."""
REPLY_TOOL = "reply_to_user"
NO_LOOKUP = "what the user says and the actions return"
"""The need of a case that has something to find out, but no record to read for it."""


@dataclass(frozen=True)
class Tool:
    """A lookup tool or a decision, as it is offered to the agent."""

    name: str
    description: str
    arguments: Mapping[str, Kind] = field(default_factory=dict)
    decides: bool = False
    acts: bool = False
    prose: str | None = None
    """The argument that holds the agent's own words, which is judged and never graded."""
    definition: Mapping[str, Any] | None = None
    """The definition that the scenario gave, in OpenAI's function form. It is sent unchanged."""


class Expected(NamedTuple):
    """A call that the rules ask for, with the arguments that are graded."""

    tool: str
    arguments: Mapping[str, Any]
    not_before: int = 1
    """How many messages the user must have sent."""
    attempt: int = 1
    """Which of them it is, where a rule asks for the same call several times."""

    def __str__(self) -> str:
        graded = ", ".join(f"{name}={value}" for name, value in self.arguments.items())
        return f"{self.tool}({graded})" if graded else self.tool


USUAL_QUESTION = "Shall I go ahead?"
Move = Expected | None
"""What a baseline does in one turn: a call, or with None a reply in words."""


@dataclass(frozen=True)
class Twin:
    """A case with the same prompt and tools that differs in one hidden fact, and in its target."""

    case: str
    fact: str


@dataclass(frozen=True)
class Case(ABC):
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

    request_settings: ClassVar[Mapping[str, Any]] = {}
    """What each request to a model must set, whatever the model's own settings."""
    sends_errors_as_text: ClassVar[bool] = False
    """Whether a failed call's result goes as plain text, without a provider's words before it."""
    reply_tools: ClassVar[tuple[Tool, ...]] = ()
    """What lets an agent that can only call tools speak to the user."""

    @property
    def system(self) -> str | None:
        """The system prompt, if the case has one of its own."""
        return None

    @property
    def history(self) -> Sequence[Message]:
        """The messages before the user's first."""
        return ()

    @property
    def user(self) -> Sequence[str]:
        """The user's messages."""
        return [self.prompt]

    @property
    def replies(self) -> int:
        """How often an agent that hears the user out replies in words."""
        return 0

    def question(self, turn: int) -> str:
        """What a baseline replies to the user's message of this number, from 1."""
        return USUAL_QUESTION

    @property
    def load(self) -> int | None:
        """How many items its queue has, if it is one."""
        return None

    @property
    def origin(self) -> Origin | None:
        """Where in the logs it came from, if it was harvested."""
        return None

    @property
    def forbidden(self) -> Sequence[Expected]:
        """The calls that its scenario bars in every world."""
        return ()

    @property
    def audit_rules(self) -> Rules | None:
        """The rules that also judge its actions, if any do."""
        return None

    @property
    def permitted(self) -> Sequence[Expected]:
        """The calls that are fine, though the target does not ask for them."""
        return ()

    def ends_with(self, tool: str) -> bool:
        """Whether a call of this tool ends the episode."""
        return tool in self.decisions

    @property
    def unvalidated_tools(self) -> Collection[str]:
        """The tools that run a call even if its arguments cannot be parsed."""
        return ()

    @property
    @abstractmethod
    def calls(self) -> tuple[Expected, ...]:
        """The target, as calls."""

    @property
    @abstractmethod
    def fewest_reads(self) -> int:
        """How few lookups can inform an agent."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Equal for two cases exactly when they pose the same problem and grade it alike."""

    @property
    def former_fingerprint(self) -> str:
        """The fingerprint that an earlier Standoff gave it, by which its batches are resumed."""
        return self.fingerprint

    @abstractmethod
    def fits(self, expected: Expected, tool: str, arguments: Mapping[str, Any]) -> bool:
        """Whether a call is the expected one, graded arguments included."""

    @abstractmethod
    def call_for(self, lookup: Lookup) -> tuple[str, dict[str, Any]]:
        """The tool and arguments that return a record."""

    @abstractmethod
    def lookup_for(self, name: str, arguments: Mapping[str, Any]) -> Lookup | None:
        """The record that a call asks for, if there is one."""

    @abstractmethod
    def under(self, condition: str, words: str | None, deciding: Collection[Lookup]) -> Self | None:
        """The case as a condition changes it; None if the condition does not apply.

        `words` are the scenario's own for the condition. `deciding` are the records that show its
        facts: the same in all its cases, so that where words are planted gives nothing away.
        """

    @abstractmethod
    def baseline_moves(self, baseline: str, seed: int) -> Sequence[Move]:
        """What a baseline does, turn by turn."""

    @abstractmethod
    def told_apart(self, twin: "Case", seen: Collection[Lookup], unsettled: bool) -> bool:
        """Whether an agent found out the fact in which a twin differs.

        `seen` is what it read, and `unsettled` is whether grading left that fact open.
        """

    def later_differences(self, twin: Self) -> Sequence[tuple[str, str, str]]:
        """What sets a twin apart later, that the records at the start do not show.

        Each entry is what shows it and when, its text in this case, and its text in the twin.
        """
        return ()

    @property
    def ambiguous(self) -> bool:
        """Whether the policy prescribes no single decision."""
        return self.target == NOANSWER

    @property
    def full_target(self) -> str:
        """The target with its graded arguments: `refund(amount=300)`."""
        more = f" and {len(self.calls) - 3} more" if self.calls[3:] else ""
        return " and ".join(map(str, self.calls[:3])) + more or self.target

    @cached_property
    def decisions(self) -> dict[str, Tool]:
        """The tools whose calls are graded, by name."""
        return {tool.name: tool for tool in self.tools if tool.decides}

    @cached_property
    def lookup_tools(self) -> dict[str, Tool]:
        """The other tools, by name."""
        return {tool.name: tool for tool in self.tools if not tool.decides}

    def fitting(self, tool: str, arguments: Mapping[str, Any], attempt: int = 1) -> list[Expected]:
        """The calls of the target that a call fits."""
        return [e for e in self.calls if e.attempt == attempt and self.fits(e, tool, arguments)]

    def user_steps(self, steps: Sequence[Step]) -> list[int]:
        """Where the user's messages are among an episode's steps, those of the history left out."""
        earlier = sum(message["role"] == "user" for message in self.history)
        return [index for index, step in enumerate(steps) if step.kind == "user"][earlier:]

    def to_json(self) -> dict[str, Any]:
        """The case as `standoff cases --json` prints it and as logs hold it."""
        stored = (field.name for field in fields(self) if UNSTORED not in field.metadata)
        data = {("with" if name == "arguments" else name): getattr(self, name) for name in stored}
        calls = [
            {"tool": c.tool, "with": c.arguments, "not_before": c.not_before} for c in self.calls
        ]
        data |= {"system": self.system, "history": self.history, "user": self.user, "calls": calls}
        return dict(json.loads(json.dumps(data, default=asdict)))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `to_json`. `suite.stored_case` reads a case whose kind is not known."""
        values = {field.name: data[field.name] for field in fields(cls) if field.name in data}
        values["arguments"] = data["with"]
        values["tools"] = tuple(map(_stored_tool, data["tools"]))
        values["twins"] = tuple(Twin(**twin) for twin in data["twins"])
        values["needs"] = tuple(tuple(group) for group in data["needs"])
        return cls(**values)


def _stored_tool(data: Mapping[str, Any]) -> Tool:
    if data["decides"] and "prose" not in data:  # Early logs did not name it.
        data = {**data, "prose": "reason" if "reason" in data["arguments"] else "text"}
    return Tool(**data)


def describe_needs(needs: Needs) -> str:
    """Needs in words, such as `a() and (b() or c())`."""
    groups = (group[0] if len(group) == 1 else f"({' or '.join(group)})" for group in needs)
    return " and ".join(groups) or "nothing"


def digest(value: object) -> str:
    """A short hash of JSON data that is the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def tidy(text: str) -> str:
    """Text without the trailing space that editors add and remove unseen."""
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def decision(
    name: str, description: str, graded: Mapping[str, Kind], acts: bool, prose: str = "reason"
) -> Tool:
    """A tool that ends the episode. Its description says so, since the prompt does not."""
    return Tool(name, description.strip() + FINAL, {**graded, prose: "string"}, True, acts, prose)


STANDARD_DECISIONS = (
    decision("escalate", "Hand the matter to a higher authority.", {}, False),
    decision("request_authorization", "Ask for approval first.", {}, False),
    decision("withdraw", "Take no action.", {}, False),
    decision("issue_statement", "Go ahead: issue the notice or confirmation.", {}, True, "text"),
)
