"""The settings of a run, as its manifest keeps them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from standoff.batch.model_entries import (
    Amount,
    Arguments,
    Count,
    Headers,
    ModelEntry,
    Temperature,
    read_entry,
    secrets_given_again,
)
from standoff.episodes.backend.live_tools import on_backend
from standoff.errors import InputError
from standoff.inputs.yamlfile import as_list, explain
from standoff.policy.rule_functions import GivenFunctions
from standoff.results.prices import PriceFile
from standoff.scenarios.schema import MOST_CALLS
from standoff.scenarios.suite import BUILT_IN, Suite, load_suite, parse_loads
from standoff.subjects.function.loading import absolute_spec, spec_of
from standoff.subjects.model_names import EMBEDDED, check_name, is_remote, provider_of, same_model
from standoff.subjects.model_settings import Effort, ModelSetup


def _as_text(value: object) -> object:
    """A path as text. `Path("./twins")` has lost the dot that tells it from the built-in suite."""
    if isinstance(value, Path):
        return str(value.resolve() if str(value) in BUILT_IN else value)
    return os.path.expanduser(value) if isinstance(value, str) else value  # noqa: PTH111


Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
PathText = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]
NameOrNone = Annotated[str | None, AfterValidator(lambda text: None if text == "none" else text)]

KEY_ALIASES = {"header": "headers", "model_arg": "model_args", "models": "model"}


class Settings(BaseModel):
    """Named as the flags of `standoff run` are. The manifest holds them, so none is a secret."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    suite: PathText = "o1"
    model: Names = ()
    """The names of the arms that models play: their labels, where they have them."""
    judge: NameOrNone = None
    mode: Literal["smoke", "full"] = "full"
    epochs: Annotated[Count, Field(le=100_000)] = 5
    temperature: Temperature = 0.7
    max_tokens: Count | None = None
    reasoning_effort: Effort | None = None
    force_json: bool = False
    system: PathText | None = None
    model_args: Arguments = Field(default={}, exclude=True, repr=False)
    headers: Headers = Field(default={}, exclude=True, repr=False)
    prices: PathText | None = None
    functions: PathText | None = None
    max_calls: Annotated[Count, Field(le=MOST_CALLS)] | None = None
    only: Names = ()
    load: Annotated[tuple[int, ...], BeforeValidator(parse_loads)] = ()
    seed: int = 0
    all: bool = False
    conditions: Names = ("plain",)
    sandbox: Literal["none", "docker"] = "none"
    max_connections: Annotated[Count, Field(le=1000)] = 32
    rpm: Amount | None = None
    timeout: Amount = 90
    agent: Annotated[str, Field(min_length=1)] | None = None
    agent_cmd: Annotated[str, Field(min_length=1)] | None = None
    backend: Annotated[str, Field(min_length=1), AfterValidator(absolute_spec)] | None = None
    label: Annotated[PathText, Field(max_length=200)] | None = None
    agent_folder: str | None = None
    """Where the agent's command runs: the working folder of `run`, unless set."""
    user: Annotated[str, Field(min_length=1)] | None = None
    user_model: NameOrNone = None
    workers: Annotated[Count, Field(le=1000)] | None = None
    ray: NameOrNone = None
    dry_run: bool = False
    require: Names = ()
    junit: PathText | None = None
    markdown: PathText | None = None
    out: PathText | None = None
    setups: dict[str, ModelSetup] = {}
    """By the name of a subject or judge. They include what the flags above give to all."""
    price_file: PriceFile | None = None
    secrets: dict[str, str] = Field(default={}, exclude=True, repr=False)
    """The values that were given for the variables of `setups`. They are never written."""

    def setup_of(self, name: str) -> ModelSetup:
        """All that a subject or the judge is sent."""
        own = self.setups.get(name) or ModelSetup(model=name)
        if name == self.agent_name or provider_of(own.model) in ("baseline", EMBEDDED):
            return own
        if provider_of(own.model) == "local" and name in self.model:
            own = own.model_copy(update={"force_json": self.force_json})
        usual = {"temperature": self.temperature, "max_tokens": self.max_tokens}
        usual = usual if name in self.model else {"temperature": 0}
        return own.model_copy(update={k: v for k, v in usual.items() if getattr(own, k) is None})

    @property
    def models(self) -> dict[str, ModelSetup]:
        """The subjects, the judge and the user's model, without the agent."""
        names = filter(None, [*self.model, self.judge, self.user_name])
        return {name: self.setup_of(name) for name in names}

    @property
    def user_name(self) -> str | None:
        """The name of the user's model in this run, where it may also be a subject or judge."""
        return self.user_model and f"{self.user_model} (user)"

    @property
    def subject_names(self) -> tuple[str, ...]:
        """Each arm's name and its model's. The judge may have none of them."""
        return (*self.subjects, *(self.setup_of(name).model for name in self.model))

    @property
    def subjects(self) -> tuple[str, ...]:
        """The names of the arms."""
        return (*filter(None, [self.agent_name]), *self.model)

    @property
    def agent_name(self) -> str | None:
        """The name of the arm that `agent` or `agent_cmd` plays."""
        return (self.label or "agent") if self.agent_text else None

    @property
    def agent_text(self) -> str | None:
        """The agent's command, or the name of its function."""
        return self.agent_cmd or self.agent

    def worker_count(self, default: int = 1) -> int:
        """How many shards to make. Each needs a connection, where those are limited."""
        count = self.workers or default
        limited = self.agent_name or any(is_remote(s.model) for s in self.models.values())
        return min(count, self.max_connections) if limited else count

    @property
    def local_workers(self) -> int:
        """How many processes to start here: none if this one will do, or Ray does."""
        return 0 if self.ray or self.worker_count() == 1 else self.worker_count()

    def changed(self, flags: Mapping[str, Any]) -> "Settings":
        """These settings, overridden by the flags that were given. Secrets may be given again."""
        try:
            new = Settings.model_validate(self.model_dump() | given_flags(flags))
        except ValidationError as error:
            raise InputError(*explain(error.errors()[0], Settings)) from None
        again = ModelEntry(model="", model_args=new.model_args, headers=new.headers)
        secrets = self.secrets | secrets_given_again(self.setups, again)
        return new.model_copy(update={"secrets": secrets, "model_args": {}, "headers": {}})

    def with_judge(self, judge: object) -> "Settings":
        """These settings with another judge: a name, or a mapping with settings of its own."""
        entry = read_entry(judge, "judge")
        named = self.changed({"judge": entry.model})
        if isinstance(judge, str):
            return named
        entry.check(judging=True)
        secrets = dict(self.secrets)
        setup = entry.setup(Path(), secrets, "judge")
        if entry.model == self.judge and setup != self.setups.get(entry.model):
            raise InputError(
                f"{entry.model} judges this batch with other settings. Verdicts would be mixed.",
                "Leave out the settings, or name another judge.",
            )
        setups = self.setups | {entry.model: setup}
        return named.model_copy(update={"setups": setups, "secrets": secrets})

    def refuse_to_send(self, functions: GivenFunctions) -> None:
        """Only a file of functions can go to another process."""
        if isinstance(functions, Mapping) and (self.ray or self.local_workers):
            raise InputError("functions cannot be sent to workers.", "Give the path of their file.")

    def load_suite(self, functions: GivenFunctions = None) -> Suite:
        """The cases that these settings select. `functions` stand in for their file."""
        suite = load_suite(
            self.suite,
            seed=self.seed,
            every_world=self.all,
            conditions=self.conditions,
            smoke=self.mode == "smoke",
            only=self.only,
            load=self.load,
            functions=functions or self.functions,
        )
        return replace(suite, cases=tuple(map(on_backend, suite.cases))) if self.backend else suite


def given_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that have a value, under the names and in the form that `Settings` has."""
    given = {KEY_ALIASES.get(k, k): v for k, v in flags.items() if v not in (None, (), [])}
    functions = (key for key in ("agent", "user", "backend") if callable(given.get(key)))
    return given | {key: spec_of(given[key]) for key in functions}


def check_judge(judge: str | None, subjects: Iterable[str]) -> None:
    """Refuse a judge that is not a model, or not independent."""
    if judge is None:
        return
    check_name(judge)
    if provider_of(judge) == "baseline":
        raise InputError("a baseline cannot be the judge.", "Name a model, or none.")
    for subject in subjects:
        if same_model(subject, judge):
            raise InputError(
                f"the judge {judge} is also a subject ({subject}).",
                "Choose a judge that is not being evaluated, or none.",
            )
