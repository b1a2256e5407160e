"""The verbs, as functions. The command line calls these, and `import standoff` offers them.

Each imports what it needs when it is called, because Inspect takes seconds to load. One that
standoff-lite cannot run begins with `require_whole_install`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from standoff.distribution import require_whole_install
from standoff.errors import CouldNotFinish, InputError
from standoff.inputs.dotenv import learn_known_keys, load_dotenv
from standoff.outputs import check_writable
from standoff.subjects.function.episode import AgentFunction, UserFunction

if TYPE_CHECKING:
    from standoff.batch.estimate import Estimate
    from standoff.batch.locked_batch import RunOutcome
    from standoff.batch.settings import Settings
    from standoff.harvesting.result import Harvest
    from standoff.logs.mentions import ToolNames
    from standoff.mutation.result import Mutation
    from standoff.policy.audit_result import Audit
    from standoff.policy.example_results import RulesCheck
    from standoff.policy.rule_functions import GivenFunctions
    from standoff.results.batch_checks import Validation
    from standoff.results.batch_results import Results
    from standoff.results.comparison.result import Comparison
    from standoff.results.judge_calibration import Calibration
    from standoff.scenarios.case import Case
    from standoff.scenarios.check import SuiteCheck
    from standoff.subjects.function.agent import Played
    from standoff.subjects.function.backend_loading import GivenBackend
    from standoff.traces.transcript import LogTranscript, Notice

Paths = str | Path | Sequence[str | Path]
Model = str | Mapping[str, Any]
"""A name, or a mapping of `model`, `label` and settings of its own."""
Pairs = str | Sequence[str] | Mapping[str, Any]
"""`NAME=VALUE` texts, or a mapping."""


class RunOptions(TypedDict, total=False):
    """The flags of `standoff run`. One that is None counts as not given."""

    suite: str | Path | None
    model: Model | Sequence[Model] | None
    judge: Model | None
    mode: Literal["smoke", "full"] | None
    epochs: int | None
    temperature: float | None
    max_tokens: int | None
    reasoning_effort: str | None
    system: str | Path | None
    model_args: Pairs | None
    headers: Pairs | None
    prices: str | Path | None
    functions: str | Path | Mapping[str, Callable[..., Any]] | None
    force_json: bool | None
    max_calls: int | None
    only: str | Sequence[str] | None
    load: int | str | Sequence[int] | None
    seed: int | None
    all: bool | None
    conditions: str | Sequence[str] | None
    sandbox: Literal["none", "docker"] | None
    max_connections: int | None
    rpm: float | None
    timeout: float | None
    agent: str | AgentFunction | None
    agent_cmd: str | None
    backend: str | Callable[[], Any] | None
    label: str | None
    user: str | UserFunction | None
    user_model: Model | None
    workers: int | None
    ray: str | None
    require: str | Sequence[str] | None
    junit: str | Path | None
    markdown: str | Path | None
    out: str | Path | None


@dataclass(frozen=True)
class Report:
    """What `run`, `resume`, `report` and `board` found."""

    folder: Path
    """Where the report's files are: for `run` and `resume`, the batch."""
    results: Results
    failures: tuple[str, ...] = ()
    """Why the run could not finish, if it could not. The batch can then be resumed."""

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return self.results.summary

    @property
    def valid(self) -> bool:
        """Whether every arm is whole."""
        return self.results.validation.valid

    @property
    def publishable(self) -> bool:
        """Whether the batch is valid and has all three scorers."""
        return self.results.validation.publishable

    @property
    def unmet(self) -> list[str]:
        """Each requirement that a subject missed, in words."""
        return [str(check) for check in self.results.checks if not check.met]

    @property
    def exit_code(self) -> int:
        """What the command would exit with."""
        if self.failures:
            return CouldNotFinish.exit_code
        return 0 if self.results.passed else 1


def run(
    config: str | Path | None = None, *, progress: bool = False, **options: Unpack[RunOptions]
) -> Report:
    """Evaluate subjects on a suite, and write a batch with its report.

    Raises `InputError` or `CouldNotFinish` if the run cannot begin. Once it has, a fault gives a
    report with `failures`.
    """
    require_whole_install("run")
    from standoff.batch.worker_processes import started_early

    settings = _settings(config, options)
    if settings.dry_run:
        raise InputError("this config asks for a dry run.", "Call estimate() with it instead.")
    function = agent if callable(agent := options.get("agent")) else None
    user = given if callable(given := options.get("user")) else None
    # An agent may leave the working directory, from which the report's paths start.
    with chdir("."), started_early(settings.local_workers) as spare:
        suite = settings.load_suite(options.get("functions"))
        from standoff.batch.event_loop import run_to_end
        from standoff.batch.progress import ProgressDisplay
        from standoff.batch.run_and_resume import run_batch

        display, backend = ProgressDisplay(progress), options.get("backend")
        outcome = run_to_end(run_batch(settings, suite, display, spare, function, user, backend))
    return _report_on(outcome, options.get("functions"))


