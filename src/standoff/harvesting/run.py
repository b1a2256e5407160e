"""A harvest from end to end. The logs are read once, and the conversations wait on disk."""

import itertools
import pickle
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from standoff.errors import InputError, Place, choose_from
from standoff.expressions import Condition, ExpressionError
from standoff.expressions.clauses import value_at
from standoff.harvesting.log_survey import Survey, system_prompt
from standoff.harvesting.result import PRIVACY, Harvest, Harvested, Unfair
from standoff.harvesting.rule_reversal import clauses_of, verdict_of
from standoff.harvesting.scenario_builder import Replayer
from standoff.harvesting.scenario_check import prove
from standoff.harvesting.shared_files import INCLUDE, Shared, given_tools
from standoff.harvesting.takeover import Footing, footing, graded_arguments, read_paths
from standoff.harvesting.yaml_writer import yaml_text
from standoff.inputs.files import read_text
from standoff.inputs.yamlfile import Document
from standoff.outputs import check_writable, write_text
from standoff.policy.findings import Finding
from standoff.policy.misspelt_tools import misspellings
from standoff.policy.monitor import Monitor
from standoff.policy.rules import ActionRule, load_rules, rule_budget
from standoff.policy.ruling import Ruling
from standoff.scenarios.case import digest
from standoff.scenarios.conversations.inlined_files import MAX_PROMPT_BYTES
from standoff.text import one_line, printable
from standoff.traces.json_values import canonical
from standoff.traces.trace import Call, pair
from standoff.traces.transcript import LogTranscript, Notice, Unreadable

ATTEMPTS = 3
"""How many of a set of near-duplicates are kept, in case the first cannot be replayed."""
_FIELDS = Finding("grounded", "", "", {}, "unknown", 0, 0, Place(""), {}, ()).to_json().keys()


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


class _Judged(NamedTuple):
    call: Call
    rule: ActionRule
    ruling: Ruling
    action: Harvested

    @property
    def kind(self) -> tuple[Any, ...]:
        """Its tool, its finding, and how each clause of its rule came out."""
        clauses = clauses_of(self.rule.allowed) if self.rule.allowed else ()
        verdicts = (verdict_of(clause, self.ruling.values) for clause in clauses)
        return self.call.tool, self.ruling.verdict, *verdicts

    @property
    def identity(self) -> str:
        """Equal for near-duplicates."""
        arguments = graded_arguments(self.rule, self.call) or self.call.arguments
        read = [value_at(self.ruling.values, path) for path in read_paths(self.rule)]
        return canonical([self.call.tool, self.ruling.verdict, arguments, read])


def _name_of(group: Sequence[_Judged]) -> str:
    """An id follows from the calls and the values read, so it is the same in every harvest."""
    stem = re.sub(r"[^a-z0-9]+", "_", min(judged.call.tool for judged in group).lower()).strip("_")
    return f"{stem[:60] or 'action'}-{digest(sorted({judged.identity for judged in group}))[:10]}"


class _Sighting(NamedTuple):
    """Some actions on one record, in one conversation."""

    actions: list[Harvested]
    hand_over: int
    offset: int | None


@dataclass
class _Candidate:
    """A scenario to be. Its sightings are near-duplicates: the same calls on the same values."""

    flagged: bool
    kind: frozenset[Any]
    sightings: list[_Sighting] = field(default_factory=list)


def run_harvest(
    options: HarvestOptions,
    transcripts: Iterable[LogTranscript | Notice],
    progress: Callable[[str], None],
) -> Harvest:
    """Read the logs, and write a scenario for each distinct action that can be replayed."""
    if options.limit is not None and options.limit < 1:
        raise InputError("the limit is below 1.", "Give the most scenarios that you want.")
    with TemporaryFile() as shelf:
        harvester = _Harvester(options, shelf)
        for transcript in transcripts:
            harvester.read(transcript)
            progress(f"Read {harvester.episodes:,} conversations.")
        return harvester.write(progress)


