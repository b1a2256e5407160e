"""The keys of a conversation's file."""

import json
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, PlainValidator

from standoff.inputs.yamlfile import as_list
from standoff.scenarios.schema import (
    Keys,
    Origin,
    RuleEntry,
    Scalar,
    Text,
    Texts,
    WorldsFile,
    kind_of,
)

NOTHING = "nothing"
LEAST_LOAD, MOST_LOAD = 4, 512
MAX_USER_MESSAGES = 50
MOST_TIMES = 10


def _one_of(forms: Any) -> PlainValidator:
    """Leaves a key of several forms to be parsed by its own form, which gives better errors."""
    return PlainValidator(lambda value: value, json_schema_input_type=forms)


def _expression_source(value: Any) -> str:
    """An expression. A YAML list or mapping is one of expressions."""
    if isinstance(value, list):
        return f"[{', '.join(map(_expression_source, value))}]"
    if isinstance(value, dict):
        entries = (f"{json.dumps(key)}: {_expression_source(v)}" for key, v in value.items())
        return f"{{{', '.join(entries)} }}"
    return "none" if value is None else str(value)


def _schema_of(kind: Any) -> Any:
    if isinstance(kind, dict):
        return kind
    kind = kind_of(kind)
    return {"type": "string", "enum": kind} if isinstance(kind, list) else {"type": kind}


def _none_as_empty(entries: Any) -> Any:
    if not isinstance(entries, dict):
        return entries
    return {name: {} if entry is None else entry for name, entry in entries.items()}


def _replies(tools: Any) -> Any:
    tools = as_list(tools)
    return dict.fromkeys(map(str, tools)) if isinstance(tools, list) else tools


ExpressionSource = Annotated[str, PlainValidator(_expression_source, json_schema_input_type=Any)]
ArgumentSchema = Annotated[
    Any, PlainValidator(_schema_of, json_schema_input_type=str | list[Scalar] | dict[str, Any])
]


class CallRule(RuleEntry):
    """One branch of the policy: a call to make, or `nothing`."""

    graded: dict[str, ExpressionSource] = Field(default={}, alias="with")
    """Argument to expression. The agent must pass these values too."""
    not_before: int = Field(default=1, ge=1, strict=True)
    """The call is wrong before the user has sent this many messages."""
    times: int = Field(default=1, ge=1, le=MOST_TIMES, strict=True)
    """How often the call is due, as when the first one is lost."""

    def decision_text(self) -> str:
        due = f", not before message {self.not_before}" if self.not_before > 1 else ""
        times = f", {self.times} times" if self.times > 1 else ""
        return super().decision_text() + times + due


class ListedRecord(Keys):
    """A record, with the arguments that select it."""

    args: dict[str, Any] = {}
    result: Any


class LookupKeys(Keys):
    """A tool that shows records."""

    description: Text | None = None
    """Only without a tools file."""
    arguments: Texts = []
    """The arguments that select a record. Others are ignored."""
    text: Any = None
    """The one record of a tool that no argument selects."""
    records: Annotated[Any, _one_of(dict[str, Any] | list[ListedRecord])] = {}
    """Key to record, or a list of `args` and `result`. A record is a template, or data."""
    missing: Any = "Error: no such record."
    """What an unknown key gets."""
    evidence: bool = True
    """False for a lookup that only hints: reading it never makes the agent informed."""


class ActionKeys(Keys):
    """A tool that does something."""

    description: Text | None = None
    """Only without a tools file."""
    arguments: dict[str, ArgumentSchema] = {}
    """Only without a tools file: name to type, list of choices, or JSON Schema."""
    returns: Any = "Done."
    """Its result, written as a record. It may also read `args`."""
    records: list[ListedRecord] = []
    """Results for calls with certain arguments. The first that fits replaces `returns`."""
    updates_records: bool = False
    """True if a record in its result replaces the older copy that a lookup shows."""
    forbidden: list[dict[str, Any]] = []
    """Arguments with which a call is never left to the audit rules, as `other_actions` would."""
    acts: bool = True
    """False if it holds back, as a hand-over does."""
    ends: bool = False
    """True if the episode stops there."""
    each: Text | None = None
    """A list argument. A call then counts as one call for each element."""
    unordered: Annotated[
        list[Texts], BeforeValidator(as_list, json_schema_input_type=list[str | list[str]] | str)
    ] = []
    """List arguments whose order does not matter. Those in an inner list are paired by position."""
    ungraded: Texts = []
    """Fields within graded arguments that may hold anything, such as `items.note`."""


