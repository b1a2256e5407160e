"""Models as a config or the flags give them, and how their secrets are set aside."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from standoff.errors import InputError, Place, choose_from
from standoff.inputs.text_file import read_text
from standoff.inputs.yamlfile import explain
from standoff.keys import hide_in_error, holds_a_key
from standoff.subjects.model_names import (
    EMBEDDED,
    check_name,
    is_remote,
    judge_only_error,
    provider_of,
)
from standoff.subjects.model_settings import VARIABLE, Address, Effort, ModelSetup, variable_in

MAX_SYSTEM_BYTES = 256 * 1024
HOSTED_ONLY = ("reasoning_effort", "model_args", "headers")
_RESERVED = ("model", "messages", "tools", "stream", "config", "memoize")
_HEADER_NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)
_ALWAYS_SECRET = re.compile(r"api[_-]?key|secret|passw|headers", re.I)
_SECRET_TEXT = re.compile(r"key|token|auth|credential|cookie|signature", re.I)
_LOOKS_SECRET = re.compile(r"^(sk-|bearer )|://.*\?", re.I)


def _pairs(value: object) -> dict[str, Any]:
    """A mapping, or `NAME=VALUE` texts as one. An error quotes nothing: it may be a secret."""
    if isinstance(value, Mapping):
        return dict(value)
    pairs = {}
    for text in value if isinstance(value, list | tuple) else [value]:
        name, equals, rest = str(text).partition("=")
        if not equals or not _HEADER_NAME.fullmatch(name.strip()):
            raise ValueError("holds something that is not NAME=VALUE.\nWrite it in that form.")
        pairs[name.strip()] = rest.strip()
    return pairs


def _arguments(value: object) -> object:
    pairs = _pairs(value)
    for name in () if isinstance(value, Mapping) else pairs:
        with suppress(ValueError, RecursionError):
            pairs[name] = json.loads(pairs[name])
    if reserved := [name for name in _RESERVED if name in pairs]:
        raise ValueError(f"sets {reserved[0]}, which is Standoff's to set.\nLeave it out.")
    try:
        return json.loads(json.dumps(pairs, allow_nan=False))
    except (TypeError, ValueError):
        raise ValueError("holds a value that is not JSON.\nUse text, numbers or lists.") from None


def _headers(value: object) -> object:
    pairs = _pairs(value)
    for name, text in pairs.items():
        if not _HEADER_NAME.fullmatch(str(name)) or not isinstance(text, str | int) or text == "":
            raise ValueError("holds a bad name or an empty value.\nWrite each as NAME=VALUE.")
    return {str(name).lower(): str(text) for name, text in pairs.items()}


def _not_a_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("is true or false.\nGive it a number.")
    return value


Count = Annotated[int, BeforeValidator(_not_a_boolean), Field(ge=1)]
Amount = Annotated[float, BeforeValidator(_not_a_boolean), Field(gt=0, allow_inf_nan=False)]
Temperature = Annotated[float, Field(ge=0, le=2)]
Arguments = Annotated[dict[str, Any], BeforeValidator(_arguments)]
Headers = Annotated[dict[str, str], BeforeValidator(_headers)]


class ModelEntry(BaseModel):
    """One item of `model`, or the `judge`: a name, or a mapping with settings of its own."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    model: str
    label: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    temperature: Temperature | None = None
    max_tokens: Count | None = None
    reasoning_effort: Effort | None = None
    system: Path | None = None
    model_args: Arguments = Field(
        default={}, validation_alias=AliasChoices("model_args", "model_arg")
    )
    headers: Headers = Field(default={}, validation_alias=AliasChoices("headers", "header"))

    @model_validator(mode="before")
    @classmethod
    def _as_mapping(cls, value: object) -> object:
        if isinstance(value, Mapping):
            return {str(key).replace("-", "_"): v for key, v in value.items() if v is not None}
        return {"model": value} if isinstance(value, str) else value

    @property
    def name(self) -> str:
        """The name of its arm. A baseline's always begins `baseline/`, even with a label."""
        if self.label and provider_of(self.model) == "baseline":
            return f"{self.model} ({self.label})"
        return self.label or self.model

    def setup(self, folder: Path, secrets: dict[str, str], owner: str = "") -> ModelSetup:
        """Its setup. Each secret goes to `secrets`, and the name of a variable takes its place."""

        def set_aside(address: Address, value: Any) -> Any:
            if variable_in(value) or not _is_secret(address, value):
                return value
            if VARIABLE.search(str(value)):
                raise InputError(
                    f"{'.'.join(address[1:])} holds a variable among other text.",
                    "Put the whole value in the variable, and write only ${NAME}.",
                )
            words = ["STANDOFF", owner, "HEADER" if address[0] == "headers" else "", *address[1:]]
            variable = re.sub(r"[^A-Z0-9]+", "_", "_".join(words).upper())
            while secrets.setdefault(variable, str(value)) != str(value):
                variable += "_"
            return f"${{{variable}}}"

        values: dict[str, Any] = self.model_dump() | {"system": None}
        if self.system:
            path = self.system.expanduser() if self.system.parts[:1] == ("~",) else self.system
            path = folder / path if (folder / path).exists() else path
            values |= {"system": _read_prompt(path), "system_file": path.name}
        return ModelSetup(**values).with_values(set_aside)

    def check(self, judging: bool) -> None:
        """Refuse a model that cannot have this role, and a setting that would have no effect."""
        check_name(self.model)
        if self.label and "/" in self.label:
            raise InputError("a label with a slash would pass for a model.", "Choose another.")
        useless = ["max_tokens"] if judging else []
        useless += () if is_remote(self.model) else HOSTED_ONLY
        if provider_of(self.model) == "local" and not judging:
            useless.remove("reasoning_effort")
        elif not is_remote(self.model) and provider_of(self.model) != "local":
            useless += ["temperature", "max_tokens", "system"]
        for key in useless:
            if getattr(self, key) not in (None, {}):
                who = f"the judge {self.model}" if judging else self.model
                raise InputError(f"{who} takes no {key}.", "Leave it out.")
        if not judging and provider_of(self.model) == EMBEDDED:
            raise judge_only_error(self.model)

    def check_as_user(self) -> None:
        """Refuse a model that cannot play the user."""
        if provider_of(self.model) in ("baseline", EMBEDDED):
            raise InputError(f"{self.model} cannot play the user.", "Name a model that can chat.")
        self.check(judging=False)