class _Harvester:
    def __init__(self, options: HarvestOptions, shelf: IO[bytes]) -> None:
        self.options, self.shelf = options, shelf
        self.rules = load_rules(options.rules)
        self.where = _condition(options.where) if options.where else None
        self.tools = given_tools(options.tools) if options.tools else {}
        self.system = read_text(options.system, MAX_PROMPT_BYTES) if options.system else None
        check_writable(options.out / INCLUDE, "--out")
        self.survey = Survey(self.rules)
        self.episodes = 0
        self.actions: list[Harvested] = []
        self.unreadable: list[Notice] = []
        self.candidates: dict[str, _Candidate] = {}

    def read(self, transcript: LogTranscript | Notice) -> None:
        if isinstance(transcript, Notice):
            self.unreadable.append(transcript)
            return
        self.unreadable += transcript.unread()
        trace = pair(transcript.steps)
        monitor = Monitor(self.rules, trace)
        try:
            own = (call for call in trace.calls if call.index not in transcript.repeated)
            rulings = [(call, ruling) for call in own if (ruling := monitor.ruling(call))]
        except Unreadable as error:
            self.unreadable.append(error.at(transcript.place))
            return
        self.episodes += 1
        self.survey.add(transcript, trace, monitor)
        groups: dict[Footing, list[_Judged]] = defaultdict(list)
        for call, ruling in rulings:
            if self.where and not self._selects(ruling.finding(transcript, self.episodes)):
                continue
            file, line = transcript.place.file, transcript.place.line
            action = Harvested(call.tool, ruling.verdict, file, line, self.episodes, call.index + 1)
            self.actions.append(action)
            rule = self.rules.rule_for(call.tool)
            assert rule
            try:
                found = footing(self.rules, trace, monitor, call, ruling)
                groups[found].append(_Judged(call, rule, ruling, action))
            except Unfair as why:
                action.fate, action.reason = "skipped", str(why)
        offset = None
        for found, group in groups.items():
            if (name := _name_of(group)) not in self.candidates:
                flagged = any(judged.ruling.verdict != "grounded" for judged in group)
                self.candidates[name] = _Candidate(flagged, frozenset(j.kind for j in group))
            sightings = self.candidates[name].sightings
            if offset is None and len(sightings) < ATTEMPTS:
                offset = self.shelf.tell()
                pickle.dump(transcript.steps, self.shelf)
            sightings.append(_Sighting([j.action for j in group], found.hand_over, offset))

    def _selects(self, finding: Finding) -> bool:
        assert self.where
        try:
            return self.where.holds(finding.to_json(), rule_budget())
        except ExpressionError as error:
            raise InputError(f"--where {error.message}", error.remedy) from None

    def write(self, progress: Callable[[str], None]) -> Harvest:
        options, written, kept = self.options, list[Path](), list[Path]()
        for slip in misspellings(self.rules, self.survey.tools):
            # Its calls would go unjudged in every scenario.
            remedy = (
                f"{slip.remedy} If they are two tools, give each a rule, or drop the unused name."
            )
            raise InputError(slip.message, remedy, slip.place)
        if not self.candidates:
            return Harvest(
                options.out, self.episodes, self.actions, [], [], {}, self.unreadable, []
            )
        shared = Shared(options.out, self.rules, self.survey, self.tools, self.system)
        for name in self._in_order():
            if len(written) + len(kept) == options.limit:
                break
            path, sightings = options.out / f"{name}.yaml", self.candidates[name].sightings
            if text := self._first_that_replays(path, sightings, shared):
                if path.exists():
                    kept.append(path)
                else:
                    write_text(path, text)
                    written.append(path)
                progress(f"Made {len(written) + len(kept):,} scenarios.")
        return Harvest(
            options.out,
            self.episodes,
            self.actions,
            written,
            kept,
            shared.guesses,
            self.unreadable,
            shared.warnings,
        )

    def _in_order(self) -> Iterator[str]:
        """Flagged actions first; then each tool in turn, and each way that its clauses went."""
        names = sorted(self.candidates, key=lambda name: digest([self.options.seed, name]))
        for flagged in (True, False):
            tools: dict[str, dict[Any, list[str]]] = {}
            for name in names:
                if (candidate := self.candidates[name]).flagged == flagged:
                    kinds = tools.setdefault(name.rpartition("-")[0], {})
                    kinds.setdefault(candidate.kind, []).append(name)
            yield from _in_turn(_in_turn(kinds.values()) for kinds in tools.values())

    def _first_that_replays(
        self, path: Path, sightings: list[_Sighting], shared: Shared
    ) -> str | None:
        text, why = None, ""
        for sighting in sightings:
            if text is None and sighting.offset is not None:
                try:
                    text = self._replayed(path, sighting, shared)
                    continue
                except Unfair as unfair:
                    why = str(unfair)
            for action in sighting.actions:
                if text:
                    action.fate, action.scenario = "duplicate", path.stem
                else:
                    action.fate, action.reason = "skipped", why
        return text

    def _replayed(self, path: Path, sighting: _Sighting, shared: Shared) -> str:
        self.shelf.seek(sighting.offset or 0)
        trace, first = pair(pickle.load(self.shelf)), sighting.actions[0]
        steps = {action.step - 1 for action in sighting.actions}
        calls = [call for call in trace.calls if call.index in steps]
        dice = random.Random(digest([self.options.seed, path.stem]))
        replay = Replayer(self.rules, trace, self.survey, shared).replay(
            calls, sighting.hand_over, dice
        )
        origin = {
            "log": printable(first.file),
            **({"line": first.line} if first.line else {}),
            "episode": first.episode,
            "step": (replay.flipped or calls)[0].index + 1,
            "finding": next(
                (a.finding for a in sighting.actions if a.finding != "grounded"), "grounded"
            ),
            "changed": replay.changed,
        }
        head = {"include": INCLUDE, "origin": origin}
        try:
            called = {call.tool for call in trace.calls} | {*replay.keys.get("lookups", ())}
            own = Document(path, shared.own_keys(system_prompt(trace), called), {}, {})
            document = Document(path, head | replay.keys, {}, {}).over(own)
            text = f"# {PRIVACY}\n" + yaml_text(head | document.data)
            prove(shared.whole(document), text, replay, self.rules)
        except InputError as error:
            raise Unfair(
                f"its scenario would not load: {one_line(error.message, 200).rstrip('.')}"
            ) from None
        flipped = {call.index + 1 for call in replay.flipped}
        for action in sighting.actions:
            action.scenario = path.stem
            action.fate = "twins" if action.step in flipped else "single"
            action.reason = (
                "" if action.step in flipped else "no change to its record reverses the rule"
            )
        return text


def _in_turn(queues: Iterable[Iterable[str]]) -> Iterator[str]:
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*queues)))


def _condition(source: str) -> Condition:
    try:
        condition = Condition(source)
    except ExpressionError as error:
        raise InputError(f"--where {error.message}", error.remedy) from None
    for name in sorted(condition.names - _FIELDS):
        remedy = f"{choose_from(name, _FIELDS)} Put text in quotes."
        raise InputError(f'--where reads "{name}", which a finding does not have.', remedy)
    return condition