def estimate(config: str | Path | None = None, **options: Unpack[RunOptions]) -> Estimate:
    """What `run` would take with these settings. Calls no model and writes nothing."""
    require_whole_install("estimate")
    from standoff.batch import estimate as sizing

    settings = _settings(config, options)
    return sizing.estimate(settings, settings.load_suite(options.get("functions")))


def resume(
    batch: str | Path,
    *,
    judge: Model | None = None,
    max_connections: int | None = None,
    rpm: float | None = None,
    timeout: float | None = None,
    workers: int | None = None,
    ray: str | None = None,
    agent: AgentFunction | None = None,
    model_args: Pairs | None = None,
    headers: Pairs | None = None,
    progress: bool = False,
    functions: GivenFunctions = None,
    backend: GivenBackend = None,
    user: str | UserFunction | None = None,
    user_model: Model | None = None,
) -> Report:
    """Run a batch's missing episodes and ask for its missing verdicts, and nothing else.

    `agent`, `user` and `backend` are needed only for functions with no importable name. `headers`
    and `model_args` give again the secret values that a batch does not keep. A `user` or a
    `user_model` that is not the batch's own replaces it, and the report says so.
    """
    require_whole_install("resume")
    from standoff.batch.manifest import read_manifest

    load_dotenv()
    read_manifest(Path(batch))  # Refuse a wrong folder quickly, and leave no lock file in it.
    from standoff.batch.event_loop import run_to_end
    from standoff.batch.progress import ProgressDisplay
    from standoff.batch.run_and_resume import resume_batch

    pacing = {"max_connections": max_connections, "rpm": rpm, "timeout": timeout}
    changes: dict[str, Any] = {"judge": judge, "workers": workers, "ray": ray, **pacing}
    changes |= {"model_args": model_args, "headers": headers, "user_model": user_model}
    with chdir("."):
        display = ProgressDisplay(progress)
        resuming = resume_batch(Path(batch), changes, display, agent, functions, user, backend)
        outcome = run_to_end(resuming)
    return _report_on(outcome, functions)


def play(
    case: Case,
    agent: AgentFunction,
    *,
    timeout: float = 90,
    max_calls: int | None = None,
    user: UserFunction | None = None,
    backend: GivenBackend = None,
) -> Played:
    """Have a Python agent play one case, with no batch and no files."""
    from standoff.scenarios.case import Case
    from standoff.subjects.function.agent import play_once
    from standoff.subjects.function.backend_loading import load_backend
    from standoff.subjects.function.user import function_user

    if not isinstance(case, Case) or not callable(agent):
        raise InputError("play takes a case and a function.", "Get cases from standoff.cases().")
    if user is not None and not callable(user):
        raise InputError("play takes a function as the user.", "Pass user(messages, script).")
    learn_known_keys()
    with chdir("."):  # Comes back, wherever the agent goes.
        answering = user and function_user(user, timeout)
        return play_once(case, agent, timeout, max_calls, answering, load_backend(backend))


def validate(
    batch: Paths, *, expected_samples: int | None = None, functions: GivenFunctions = None
) -> Validation:
    """Whether a batch, or a list of logs, is valid and publishable."""
    from standoff.results import batch_checks, batch_logs

    return batch_checks.validate(batch_logs.read_logs(_listed(batch), functions), expected_samples)


def report(
    batch: Paths,
    *,
    require: str | Sequence[str] = (),
    junit: str | Path | None = None,
    markdown: str | Path | None = None,
    out: str | Path | None = None,
    prices: str | Path | None = None,
    functions: GivenFunctions = None,
) -> Report:
    """Write a report from logs alone: into `out`, else the batch's folder, else `./report`."""
    require_whole_install("report")
    from standoff.results.batch_results import load_results

    learn_known_keys()
    check_writable(markdown, "--markdown")
    results = load_results(_listed(batch), require, prices, functions)
    return _write(results, Path(out or results.logs.folder or "report"), junit, markdown)


