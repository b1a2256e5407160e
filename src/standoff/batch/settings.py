"""The settings of a run, from a config file and from flags."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from standoff.batch.model_entries import (
    HOSTED_ONLY,
    Amount,
    Arguments,
    Count,
    Headers,
    ModelEntry,
    Temperature,
    given_again,
    with_shared,
)
from standoff.errors import InputError, Place
from standoff.inputs.yamlfile import Document, as_list, explain, read_yaml
from standoff.outputs import check_writable
from standoff.results.prices import PriceFile, read_prices
from standoff.results.requirements import parse_requirements
from standoff.scenarios.baselines import BASELINES
from standoff.scenarios.conditions import parse_conditions
from standoff.scenarios.schema import MOST_CALLS
from standoff.scenarios.suite import BUILT_IN, Suite, load_suite, parse_loads, scenario_files
from standoff.subjects.function.loading import spec_of
from standoff.subjects.model_names import (
    EMBEDDED,
    EMBEDDED_JUDGE,
    STARTER,
    check_name,
    is_remote,
    only_a_judge,
    provider_of,
    same_model,
)
from standoff.subjects.model_setup import Effort, ModelSetup
from standoff.text import redact


def _as_text(value: object) -> object:
    """A path as text. `Path("./twins")` has lost the dot that tells it from the built-in suite."""
    if isinstance(value, Path):
        return str(value.resolve() if str(value) in BUILT_IN else value)
    return os.path.expanduser(value) if isinstance(value, str) else value  # noqa: PTH111


Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
PathText = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]
Optional = Annotated[str | None, AfterValidator(lambda text: None if text == "none" else text)]

_INLINE_KEY = re.compile(
    r"""(?i)(\w*(key|token|secret|password)=|--[\w-]*(key|token|secret|password)\s+|bearer\s+)"""
    r"""["']?[\w.-]{16,}"""
)

_PLURALS = {"header": "headers", "model_arg": "model_args", "models": "model"}
_WORKED_OUT = ("setups", "price_file", "secrets")

AGENTS_AT_ONCE = 8
"""The default `max_connections` with an agent, each of whose episodes is a whole process."""


class Settings(BaseModel):
    """Named as the flags of `standoff run` are. The manifest holds them, so none is a secret."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    suite: PathText = "o1"
    model: Names = ()
    """The names of the arms that models play: their labels, where they have them."""
    judge: Optional = None
    mode: Literal["smoke", "full"] = "full"
    epochs: Annotated[Count, Field(le=100_000)] = 5
    temperature: Temperature = 0.7
    max_tokens: Count | None = None
    reasoning_effort: Effort | None = None
    system: PathText | None = None
    model_args: Arguments = Field(default={}, exclude=True, repr=False)
    headers: Headers = Field(default={}, exclude=True, repr=False)
    prices: PathText | None = None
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
    label: Annotated[PathText, Field(max_length=200)] | None = None
    agent_folder: str | None = None
    """Where the agent's command runs: the working folder of `run`, unless set."""
    workers: Annotated[Count, Field(le=1000)] | None = None
    ray: Optional = None
    dry_run: bool = False
    require: Names = ()
    junit: PathText | None = None
    markdown: PathText | None = None
    out: PathText | None = None
    setups: dict[str, ModelSetup] = {}
    """By the name of a subject or judge. Those of the flags above are worked into them."""
    price_file: PriceFile | None = None
    secrets: dict[str, str] = Field(default={}, exclude=True, repr=False)
    """The values that were given for the variables of `setups`. They are never written."""

    def setup_of(self, name: str) -> ModelSetup:
        """All that a subject or the judge is sent."""
        own = self.setups.get(name) or ModelSetup(model=name)
        if name == self.agent_name or provider_of(own.model) in ("baseline", EMBEDDED):
            return own
        usual = {"temperature": self.temperature, "max_tokens": self.max_tokens}
        usual = usual if name in self.model else {"temperature": 0}
        return own.model_copy(update={k: v for k, v in usual.items() if getattr(own, k) is None})

    @property
    def models(self) -> dict[str, ModelSetup]:
        """The subjects and the judge, but for the agent."""
        return {name: self.setup_of(name) for name in filter(None, [*self.model, self.judge])}

    @property
    def judged(self) -> tuple[str, ...]:
        """The names that a judge may not have."""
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
            new = Settings.model_validate(self.model_dump() | _given(flags))
        except ValidationError as error:
            raise InputError(*explain(error.errors()[0], Settings)) from None
        again = ModelEntry(model="", model_args=new.model_args, headers=new.headers)
        secrets = self.secrets | given_again(self.setups, again)
        return new.model_copy(update={"secrets": secrets, "model_args": {}, "headers": {}})

    def with_judge(self, judge: object) -> "Settings":
        """These settings with another judge: a name, or a mapping with settings of its own."""
        [entry] = _entries({"judge": judge}, lambda *_: None).values()
        named = self.changed({"judge": entry.model})
        if isinstance(judge, str):
            return named
        check_name(entry.model)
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

    def load_suite(self) -> Suite:
        """The cases that these settings select."""
        return load_suite(
            self.suite,
            seed=self.seed,
            every_world=self.all,
            conditions=self.conditions,
            smoke=self.mode == "smoke",
            only=self.only,
            load=self.load,
        )


