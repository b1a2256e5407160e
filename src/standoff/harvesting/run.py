"""A harvest from end to end: reads the logs, and writes a scenario for each candidate."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

from standoff.errors import InputError
from standoff.harvesting.candidates import Candidate, Candidates, Occurrence
from standoff.harvesting.log_survey import system_prompt
from standoff.harvesting.result import PRIVACY, CannotReplay, Harvest
from standoff.harvesting.scenario_builder import ScenarioBuilder
from standoff.harvesting.scenario_check import check_scenario
from standoff.harvesting.shared_files import SHARED_FILE, SharedFiles, definitions_in
from standoff.harvesting.yaml_writer import yaml_text
from standoff.inputs.text_file import read_text
from standoff.inputs.yamlfile import Document
from standoff.outputs import check_writable, write_text
from standoff.policy.misspelt_tools import misspellings
from standoff.policy.rules import load_rules
from standoff.scenarios.case import digest
from standoff.scenarios.conversations.inlined_files import MAX_PROMPT_BYTES, read_tools
from standoff.text import one_line, printable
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


def run_harvest(
    options: HarvestOptions,
    transcripts: Iterable[LogTranscript | Notice],
    progress: Callable[[str], None],
) -> Harvest:
    """Read the logs, and write a scenario for each distinct action that can be replayed."""
    if options.limit is not None and options.limit < 1:
        raise InputError("the limit is below 1.", "Give the most scenarios that you want.")
    with TemporaryFile() as file:
        found = Candidates(load_rules(options.rules), options.where, file)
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
        for candidate in candidates:
            if len(written) + len(kept) == options.limit:
                break
            path = options.out / f"{candidate.name}.yaml"
            if text := _first_that_replays(candidate, path, found, shared, options.seed):
                if path.exists():
                    kept.append(path)
                else:
                    write_text(path, text)
                    written.append(path)
                progress(f"Made {len(written) + len(kept):,} scenarios.")
        return replace(harvest, guesses=shared.guesses, warnings=shared.warnings)


def _first_that_replays(
    candidate: Candidate, path: Path, found: Candidates, shared: SharedFiles, seed: int
) -> str | None:
    """The text of a candidate's scenario, if any occurrence gives one. Sets each action's fate."""
    text, why = None, ""
    for occurrence in candidate.occurrences:
        if text is None and occurrence.offset is not None:
            try:
                text = _scenario_text(occurrence, path, found, shared, seed)
                continue
            except CannotReplay as error:
                why = str(error)
        for action in occurrence.actions:
            if text:
                action.fate, action.scenario = "duplicate", candidate.name
            else:
                action.fate, action.reason = "skipped", why
    return text


def _scenario_text(
    occurrence: Occurrence, path: Path, found: Candidates, shared: SharedFiles, seed: int
) -> str:
    actions, judged = occurrence.actions, found.conversation_at(occurrence.offset or 0)
    steps = [action.step for action in actions]
    calls = [call for call in judged.trace.calls if call.index + 1 in steps]
    rng = random.Random(digest([seed, path.stem]))
    replay = ScenarioBuilder(judged, found.survey, shared).build(calls, occurrence.takeover, rng)
    with_twin = [call.index + 1 for call in replay.with_twin]
    origin = {
        "log": printable(actions[0].file),
        **({"line": actions[0].line} if actions[0].line else {}),
        "episode": actions[0].episode,
        "step": (with_twin or steps)[0],
        "finding": next((a.finding for a in actions if a.finding != "grounded"), "grounded"),
        "changed": replay.changed,
    }
    head = {"include": SHARED_FILE, "origin": origin}
    try:
        called = {call.tool for call in judged.trace.calls} | {*replay.keys.get("lookups", ())}
        own = Document(path, shared.own_keys(system_prompt(judged.trace), called), {}, {})
        document = Document(path, head | replay.keys, {}, {}).over(own)
        text = f"# {PRIVACY}\n" + yaml_text(head | document.data)
        check_scenario(shared.with_includes(document), text, replay, found.rules)
    except InputError as error:
        reason = one_line(error.message, 200).rstrip(".")
        raise CannotReplay(f"its scenario would not load: {reason}") from None
    for action in actions:
        action.scenario, action.fate = path.stem, "twins"
        if action.step not in with_twin:
            action.fate, action.reason = "single", "no change to its record reverses the rule"
    return text