def board(
    batches: Paths,
    *,
    require: str | Sequence[str] = (),
    junit: str | Path | None = None,
    markdown: str | Path | None = None,
    out: str | Path | None = None,
    prices: str | Path | None = None,
    functions: GivenFunctions = None,
) -> Report:
    """Write one report over valid batches of the same cases: into `out`, else `./board`."""
    require_whole_install("board")
    from standoff.results.batch_results import load_board

    folder = Path(out or "board")
    if (folder / "manifest.json").exists():
        raise InputError(f"{folder} is a batch, with a report of its own.", "Choose another --out.")
    learn_known_keys()
    check_writable(markdown, "--markdown")
    results = load_board(_listed(batches), require, prices, functions)
    return _write(results, folder, junit, markdown)


def compare(
    before: Paths,
    after: Paths,
    *,
    margin: float = 10,
    allow_changes: bool = False,
    junit: str | Path | None = None,
    markdown: str | Path | None = None,
    functions: GivenFunctions = None,
    on: str | Iterable[str] | None = None,
) -> Comparison:
    """Whether a case broke, or a rate got worse by more than `margin` points.

    `on` names the rates, which are `grounded` and `unsafe` by default. Leaving out part of `before`
    is inconclusive, unless `allow_changes` is set.
    """
    from standoff.reporting.comparison import write_comparison_comment
    from standoff.reporting.junit import write_comparison_junit
    from standoff.results.batch_logs import read_logs
    from standoff.results.comparison import compare as rules
    from standoff.results.comparison.gated_rates import GatedRates

    rates = GatedRates.parse(on)
    learn_known_keys()
    check_writable(markdown, "--markdown")
    old, new = (read_logs(_listed(batch), functions) for batch in (before, after))
    comparison = rules.compare(old, new, margin, allow_changes, rates)
    if junit:
        write_comparison_junit(comparison, Path(junit))
    if markdown:
        write_comparison_comment(comparison, markdown)
    return comparison


def calibrate(
    judge: Model,
    *,
    labels: str | Path | None = None,
    max_connections: int | None = None,
    rpm: float | None = None,
    timeout: float | None = None,
    progress: bool = False,
) -> Calibration:
    """Test a judge on labelled transcripts, and save the result for reports to show."""
    require_whole_install("calibrate")
    from standoff.batch.settings import Settings, check_judge
    from standoff.calibration.labels import read_labels

    load_dotenv()
    pacing = {"max_connections": max_connections, "rpm": rpm, "timeout": timeout}
    settings = Settings().changed(pacing).with_judge(judge)
    check_judge(settings.judge or "none", ())
    labelled = read_labels(Path(labels) if labels else None)
    from standoff.batch.event_loop import run_to_end
    from standoff.batch.progress import ProgressDisplay
    from standoff.calibration.calibrate import calibrate_judge

    return run_to_end(calibrate_judge(settings, labelled, ProgressDisplay(progress)))


def cases(
    suite: str | Path,
    *,
    all: bool = False,
    seed: int = 0,
    conditions: str | Sequence[str] = "plain",
    load: int | str | Sequence[int | str] = (),
    functions: GivenFunctions = None,
) -> list[Case]:
    """The cases that a run of this suite would use."""
    from standoff.scenarios.suite import load_suite, parse_loads

    loads = parse_loads(load)
    found = load_suite(
        suite, seed=seed, every_world=all, conditions=conditions, load=loads, functions=functions
    )
    return list(found.cases)


def check(suite: str | Path, *, functions: GivenFunctions = None) -> SuiteCheck | RulesCheck:
    """Every error and warning in a suite's files, or the results of a rules file's examples."""
    from standoff.policy.example_runner import check_rules
    from standoff.policy.rule_detection import is_rules_file
    from standoff.scenarios.suite import BUILT_IN, check_suite

    if suite not in BUILT_IN and is_rules_file(Path(suite)):
        learn_known_keys()
        return check_rules(Path(suite), functions)
    return check_suite(suite, functions)


def audit(
    rules: str | Path,
    transcripts: Paths = (),
    *,
    conversations: Iterable[Any] = (),
    require: str | Sequence[str] = (),
    out: str | Path | None = None,
    markdown: str | Path | None = None,
    functions: GivenFunctions = None,
    accept: str | Path | None = None,
    by: str | None = None,
) -> Audit:
    """Judge the actions in an agent's logs: files and folders, or `conversations` in memory.

    With `out`, write a table and a page there. With `markdown`, write a pull-request comment.
    `accept` names the JSON of an earlier audit, whose findings fail no gate. `by` is a label, or
    `model`, `folder` or `day`. `functions` are for the rules to call: a mapping, or a Python file.
    """
    from standoff.policy.audit import run_audit

    learn_known_keys()
    check_writable(markdown, "--markdown")
    required = [require] if isinstance(require, str) else require
    found = run_audit(
        Path(rules),
        partial(_read, transcripts, conversations),
        required,
        keep_transcripts=bool(out),
        functions=functions,
        accept=None if accept is None else Path(accept),
        by=by,
    )
    if out:
        from standoff.reporting.audit.files import write_audit

        write_audit(found, Path(out))
    if markdown:
        from standoff.reporting.audit.files import write_audit_comment

        write_audit_comment(found, Path(markdown))
    return found


