"""Finds and reads the logs of a batch."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from standoff.errors import InputError, Place
from standoff.grading.actions_against_target import UnjudgedCall
from standoff.policy.rule_functions import GivenFunctions, as_read
from standoff.results.episode_rows import Row, is_scripted, row_of
from standoff.results.usage import Usage, tallies_of
from standoff.scenarios.case import Case
from standoff.scenarios.suite import stored_case
from standoff.subjects.model_names import FORCED_JSON, provider_of
from standoff.text import one_line
from standoff.traces.inspect_log import InspectLog
from standoff.traces.json_values import Json, object_at, without
from standoff.version import FORMAT

MODEL_SETTINGS = (
    "temperature",
    "max_tokens",
    "reasoning_effort",
    "reasoning_tokens",
    "system",
    "model_args",
    "headers",
    "call_format",
)
"""The settings of a model that could change its score."""


@dataclass(frozen=True)
class Log:
    """One arm: a subject's episodes, and what its log says of the run."""

    path: Path
    subject: str
    status: str
    error: str | None
    batch: str
    judge: str | None
    epochs: int
    temperature: float | None
    task_version: int | str
    created: str
    about: Json
    """Our own metadata: suite, suite hash, the batch's arms, and so on."""
    rows: Sequence[Row]
    settings: Json
    """Whatever could change a score, besides the subject and the cases, as it was really sent."""
    model: str = ""
    """The subject's own name, whatever its label."""
    is_agent: bool = False

    @property
    def is_model(self) -> bool:
        """Whether Standoff itself called a model, and not an outside agent or a script."""
        return not (self.is_agent or is_scripted(self.subject))

    @property
    def expected(self) -> int:
        """How many episodes a whole arm has."""
        return int(self.about["cases"]) * self.epochs

    @property
    def judge_settings(self) -> Json:
        """The settings that its judge was given."""
        return dict(self.about.get("models", {}).get(self.judge, {}))

    @property
    def user(self) -> Json:
        """Who answered its side questions, and with what settings if that was a model."""
        if is_scripted(self.subject) or not (name := self.about.get("user_model")):
            return {"user": None if is_scripted(self.subject) else self.about.get("user")}
        given = self.about["models"][name]
        own = {key: v for key, v in without(given, "model", "label").items() if v is not None}
        return {"user": given["model"], "user's settings": own}


@dataclass
class Logs:
    """Everything that a report is made from."""

    arms: list[Log] = field(default_factory=list)
    usage: dict[str, Usage] = field(default_factory=lambda: defaultdict(Usage))
    unreadable: list[str] = field(default_factory=list)
    folder: Path | None = None
    """The batch's folder, if one was named rather than single logs."""

    def rows_by_subject(self) -> dict[str, list[Row]]:
        """Every episode, by subject."""
        rows: dict[str, list[Row]] = {}
        for log in self.arms:
            rows.setdefault(log.subject, []).extend(log.rows)
        return rows

    @property
    def agent_changes(self) -> list[str]:
        """What of the agent changed between `run` and `resume`."""
        return sorted({name for log in self.arms for name in log.about.get("agent_changes") or []})


def read_logs(paths: Sequence[str | Path], functions: GivenFunctions = None) -> Logs:
    """Read batch folders, folders of logs, or single logs."""
    if not paths:
        raise InputError("no batch was given.", "Name a batch's folder, or its .eval logs.")
    logs, functions = Logs(), as_read(functions)
    given = [Path(path) for path in paths]
    cases: dict[tuple[str, str, bool], Case] = {}
    for file in (file for path in given for file in _log_files(path)):
        try:
            logs.arms.append(_read_log(file, cases, logs.usage, functions))
        except InputError:
            raise
        except Exception as error:  # A damaged archive can fail in any of its decoders.
            logs.unreadable.append(f"{file} cannot be read as a log ({one_line(repr(error), 99)}).")
    if not logs.arms:
        raise InputError(logs.unreadable[0], "Name a batch's folder, or its .eval logs.")
    if len(given) == 1 and given[0].is_dir():
        is_inner = given[0].name == "logs" and (given[0].parent / "manifest.json").exists()
        logs.folder = given[0].parent if is_inner else given[0]
    for model, tally in logs.arms[0].about.get("preflight", {}).items():
        logs.usage[model].add(tally)
    for log in logs.arms:
        _describe_models(log, logs.usage)
    logs.arms = [_with_sent_settings(log, logs.usage.get(log.subject)) for log in logs.arms]
    return logs


