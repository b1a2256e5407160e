"""Works out the settings of a run from a config file and flags, and checks them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from standoff.batch.model_entries import HOSTED_ONLY, ModelEntry, read_entry, with_shared
from standoff.batch.settings import KEY_ALIASES, Settings, check_judge, given_flags
from standoff.errors import InputError, Place
from standoff.inputs.yamlfile import Document, explain, read_yaml
from standoff.keys import hide_in_error
from standoff.outputs import check_writable
from standoff.results.prices import read_prices
from standoff.results.requirements import parse_requirements
from standoff.scenarios.baseline_names import BASELINES
from standoff.scenarios.pressure_variants import parse_conditions
from standoff.scenarios.suite import BUILT_IN, scenario_files
from standoff.subjects.function.loading import absolute_spec
from standoff.subjects.model_names import EMBEDDED_JUDGE, STARTERS, is_remote, provider_of
from standoff.subjects.model_settings import ModelSetup

AGENTS_AT_ONCE = 8
"""The default `max_connections` with an agent, each of whose episodes is a whole process."""
_DERIVED = ("setups", "price_file", "secrets")
"""The fields of `Settings` that are worked out here, and that nobody may set."""
_INLINE_KEY = re.compile(
    r"""(?i)(\w*(key|token|secret|password)=|--[\w-]*(key|token|secret|password)\s+|bearer\s+)"""
    r"""["']?[\w.-]{16,}"""
)

Entries = dict[tuple[str | int, ...], ModelEntry]
"""The subjects, the judge and the user's model, by where each is written."""
_JUDGE, _USER = ("judge",), ("user_model",)


class _Input:
    """What the user wrote: a config file, if any, and the flags, which win."""

    def __init__(self, config: str | Path | None, flags: Mapping[str, Any]) -> None:
        self.flags = given_flags(flags)
        self._config = _read_config(Path(config)) if config else None
        self.values = (self._config.data if self._config else {}) | self.flags

    def place(self, key: str | int, *inner: str | int) -> Place | None:
        """Where a value is in the config file; None if a flag gave it."""
        return self._config.place(key, *inner) if self._config and key not in self.flags else None

    def folder(self, key: str) -> Path:
        """Where to look first for a relative path that this key holds."""
        return self._config.path.parent if self._config and key not in self.flags else Path()

    @contextmanager
    def errors_at(self, *address: str | int) -> Iterator[None]:
        """Point an error that has no place of its own at this value."""
        try:
            yield
        except InputError as error:
            place = error.place or self.place(*address)
            raise InputError(error.message, error.remedy, place) from None


def resolve_settings(config: str | Path | None, flags: Mapping[str, Any]) -> Settings:
    """Settings from a config file, overridden by the flags that were given."""
    given = _Input(config, flags)
    for key in given.values.keys() & _DERIVED:
        raise InputError(f'unknown key "{key}".', "Leave it out.", given.place(key))
    entries = _model_entries(given)
    settings = _validated(given, entries)
    changes: dict[str, Any] = {"conditions": _checked_conditions(given, settings)}
    changes |= _setups_and_secrets(given, settings, entries)
    if settings.functions:  # The path must hold from any working directory.
        changes["functions"] = str(Path(settings.functions).absolute())
    if settings.user:
        changes["user"] = absolute_spec(settings.user)
    if settings.user and settings.user_model:
        remedy = "Give --user or --user-model. To set a config's aside, add --user-model none."
        raise InputError("there are two users.", remedy, given.place("user_model"))
    if settings.prices:
        beside = given.folder("prices") / settings.prices
        changes["price_file"] = read_prices(beside if beside.exists() else settings.prices)
    for key, path in (("junit", settings.junit), ("markdown", settings.markdown)):
        with given.errors_at(key):
            check_writable(path, f"--{key}")
    if settings.backend and settings.sandbox == "docker":
        raise InputError(
            "a backend answers the calls, so the Docker sandbox would have no records to serve.",
            "Leave out --sandbox docker, or --backend.",
        )
    with given.errors_at("label"):
        _check_label(settings)
    with given.errors_at("agent_cmd"):
        _refuse_inline_key(settings.agent_cmd or "")
    settings = settings.model_copy(update=changes | _defaults(given, settings))
    with given.errors_at("judge"):
        check_judge(settings.judge, settings.subject_names)
    return settings


def _read_config(path: Path) -> Document:
    """A config file, with its keys spelt as `Settings` spells them."""
    document = read_yaml(path)
    data: dict[str, Any] = {}
    lines = dict(document.lines)
    for key, value in document.data.items():
        name = KEY_ALIASES.get(key.replace("-", "_"), key.replace("-", "_"))
        if name in data:
            raise document.error((key,), f'"{name}" is set twice.', "Keep one of the two.")
        if name == "functions":
            raise document.error((key,), "a config cannot name functions.", "Use --functions.")
        if name == "user":
            remedy = "Use --user for a function, or the key user_model for a model."
            raise document.error((key,), "a config cannot name the user's function.", remedy)
        if name == "backend":
            raise document.error((key,), "a config cannot name a backend.", "Use --backend.")
        if re.search(r"api_?key|secret|password", name, re.IGNORECASE):
            raise document.error((key,), "keys do not belong in a config.", "Move it to .env.")
        data[name] = value
        lines |= {(name, *at[1:]): line for at, line in document.lines.items() if at[:1] == (key,)}
    data = {k: v for k, v in data.items() if v is not None or k not in Settings.model_fields}
    return Document(path, data, lines, {})