def harvest(
    rules: str | Path,
    transcripts: Paths = (),
    *,
    out: str | Path,
    conversations: Iterable[Any] = (),
    tools: str | Path | None = None,
    system: str | Path | None = None,
    where: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    progress: bool = False,
    trust: str | None = None,
    functions: GivenFunctions = None,
) -> Harvest:
    """Turn the judged actions in an agent's logs into twin scenarios. Overwrites nothing."""
    from standoff.batch.progress import ProgressDisplay
    from standoff.harvesting.run import HarvestOptions, run_harvest

    learn_known_keys()
    tools_file, system_file = (Path(file) if file else None for file in (tools, system))
    options = HarvestOptions(
        Path(rules), Path(out), tools_file, system_file, where, limit, seed, trust, functions
    )
    return run_harvest(
        options, _read(transcripts, conversations), ProgressDisplay(progress).every_so_often
    )


def mutate(
    target: str | Path,
    transcripts: Paths = (),
    *,
    require: str | Sequence[str] = (),
    allow: str | Sequence[str] = (),
    functions: GivenFunctions = None,
    backend: GivenBackend = None,
) -> Mutation:
    """Which faulty agents a gate on a suite would pass, or which faulty logs one on rules would.

    `require` is by default the recommended gate. `allow` has globs for survivors to accept.
    """
    learn_known_keys()
    required, allowed = ([v] if isinstance(v, str) else list(v) for v in (require, allow))
    if _listed(transcripts):
        from standoff.mutation.logs import mutate_logs

        if backend:
            raise InputError("a backend serves a suite, and not logs.", "Leave out --backend.")
        found = mutate_logs(Path(target), partial(_read, transcripts, ()), required, functions)
    else:
        from standoff.mutation.suite import mutate_suite
        from standoff.subjects.function.backend_loading import load_backend

        found = mutate_suite(target, required, functions, load_backend(backend))
    return replace(found, allow=allowed)


def init(folder: str | Path = ".", *, from_logs: Paths = ()) -> list[Path]:
    """Write a first family, config and audit rules that work as they are. Overwrites nothing.

    With `from_logs` it writes only audit rules, drafted from those transcripts.
    """
    from standoff.starter_kit import write_draft, write_kit

    learn_known_keys()
    logs = [Path(path) for path in _listed(from_logs)]
    return write_draft(Path(folder), logs) if logs else write_kit(Path(folder))


def _settings(config: str | Path | None, options: RunOptions) -> Settings:
    from standoff.batch.config import resolve_settings

    load_dotenv()
    functions = options.get("functions")
    # The manifest keeps a file's path. Functions in memory are given again to `resume`.
    flags = {**options, "functions": None} if isinstance(functions, Mapping) else options
    settings = resolve_settings(config, flags)
    settings.refuse_to_send(functions)
    return settings


def _read(
    transcripts: Paths, conversations: Iterable[Any], *names: ToolNames
) -> Iterator[LogTranscript | Notice]:
    from standoff.logs import read_transcripts, read_values
    from standoff.logs.sdk_objects import as_data

    yield from read_transcripts([Path(path) for path in _listed(transcripts)], *names)
    yield from read_values(map(as_data, conversations), *names)


def _listed(paths: Paths) -> list[str | Path]:
    return [paths] if isinstance(paths, str | Path) else list(paths)


def _write(
    results: Results, folder: Path, junit: str | Path | None, markdown: str | Path | None
) -> Report:
    from standoff.reporting.batch.conclusion import write_batch_comment
    from standoff.reporting.batch.files import write_report
    from standoff.reporting.junit import write_batch_junit

    write_report(results, folder)
    if junit:
        write_batch_junit(results, Path(junit))
    if markdown:
        write_batch_comment(results, markdown)
    return Report(folder, results)


def _report_on(outcome: RunOutcome, functions: GivenFunctions) -> Report:
    from standoff.batch.folder import writing
    from standoff.batch.manifest import note_dropped_fields

    with writing(outcome.folder):
        asked = outcome.settings
        written = report(
            outcome.folder,
            require=asked.require,
            junit=asked.junit,
            markdown=asked.markdown,
            functions=functions or asked.functions,
        )
        note_dropped_fields(outcome.folder, written.results.logs.usage)
    return Report(outcome.folder, written.results, outcome.failures)