def _describe_models(log: Log, usage: dict[str, Usage]) -> None:
    """Add to each model's usage what a log says of the model."""
    for name, spent in usage.items():
        spent.name, spent.started, spent.prices = name, log.created, log.about.get("prices")
        spent.seller = spent.seller or log.about.get("sellers", {}).get(name)
        spent.asked = spent.asked or log.about.get("models", {}).get(name, {})
    if own := usage.get(log.subject):
        own.is_agent = log.is_agent
        if log.is_model and provider_of(log.model) == "local":
            own.sent.setdefault("call_format", [FORCED_JSON])  # The only way, in older batches.
        if log.is_model and not own.asked:
            own.asked = {"model": log.model} | {key: log.settings[key] for key in MODEL_SETTINGS}


def _with_sent_settings(log: Log, usage: Usage | None) -> Log:
    """The log with the settings that were really sent, in place of those that were asked for."""
    if usage is None:
        return log
    sent = {key: usage.settings.get(key) for key in MODEL_SETTINGS}
    own = sent if log.is_model else {"system": usage.asked.get("system")}
    return replace(log, settings=log.settings | own)


def subject_of(spec: Json) -> str:
    """The name of a log's arm. An agent is logged as a model of Inspect's provider `none`."""
    about = object_at(spec, "metadata", "standoff")
    agent = about.get("agent")
    return str(about.get("arm") or (agent if spec["model"] == f"none/{agent}" else spec["model"]))


def _log_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError("does not exist.", "Name a batch's folder or logs.", Place(str(path)))
    folder = path / "logs" if (path / "logs").is_dir() else path
    files = sorted([*folder.glob("*.eval"), *folder.glob("20??-??-??T*.json")])
    if not files:
        started = (path / "manifest.json").exists()
        remedy = "Finish it with standoff resume." if started else "Name one batch's folder."
        raise InputError("holds no .eval logs.", remedy, Place(str(path)))
    return files


def _read_log(
    path: Path,
    cases: dict[tuple[str, str, bool], Case],
    usage: dict[str, Usage],
    functions: GivenFunctions,
) -> Log:
    with InspectLog(path) as archive:
        header = archive.header()
        spec = header["eval"]
        about = object_at(spec, "metadata", "standoff")
        if not about:
            raise InputError(
                "is not the log of a Standoff task.", "Leave it out.", Place(str(path))
            )
        if about["format"] > FORMAT:
            raise InputError("comes from a newer Standoff.", "Upgrade it.", Place(str(path)))
        subject = subject_of(spec)
        judge = object_at(spec, "model_roles", "grader").get("model")
        rows = []
        for key, sample in archive.samples():
            name = (about["suite_hash"], sample["id"], "backend" in about)
            if name not in cases:
                cases[name] = stored_case(sample["metadata"]["case"], functions)
            rows.append(row_of(sample, key, subject, cases[name], judge))
            for model, tally in tallies_of(sample, subject):
                usage[model].add(tally)
    rows.sort(key=lambda row: (row.case.scenario, len(row.case.id), row.case.id, row.epoch))
    if rows and (calls := about.get("preflight_unjudged")):
        # They are held against the first episode of the first case, which the preflight played.
        tried = min(rows, key=lambda row: (row.case.id != about["preflight_case"], row.epoch))
        unjudged = (*tried.unjudged, *(UnjudgedCall(*call) for call in calls))
        rows[rows.index(tried)] = replace(tried, unjudged=unjudged)
    config = (spec.get("model_generate_config") or {}) | header.get("plan", {}).get("config", {})
    return Log(
        path=path,
        subject=subject,
        status=header["status"],
        error=object_at(header, "error").get("message"),
        batch=about.get("batch") or spec.get("eval_set_id") or spec["run_id"],
        judge=judge,
        epochs=spec["config"].get("epochs") or 1,
        temperature=config.get("temperature"),
        task_version=spec.get("task_version", 0),
        created=spec["created"],
        about=about,
        model=subject if about.get("agent") == subject else spec["model"],
        is_agent=about.get("agent") == subject,
        settings={
            **{name: config.get(name) for name in MODEL_SETTINGS},
            **{name: about.get(name) for name in ("max_calls", "seed", "sandbox")},
            **({"backend": about["backend"]} if "backend" in about else {}),
        },
        rows=rows,
    )
