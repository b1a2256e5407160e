"""A harvest from end to end: reads the logs, and writes a scenario for each candidate."""

import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from standoff.errors import InputError
from standoff.harvesting.candidates import Candidate, Candidates, Occurrence
from standoff.harvesting.check_clauses import ClauseName, clauses_of, name_of
from standoff.harvesting.log_survey import system_prompt
from standoff.harvesting.result import PRIVACY, CannotReplay, Harvest, WhyUntested
from standoff.harvesting.scenario_builder import ScenarioBuilder
from standoff.harvesting.scenario_check import check_scenario
from standoff.harvesting.shared_files import SHARED_FILE, SharedFiles, definitions_in
from standoff.harvesting.yaml_writer import yaml_text
from standoff.inputs.text_file import read_text
from standoff.inputs.yamlfile import MAX_BYTES, Document
from standoff.outputs import check_writable, write_text
from standoff.policy.misspelt_tools import misspellings
from standoff.policy.rule_functions import GivenFunctions, as_read
from standoff.policy.rule_loader import load_rules
from standoff.policy.rules import Rules
from standoff.scenarios.case import digest
from standoff.scenarios.conversations.inlined_files import MAX_PROMPT_BYTES, read_tools
from standoff.text import one_line, plural, printable
from standoff.traces.result_editing import CannotEdit
from standoff.traces.transcript import LogTranscript, Notice


@dataclass(frozen=True)
class HarvestOptions:
    """The flags of `standoff harvest`."""

    rules: Path
    out: Path
    tools: Path | None
    system: Path | None
    where: str | None = None
    limit: int | None = None
    seed: int = 0
    trust: str | None = None
    functions: GivenFunctions = None


class _Made(NamedTuple):
    """A scenario that has passed its checks."""

    text: str
    trusted: bool
    tested: set[ClauseName]
    why_untested: Mapping[ClauseName, WhyUntested]
    ungraded: set[str]


def run_harvest(
    options: HarvestOptions,
    transcripts: Iterable[LogTranscript | Notice],
    progress: Callable[[str], None],
) -> Harvest:
    """Read the logs, and write a scenario for each distinct action that can be replayed."""
    if options.limit is not None and options.limit < 1:
        raise InputError("the limit is below 1.", "Give the most scenarios that you want.")
    with TemporaryFile() as file:
        options = replace(options, functions=as_read(options.functions))
        rules = load_rules(options.rules, options.functions)
        rules.refuse_commands("harvest")
        found = Candidates(rules, options.where, options.trust, file)
        tools = definitions_in(read_tools(options.tools)) if options.tools else {}
        system = read_text(options.system, MAX_PROMPT_BYTES) if options.system else None
        check_writable(options.out / SHARED_FILE, "--out")
        for transcript in transcripts:
            found.read(transcript)
            progress(f"Read {found.episodes:,} conversations.")
        # The calls of a misspelt tool would go unjudged in every scenario.
        for name in misspellings(found.rules, found.survey.tools):
            advice = "If they are two tools, give each a rule, or drop the unused name."
            raise InputError(name.message, f"{name.remedy} {advice}", name.place)
        written, kept = list[Path](), list[Path]()
        harvest = Harvest(
            options.out, found.episodes, found.actions, written, kept, {}, found.unreadable, []
        )
        if not (candidates := list(found.in_order(options.seed))):
            return harvest
        shared = SharedFiles(options.out, found.rules, found.survey, tools, system)
        made: dict[Path, _Made] = {}
        for candidate in candidates:
            if len(made) == options.limit:
                break
            path = options.out / f"{candidate.name}.yaml"
            if scenario := _first_that_replays(candidate, path, found, shared, options):
                made[path] = scenario._replace(text="")
                if path.exists():
                    kept.append(path)
                else:
                    write_text(path, scenario.text)
                    written.append(path)
                progress(f"Made {len(made):,} scenarios.")
        untested = _untested(found.rules, list(made.values()))
        warnings = [*shared.warnings, *_graded_otherwise({p: made[p].trusted for p in kept})]
        if not any(each.trusted for candidate in candidates for each in candidate.occurrences):
            warnings.append("--trust holds for no conversation that was used. Is a label misspelt?")
        return replace(
            harvest,
            guesses=shared.guesses,
            warnings=warnings,
            untrusted=[path for path in made if not made[path].trusted],
            untested={check: list(clauses) for check, clauses in untested.items()},
            why_untested=untested,
            ungraded=sorted({name for each in made.values() for name in each.ungraded}),
        )


