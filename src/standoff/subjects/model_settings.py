"""The settings of one subject or judge. A setup holds no secret, only the names of variables."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from standoff.errors import InputError
from standoff.scenarios.case import digest
from standoff.subjects.model_names import ModelOptions
from standoff.traces.json_values import leaves

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
"""A value that stands for a secret."""

Address = tuple[str, ...]


class ModelSetup(BaseModel):
    """A model, and what is sent to it beside the case."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str
    label: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    reasoning_effort: Effort | None = None
    system: str | None = None
    """The text of a system prompt, which replaces any that a case has."""
    system_file: str | None = None
    model_args: dict[str, Any] = {}
    headers: dict[str, str] = {}
    force_json: bool = Field(default=False, exclude=True)
    """For a local model. It is a setting of the whole batch, and is stored there."""

    @property
    def variables(self) -> dict[str, Address]:
        """The variables that hold its secrets, and where each is used."""
        values = leaves({"model_args": self.model_args, "headers": self.headers})
        return {name: tuple(map(str, at)) for at, value in values if (name := variable_in(value))}

    def with_values(self, change: Callable[[Address, Any], Any]) -> "ModelSetup":
        """This setup, with each single value of its arguments and headers changed."""

        def walk(address: Address, value: Any) -> Any:
            if isinstance(value, dict):
                return {key: walk((*address, key), inner) for key, inner in value.items()}
            if isinstance(value, list):
                return [walk((*address, str(i)), inner) for i, inner in enumerate(value)]
            return change(address, value)

        changed = {key: walk((key,), getattr(self, key)) for key in ("model_args", "headers")}
        return self.model_copy(update=changed)

    def options(self, secrets: Mapping[str, str]) -> ModelOptions:
        """Its arguments and headers as they are sent. `secrets` come before the environment."""

        def reveal(address: Address, value: Any) -> Any:
            if not (variable := variable_in(value)):
                return value
            what = f"{'the header' if address[0] == 'headers' else 'the argument'} {address[1]}"
            secret = secret_of(variable, secrets)
            if not secret:
                raise InputError(
                    f"{self.label or self.model} needs the value of {what}, which no batch keeps.",
                    f"Set {variable} in the environment or in .env, or give resume the flag again.",
                )
            if address[0] == "headers" and not re.fullmatch(r"[ -~]+", secret):
                raise InputError(
                    f"the value of {what} holds a character that no header has.",
                    "Write it on one line, in ASCII.",
                )
            hidden[secret] = address[1]
            return secret

        hidden: dict[str, str] = {}
        revealed = self.with_values(reveal)
        return ModelOptions(revealed.model_args, revealed.headers, hidden)

    def shown(self) -> dict[str, Any]:
        """As a report shows it: a prompt by its digest, and headers by their names."""
        masked = self.with_values(lambda _, value: "(secret)" if variable_in(value) else value)
        return masked.model_dump() | {
            "system": self.system and digest(self.system)[:8],
            "model_args": masked.model_args or None,
            "headers": sorted(self.headers) or None,
        }


def variable_in(value: object) -> str | None:
    """The variable that a value stands for, if it stands for one."""
    match = VARIABLE.fullmatch(value) if isinstance(value, str) else None
    return match[1] if match else None


def secret_of(variable: str, secrets: Mapping[str, str]) -> str:
    """A variable's value; empty if it has none."""
    return (secrets.get(variable) or os.environ.get(variable, "")).strip()