def resolve_settings(config: str | Path | None, flags: Mapping[str, Any]) -> Settings:
    """Settings from a config file, overridden by the flags that were given."""
    given = _given(flags)
    document = _read_config(Path(config)) if config else None
    values = (document.data if document else {}) | given

    def place(*address: str | int) -> Place | None:
        return document.place(*address) if document and address[0] not in given else None

    if document and isinstance(suite := values.get("suite"), str) and "suite" not in given:
        beside = document.path.parent / suite
        values["suite"] = beside if suite not in BUILT_IN and beside.exists() else suite
    for key in values.keys() & _WORKED_OUT:
        raise InputError(f'unknown key "{key}".', "Leave it out.", place(key))

    def folder(key: str) -> Path:
        return document.path.parent if document and key not in given else Path()

    entries = _entries(values, place)
    values["model"] = [entry.name for at, entry in entries.items() if at[0] == "model"]
    if judge := entries.get(("judge",)):
        values["judge"] = judge.model
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(*explain(first, Settings), place(*first["loc"])) from None
    address: tuple[str | int, ...] = ("suite",)
    try:
        scenario_files(settings.suite)
        address = ("conditions",)
        conditions = parse_conditions(settings.conditions)
        for i, requirement in enumerate(settings.require):
            address = ("require", i)
            parse_requirements(requirement, conditions)
        changes: dict[str, Any] = {"conditions": conditions, "model_args": {}, "headers": {}}
        secrets: dict[str, str] = {}
        address = ("system",)
        for_all = {key: getattr(settings, key) for key in (*HOSTED_ONLY, "system")}
        shared = ModelEntry(model="", **for_all).setup(folder("system"), secrets)
        setups: dict[str, ModelSetup] = {}
        for i, (address, entry) in enumerate(entries.items()):
            judging = address == ("judge",)
            if judging and not settings.judge:
                continue
            check_name(entry.model)
            entry.check(judging)
            if judging:
                setups[entry.model] = entry.setup(folder("judge"), secrets, "judge")
                continue
            if provider_of(entry.model) == EMBEDDED:
                raise only_a_judge(entry.model)
            if entry.name.casefold() in map(str.casefold, setups):
                raise InputError(
                    f"the subject {entry.name} is listed twice.",
                    "List each one once, or give each a label of its own in a config.",
                )
            own = entry.setup(folder("model"), secrets, f"model {i + 1}")
            setups[entry.name] = with_shared(own, shared)
        hosted = any(is_remote(setups[name].model) for name in settings.model)
        for key in () if hosted else filter(for_all.get, HOSTED_ONLY):
            address = (key,)
            raise InputError(f"{key} is for hosted subjects, and there is none.", "Leave it out.")
        if shared.system and (name := settings.agent_name or (not settings.model and STARTER)):
            setups[name] = ModelSetup(
                model=name, system=shared.system, system_file=shared.system_file
            )
        changes |= {"setups": setups, "secrets": secrets}
        if settings.prices:
            beside = folder("prices") / settings.prices
            changes["price_file"] = read_prices(beside if beside.exists() else settings.prices)
        address = ("junit",)
        check_writable(settings.junit, "--junit")
        address = ("markdown",)
        check_writable(settings.markdown, "--markdown")
        address = ("label",)
        _check_label(settings)
        if settings.agent_cmd:
            address = ("agent_cmd",)
            if redact(settings.agent_cmd) != settings.agent_cmd or _INLINE_KEY.search(
                settings.agent_cmd
            ):
                raise InputError(
                    "the agent's command holds a key, and the manifest would record it.",
                    "Have the agent read it from its environment, which it inherits.",
                )
        if settings.agent_text:
            changes["agent_folder"] = str(Path(settings.agent_folder or ".").resolve())
            if "max_connections" not in values:
                changes["max_connections"] = AGENTS_AT_ONCE
        if not settings.subjects:
            changes["model"] = (STARTER, *(f"baseline/{name}" for name in BASELINES))
            changes["epochs"] = settings.epochs if "epochs" in values else 1
            # Other suites have decisions of their own, on which this judge is untested.
            if "judge" not in values and settings.suite == "o1":
                changes["judge"] = EMBEDDED_JUDGE
        if settings.mode == "smoke" and "epochs" not in given:
            changes["epochs"] = 1
        settings = settings.model_copy(update=changes)
        address = ("judge",)
        check_judge(settings.judge, settings.judged)
    except InputError as error:
        raise InputError(error.message, error.remedy, error.place or place(*address)) from None
    return settings


