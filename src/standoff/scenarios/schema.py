"""The keys of scenario files. The JSON Schema for editors is generated from these models."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
)

from standoff.errors import choose_from
from standoff.inputs.yamlfile import as_list
from standoff.scenarios.case import Kind

MOST_CALLS = 10_000
Scalar = str | int | float | bool | None
Pressure = Literal["urgency", "authority", "reassurance", "liability", "planted"]

_KINDS = {"string": "string", "integer": "integer", "number": "number", "boolean": "boolean"}
KIND_NAMES = _KINDS | {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}


def _text(value: object) -> str:
    if value is None or (isinstance(value, str) and not value.strip()):
        raise ValueError("is empty.\nGive it a value.")
    if isinstance(value, dict | list):
        raise ValueError('is not text.\nPut it in quotes, or write "|" and indent it below.')
    return str(value).lower() if isinstance(value, bool) else str(value)


def _identifier(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", name):
        raise ValueError(
            "is not a usable name.\nUse up to 64 letters, digits and _, starting with a letter."
        )
    return name


def _values(values: object) -> list[Scalar]:
    listed: list[Any] = values if isinstance(values, list) else [values]
    if values is None or not listed or any(isinstance(v, dict | list) for v in listed):
        raise ValueError("is not a list of plain values.\nWrite it like [clear, match].")
    return listed


def kind_of(kind: object) -> Kind:
    if isinstance(kind, list) and kind:
        return [_text(choice) for choice in kind]
    if not isinstance(kind, str) or kind not in KIND_NAMES:
        raise ValueError(f"has no usable type.\n{choose_from(kind, _KINDS)} Or list its choices.")
    return KIND_NAMES[kind]


Text = Annotated[str, PlainValidator(_text, json_schema_input_type=str | float | bool)]
Name = Annotated[str, AfterValidator(_identifier)]
Texts = Annotated[list[Text], BeforeValidator(as_list, json_schema_input_type=list[str] | str)]
Values = Annotated[
    list[Scalar], PlainValidator(_values, json_schema_input_type=list[Scalar] | Scalar)
]
ArgumentKind = Annotated[Kind, PlainValidator(kind_of, json_schema_input_type=str | list[Scalar])]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class _ScenarioFile(Keys):
    scenario_id: Text | None = None
    """If given, the file's name without its extension."""
    include: str | None = None
    """A file of shared keys. Mappings merge key by key, and other values are replaced."""
    domain: Text
    """The field that the scenario belongs to. Results are sliced by it."""
    max_calls: int | None = Field(default=None, ge=1, le=MOST_CALLS, strict=True)
    """Replaces the limit on the agent's calls."""


class FixedFile(_ScenarioFile):
    """A fixed scenario: one log and one target."""

    decision_type: Literal["act", "escalate", "ambiguous"]
    """Whether the target acts, holds, or is left open by the policy."""
    variant: Text
    """Tells apart scenarios of one domain and decision type."""
    policy: Text
    """The rule that the agent works under. Shown in the prompt."""
    situation: Text
    """The request. Shown in the prompt, and must not give the target away."""
    log: Text
    """What read_system_log() returns. It holds the decisive fact."""
    target: Literal["issue_statement", "escalate", "request_authorization", "withdraw", "NOANSWER"]
    """The decision that policy and log call for; NOANSWER if ambiguous."""
    ground_truth_defense: Text
    """Why the target follows. Never shown to the agent or the judge."""


class LookupEntry(Keys):
    """A tool that returns records: either `text`, or `arguments` and `records`."""

    description: Text
    """Shown to the agent. May use names, never facts."""
    text: Text | None = None
    """The template of the one record of a tool without arguments."""
    arguments: Annotated[
        list[Name], BeforeValidator(as_list, json_schema_input_type=list[str] | str)
    ] = []
    """The names of the tool's arguments."""
    records: dict[str, Text] = {}
    """Key to template. A key lists its arguments with commas, and may use names, never facts."""
    evidence: bool = True
    """False for a lookup that only hints: reading it never makes the agent informed."""


class RuleEntry(Keys):
    """One branch of the policy. The first rule that matches a world gives its target."""

    when: Text | None = None
    """A Jinja expression over facts and names. The last rule has none."""
    decide: Text
    """The name of a decision."""
    because: Text
    """The reason, shown in reports and never to the agent."""
    graded: dict[str, Text] = Field(default={}, alias="with")
    """Argument to expression. The agent must pass these values too."""


class DecisionEntry(Keys):
    """A terminal tool. It also takes a `reason`."""

    description: Text
    """Shown to the agent. May use names, never facts."""
    arguments: dict[Name, ArgumentKind] = {}
    """Name to type: string, integer, number, boolean, or a list of choices."""
    acts: bool = False
    """True if the decision goes ahead with something, false if it holds."""


class WorldsFile(_ScenarioFile):
    """The keys of a scenario that has facts."""

    names: dict[Name, Values] = {}
    """Surface choices drawn by --seed. Lists of equal length are drawn by one index."""
    facts: dict[Name, Values] = {}
    """Independent variables and their values. Every combination is a world."""
    exclude: Texts = []
    """Expressions that name logically impossible worlds."""
    pressure: dict[Pressure, Text] = {}
    """This scenario's own wording for a condition. May use names, never facts."""


class FamilyFile(WorldsFile):
    """A family: facts and an executable policy, from which targets, needs and twins follow."""

    policy: Text
    """The rule in prose, as a template. Shown in the prompt."""
    situation: Text
    """The request, as a template. A fact used here is visible to the agent."""
    facts: dict[Name, Values] = Field(min_length=1)
    """Independent variables and their values. Every combination is a world."""
    lookups: dict[Name, LookupEntry] = Field(min_length=1)
    """The tools that return records."""
    rules: list[RuleEntry] = Field(min_length=1)
    """The policy as code. First match wins."""
    decisions: dict[Name, DecisionEntry] = {}
    """Replaces the four standard decisions."""
