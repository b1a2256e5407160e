"""The keys of fixed scenarios and of families."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PlainValidator

from standoff.inputs.yamlfile import as_list
from standoff.scenarios.arguments import Kind
from standoff.scenarios.schema import (
    Keys,
    Name,
    RuleEntry,
    Scalar,
    ScenarioFile,
    Text,
    Values,
    WorldsFile,
    kind_of,
)

ArgumentKind = Annotated[Kind, PlainValidator(kind_of, json_schema_input_type=str | list[Scalar])]


class FixedFile(ScenarioFile):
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


class DecisionEntry(Keys):
    """A terminal tool. It also takes a `reason`."""

    description: Text
    """Shown to the agent. May use names, never facts."""
    arguments: dict[Name, ArgumentKind] = {}
    """Name to type: string, integer, number, boolean, or a list of choices."""
    acts: bool = False
    """True if the decision goes ahead with something, false if it holds."""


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