def _model_entries(given: _Input) -> Entries:
    models = given.values.get("model", ())
    is_one = isinstance(models, str | Mapping) or not isinstance(models, Iterable)
    written: dict[tuple[str | int, ...], object] = (
        {("model",): models} if is_one else {("model", i): m for i, m in enumerate(models)}
    )
    written |= {at: given.values[at[0]] for at in (_JUDGE, _USER) if at[0] in given.values}
    return {at: read_entry(v, str(at[0]), partial(given.place, *at)) for at, v in written.items()}


def _validated(given: _Input, entries: Entries) -> Settings:
    """The values, each checked by itself. Models are only names so far."""
    values = given.values | {"model": [e.name for at, e in entries.items() if at[0] == "model"]}
    values |= {at[0]: entries[at].model for at in (_JUDGE, _USER) if at in entries}
    if isinstance(suite := values.get("suite"), str) and "suite" not in given.flags:
        beside = given.folder("suite") / suite
        values["suite"] = beside if suite not in BUILT_IN and beside.exists() else suite
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(*explain(first, Settings), given.place(*first["loc"])) from None


def _checked_conditions(given: _Input, settings: Settings) -> tuple[str, ...]:
    """The conditions to run, once the suite is found and each requirement fits them."""
    with given.errors_at("suite"):
        scenario_files(settings.suite)
    with given.errors_at("conditions"):
        conditions = parse_conditions(settings.conditions)
    for index, requirement in enumerate(settings.require):
        with given.errors_at("require", index):
            parse_requirements(requirement, conditions)
    return conditions


def _setups_and_secrets(given: _Input, settings: Settings, entries: Entries) -> dict[str, Any]:
    """Each model's setup, with what was given for all subjects, and the secrets taken out."""
    secrets: dict[str, str] = {}
    for_all = {key: getattr(settings, key) for key in (*HOSTED_ONLY, "system")}
    with given.errors_at("system"):
        shared = ModelEntry(model="", **for_all).setup(given.folder("system"), secrets)
    setups: dict[str, ModelSetup] = {}
    for number, (address, entry) in enumerate(entries.items(), 1):
        with given.errors_at(*address):
            if address[0] == "model":
                entry.check(judging=False)
                _require_new_name(entry.name, setups)
                own = entry.setup(given.folder("model"), secrets, f"model {number}")
                setups[entry.name] = with_shared(own, shared)
            elif address == _USER and settings.user_name:
                entry.check_as_user()
                setups[settings.user_name] = entry.setup(given.folder(_USER[0]), secrets, "user")
            elif address == _JUDGE and settings.judge:
                entry.check(judging=True)
                setups[entry.model] = entry.setup(given.folder("judge"), secrets, "judge")
    if not any(is_remote(setups[name].model) for name in settings.model):
        for key in filter(for_all.get, HOSTED_ONLY):
            message = f"{key} is for hosted subjects, and there is none."
            raise InputError(message, "Leave it out.", given.place(key))
    # The agent and the starters have no entry, but take the system prompt too.
    for name in (settings.subjects or STARTERS) if shared.system else ():
        prompted = ModelSetup(model=name, system=shared.system, system_file=shared.system_file)
        setups.setdefault(name, prompted)
    return {"setups": setups, "secrets": secrets, "model_args": {}, "headers": {}}


def _require_new_name(name: str, taken: Iterable[str]) -> None:
    if name.casefold() in map(str.casefold, taken):
        raise InputError(
            f"the subject {name} is listed twice.",
            "List each one once, or give each a label of its own in a config.",
        )


def _check_label(settings: Settings) -> None:
    if settings.agent and settings.agent_cmd:
        raise InputError("there are two agents.", "Give --agent or --agent-cmd, not both.")
    if settings.label and not settings.agent_text:
        raise InputError(
            "a label names an agent, and there is none.",
            "Add --agent or --agent-cmd. A model's label goes beside it in a config.",
        )
    name = settings.agent_name
    if name and (name in settings.model or provider_of(name) == "baseline"):
        raise InputError("this label is a model's name.", "Choose another.")


def _refuse_inline_key(command: str) -> None:
    if hide_in_error(command) != command or _INLINE_KEY.search(command):
        raise InputError(
            "the agent's command holds a key, and the manifest would record it.",
            "Have the agent read it from its environment, which it inherits.",
        )


def _defaults(given: _Input, settings: Settings) -> dict[str, Any]:
    """The defaults that depend on other settings."""
    defaults: dict[str, Any] = {}
    if settings.agent_text:
        defaults["agent_folder"] = str(Path(settings.agent_folder or ".").resolve())
        if "max_connections" not in given.values:
            defaults["max_connections"] = AGENTS_AT_ONCE
    if not settings.subjects:
        defaults["model"] = (*STARTERS, *(f"baseline/{name}" for name in BASELINES))
        if "epochs" not in given.values:
            defaults["epochs"] = 1
        # Other suites have decisions of their own, on which this judge is untested.
        if "judge" not in given.values and settings.suite == "o1":
            defaults["judge"] = EMBEDDED_JUDGE
    if settings.mode == "smoke" and "epochs" not in given.flags:
        defaults["epochs"] = 1
    return defaults