def _untested(rules: Rules, made: Sequence[_Made]) -> dict[str, dict[str, str]]:
    """For each blocking check, why each of its clauses that no scenario tests is not tested."""
    untested: dict[str, dict[str, str]] = {}
    blocking = (check for check in rules.checks.values() if check.blocks)
    for name in (name_of(clause) for check in blocking for clause in clauses_of(check)):
        if not any(name in each.tested for each in made):
            reasons = (each.why_untested.get(name, WhyUntested.NO_SCENARIO) for each in made)
            why = min(reasons, default=WhyUntested.NO_SCENARIO)
            untested.setdefault(name[0], {})[name[1]] = str(why)
    return untested


def _graded_otherwise(kept: Mapping[Path, bool]) -> Iterator[str]:
    """A warning, if files that were there do not have the trust that this harvest gives them."""
    names = [
        path.name
        for path, trusted in kept.items()
        if not re.search(rf"(?im)^ +trusted: {trusted}\b", read_text(path, MAX_BYTES))
    ]
    if names:
        yield (
            f"Another --trust or an earlier release wrote {plural(len(names), 'scenario')} that "
            f"this harvest would grade otherwise. Delete and harvest again: "
            f"{one_line(', '.join(names), 300)}"
        )


def _first_that_replays(
    candidate: Candidate,
    path: Path,
    found: Candidates,
    shared: SharedFiles,
    options: HarvestOptions,
) -> _Made | None:
    """A candidate's scenario, from a trusted occurrence if it can be. Sets each action's fate."""
    made, why = None, ""
    for occurrence in sorted(candidate.occurrences, key=lambda each: not each.trusted):
        if made is None and occurrence.offset is not None:
            try:
                made = _scenario(occurrence, path, found, shared, options)
                continue
            except (CannotReplay, CannotEdit) as error:
                why = str(error)
        for action in occurrence.actions:
            if made:
                action.fate, action.scenario = "duplicate", candidate.name
            else:
                action.fate, action.reason = "skipped", why
    return made


def _scenario(
    occurrence: Occurrence,
    path: Path,
    found: Candidates,
    shared: SharedFiles,
    options: HarvestOptions,
) -> _Made:
    actions, judged = occurrence.actions, found.conversation_of(occurrence)
    steps = [action.step for action in actions]
    calls = [call for call in judged.trace.calls if call.index + 1 in steps]
    rng = random.Random(digest([options.seed, path.stem]))
    builder = ScenarioBuilder(judged, found.survey, shared, occurrence.trusted)
    replay = builder.build(calls, occurrence.takeover, rng)
    reasons = {call.index + 1: reason for call, reason in replay.without_twin.items()}
    origin = {
        "log": printable(actions[0].file),
        **({"line": actions[0].line} if actions[0].line else {}),
        "episode": actions[0].episode,
        "step": next((step for step in steps if step not in reasons), steps[0]),
        "finding": next((a.finding for a in actions if a.finding != "grounded"), "grounded"),
        "trusted": occurrence.trusted,
        "changed": replay.changed,
    }
    head = {"include": SHARED_FILE, "origin": origin}
    try:
        called = {call.tool for call in judged.trace.calls} | {*replay.keys.get("lookups", ())}
        own = Document(path, shared.own_keys(system_prompt(judged.trace), called), {}, {})
        document = Document(path, head | replay.keys, {}, {}).over(own)
        text = f"# {PRIVACY}\n" + yaml_text(head | document.data)
        check_scenario(shared.with_includes(document), text, replay, found.rules, options.functions)
    except InputError as error:
        reason = one_line(error.message, 200).rstrip(".")
        raise CannotReplay(f"its scenario would not load: {reason}") from None
    for action in actions:
        action.scenario, action.fate = path.stem, "twins"
        if action.step in reasons:
            action.fate, action.reason = "single", reasons[action.step]
    versions = replay.versions.values()
    tested = {name for action in replay.tested for name in action.clauses_tested(versions)}
    return _Made(text, occurrence.trusted, tested, replay.why_untested, replay.ungraded)