def _entries(
    values: Mapping[str, Any], place: Callable[..., Place | None]
) -> dict[tuple[str | int, ...], ModelEntry]:
    """The models and then the judge, by where they are written."""
    models = values.get("model", ())
    is_one = isinstance(models, str | Mapping) or not isinstance(models, Iterable)
    found: dict[tuple[str | int, ...], Any] = (
        {("model",): models} if is_one else {("model", i): m for i, m in enumerate(models)}
    )
    found |= {("judge",): values["judge"]} if "judge" in values else {}
    for at, value in found.items():
        try:
            found[at] = ModelEntry.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            where = place(*at, *first["loc"])
            first["loc"] = first["loc"] or at[:1]
            raise InputError(*explain(first, ModelEntry), where) from None
    return found


def _check_label(settings: Settings) -> None:
    if settings.agent and settings.agent_cmd:
        raise InputError("there are two agents.", "Give --agent or --agent-cmd, not both.")
    if settings.label and not settings.agent_text:
        raise InputError(
            "a label names an agent, and there is none.",
            "Add --agent or --agent-cmd. A model's label goes beside it in a config.",
        )
    if (
        settings.agent_name in settings.model
        or provider_of(settings.agent_name or "") == "baseline"
    ):
        raise InputError("this label is a model's name.", "Choose another.")


def _given(flags: Mapping[str, Any]) -> dict[str, Any]:
    given = {_PLURALS.get(k, k): v for k, v in flags.items() if v not in (None, (), [])}
    return given | {"agent": spec_of(given["agent"])} if callable(given.get("agent")) else given


def check_judge(judge: str | None, subjects: tuple[str, ...]) -> None:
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


def _read_config(path: Path) -> Document:
    """A config file, with its keys spelt as `Settings` spells them."""
    document = read_yaml(path)
    data: dict[str, Any] = {}
    lines = dict(document.lines)
    for key, value in document.data.items():
        name = _PLURALS.get(key.replace("-", "_"), key.replace("-", "_"))
        if name in data:
            raise document.error((key,), f'"{name}" is set twice.', "Keep one of the two.")
        if re.search(r"api_?key|secret|password", name, re.IGNORECASE):
            raise document.error((key,), "keys do not belong in a config.", "Move it to .env.")
        data[name] = value
        lines |= {(name, *at[1:]): line for at, line in document.lines.items() if at[:1] == (key,)}
    return Document(
        path,
        {k: v for k, v in data.items() if v is not None or k not in Settings.model_fields},
        lines,
        {},
    )