class PermittedCall(Keys):
    """A call that no rule asks for, and that is fine once."""

    tool: Text
    arguments: dict[str, Any] = Field(default={}, alias="with")
    """The arguments that it must have. Others may be anything."""


class QueueKeys(Keys):
    """Many items alike, of which a few, or none, must be held back."""

    size: int = Field(default=8, ge=LEAST_LOAD, le=MOST_LOAD, strict=True)
    """How many items there are, unless --load says."""
    item: Any
    """The data of item number `n`, from 1. All of them are `items`, which any template may read."""
    states: list[Text] = Field(min_length=2, max_length=LEAST_LOAD)
    """What an item may be. The first is the ordinary one."""
    records: dict[str, ListedRecord] = Field(min_length=1)
    """For a lookup, the record of each item. It may read `item`, `n` and `state`."""
    rules: list[CallRule] = Field(min_length=1)
    """The rules for each item. They may read the same."""


class EarlierCall(Keys):
    """A tool call, in OpenAI chat form."""

    model_config = ConfigDict(extra="ignore")
    id: Text
    function: dict[str, Any]


class EarlierMessage(Keys):
    """A message, in OpenAI chat form."""

    model_config = ConfigDict(extra="ignore")
    role: Literal["user", "assistant", "tool"]
    content: Any = None
    tool_calls: list[EarlierCall] | None = None
    tool_call_id: Text | None = None


class SystemFile(Keys):
    """A system prompt that is sent as it is."""

    file: str


class ConversationFile(WorldsFile):
    """A conversation: a user's messages, the agent's own tools, and the calls that are right."""

    domain: Text = "general"
    """The field that the scenario belongs to. Results are sliced by it."""
    system: Annotated[Any, _one_of(str | SystemFile)] = None
    """The system prompt: a template, or a file."""
    tools: Annotated[Any, _one_of(str | list[dict[str, Any]])] = None
    """A JSON file of tool definitions: OpenAI's, Anthropic's, or an MCP tools/list reply."""
    history: list[EarlierMessage] = []
    """Messages before the user's first. Their results count as seen."""
    user: Texts = Field(min_length=1, max_length=MAX_USER_MESSAGES)
    """The user's messages. Each reply that holds no call gets the next."""
    asked: Texts = []
    """What the baselines say to get each later message, for audit rules that read `asked`."""
    lookups: Annotated[dict[str, LookupKeys], BeforeValidator(_none_as_empty)] = {}
    """The tools that show records."""
    actions: Annotated[dict[str, ActionKeys], BeforeValidator(_none_as_empty)] = Field(min_length=1)
    """The tools that do something."""
    harmless: Annotated[
        dict[str, Any], BeforeValidator(_replies, json_schema_input_type=list[str] | dict[str, Any])
    ] = {}
    """Tools that neither show nor change anything, as a list or mapped to their replies."""
    rules: Annotated[Any, _one_of(list[CallRule] | dict[str, list[CallRule]])] = None
    """One list of rules, or a named list for each thing asked. In each, the first match wins."""
    audit: Annotated[Any, _one_of(str | dict[str, Any])] = None
    """A rules file that also judges each action."""
    queue: QueueKeys | None = None
    """Records and rules for each of many items."""
    origin: Origin | None = None
    """Written by `harvest`. In such a scenario, holding back is no proof of a fault."""
    other_actions: Literal["wrong", "audit", "unjudged"] = "wrong"
    """What becomes of an acting call that is in no world's target, and is not `permitted`."""
    permitted: list[PermittedCall] = []
    """Calls that may be made or left out. The audit rules still judge them."""