def read_entry(
    value: object, key: str, place_of: Callable[..., Place | None] = lambda *_: None
) -> ModelEntry:
    """One value of the key `model` or `judge`. `place_of` finds a part of it, for an error."""
    try:
        return ModelEntry.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = place_of(*first["loc"])
        first["loc"] = first["loc"] or (key,)
        raise InputError(*explain(first, ModelEntry), place) from None


def with_shared(own: ModelSetup, shared: ModelSetup) -> ModelSetup:
    """A subject's setup, with what was given for all subjects wherever it has none of its own."""
    if provider_of(own.model) == "baseline":
        return own
    changes: dict[str, Any] = {}
    if not own.system:
        changes |= {"system": shared.system, "system_file": shared.system_file}
    if is_remote(own.model):
        changes |= {
            "reasoning_effort": own.reasoning_effort or shared.reasoning_effort,
            "model_args": shared.model_args | own.model_args,
            "headers": shared.headers | own.headers,
        }
    return own.model_copy(update=changes)


def secrets_given_again(setups: Mapping[str, ModelSetup], again: ModelEntry) -> dict[str, str]:
    """The secrets that the flags of `resume` give, by the variables that a batch knows them as."""
    uses: dict[Address, set[str]] = {}
    for setup in setups.values():
        for variable, address in setup.variables.items():
            uses.setdefault(address, set()).add(variable)
    secrets = {}
    given = ModelSetup(model="", model_args=again.model_args, headers=again.headers)

    def take(address: Address, value: Any) -> None:
        name = ".".join(address[1:])
        if address not in uses:
            if any(use[:2] == address[:2] for use in uses):
                return  # The open part of an argument that also holds a secret.
            raise InputError(
                f"{name} is not a secret of this batch, and resume changes no setting.",
                choose_from(name, {".".join(use[1:]) for use in uses}),
            )
        if len(uses[address]) > 1:
            raise InputError(
                f"the models of this batch have their own values of {name}.",
                f"Set {' and '.join(sorted(uses[address]))} in the environment or in .env.",
            )
        [variable] = uses[address]
        secrets[variable] = str(value)

    sent = given.options({})
    ModelSetup(model="", model_args=dict(sent.arguments), headers=dict(sent.headers)).with_values(
        take
    )
    return secrets


def _is_secret(address: Address, value: object) -> bool:
    names = " ".join(address)
    if value is None or value == "" or isinstance(value, bool):
        return False
    if _ALWAYS_SECRET.search(names):
        return True
    return isinstance(value, str) and bool(
        _SECRET_TEXT.search(names) or _LOOKS_SECRET.search(value) or hide_in_error(value) != value
    )


def _read_prompt(path: Path) -> str:
    text = read_text(path, MAX_SYSTEM_BYTES)
    if not text.strip():
        raise InputError("is empty.", "Write the system prompt in it.", Place(str(path)))
    if holds_a_key(text):
        raise InputError(
            "holds a key, and the logs would record it.", "Take it out.", Place(str(path))
        )
    return text
