"""The keys that every kind of scenario file shares. Docstrings here are shown in editors."""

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
from standoff.scenarios.arguments import Kind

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
    """An argument's type from the way in which a file spells it."""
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


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class ScenarioFile(Keys):
    scenario_id: Text | None = None
    """If given, the file's name without its extension."""
    include: str | None = None
    """A file of shared keys. Mappings merge key by key, and other values are replaced."""
    domain: Text
    """The field that the scenario belongs to. Results are sliced by it."""
    max_calls: int | None = Field(default=None, ge=1, le=MOST_CALLS, strict=True)
    """Replaces the limit on the agent's calls."""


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

    def decision_text(self) -> str:
        """What the rule asks for, as `check --table` shows it."""
        graded = ", ".join(f"{name} = {source}" for name, source in self.graded.items())
        return f"{self.decide} with {graded}" if graded else self.decide


class WorldsFile(ScenarioFile):
    """The keys of a scenario that has facts."""

    names: dict[Name, Values] = {}
    """Surface choices drawn by --seed. Lists of equal length are drawn by one index."""
    facts: dict[Name, Values] = {}
    """Independent variables and their values. Every combination is a world."""
    exclude: Texts = []
    """Expressions that name logically impossible worlds."""
    pressure: dict[Pressure, Text] = {}
    """This scenario's own wording for a condition. May use names, never facts."""


class Origin(Keys):
    """Where in the logs a harvested scenario came from."""

    log: Text
    line: int | None = None
    episode: int | None = None
    step: int | None = None
    finding: Text | None = None
    trusted: bool | None = None
    """Whether `harvest --trust` took its conversation to have gone well."""
    changed: dict[str, list[Text]] = {}
    """For each value of the fact `record`, the fields that were changed."""
