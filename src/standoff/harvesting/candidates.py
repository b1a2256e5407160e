"""Reads the logs once, and gathers their actions into candidates for scenarios."""

import itertools
import pickle
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from standoff.errors import InputError, Place, choose_from
from standoff.expressions import Condition, ExpressionError
from standoff.expressions.clauses import value_at
from standoff.harvesting.action_records import JudgedTrace, Takeover
from standoff.harvesting.check_clauses import clauses_of, holds
from standoff.harvesting.check_fields import read_arguments, read_paths
from standoff.harvesting.log_survey import LogSurvey
from standoff.harvesting.result import CannotReplay, Harvested
from standoff.policy.findings import Finding
from standoff.policy.rules import Rules, rule_budget
from standoff.policy.ruling import Ruling
from standoff.scenarios.case import digest
from standoff.traces.json_values import canonical
from standoff.traces.transcript import LogTranscript, Notice, Unreadable

ATTEMPTS = 3
"""How many of a set of near-duplicates are kept, in case the first cannot be replayed."""
_FIELDS = Finding("grounded", "", "", {}, "unknown", 0, 0, Place(""), {}, ()).to_json().keys()


class Occurrence(NamedTuple):
    """Some actions on one record, in one conversation."""

    actions: list[Harvested]
    takeover: int
    offset: int | None
    """Where the conversation is in the temporary file, if it was kept."""
    trusted: bool
    steps: int
    """How many of the conversation's steps its scenario is made from."""


@dataclass
class Candidate:
    """A scenario to be. Its occurrences are near-duplicates: the same calls on the same values."""

    name: str
    tool: str
    flagged: bool
    kind: frozenset[Any]
    occurrences: list[Occurrence] = field(default_factory=list)


class Candidates:
    """The actions of all the logs. Their conversations wait in a temporary file."""

    def __init__(self, rules: Rules, where: str | None, trust: str | None, file: IO[bytes]) -> None:
        self.rules, self.survey = rules, LogSurvey(rules)
        self.episodes = 0
        self.actions: list[Harvested] = []
        self.unreadable: list[Notice] = []
        self._where, self._trust = (
            _FindingTest("--where", where or None),
            _FindingTest("--trust", trust),
        )
        self._file = file
        self._by_name: dict[str, Candidate] = {}

    def read(self, transcript: LogTranscript | Notice) -> None:
        """Take in one conversation, or the notice that one could not be read."""
        if isinstance(transcript, Notice):
            self.unreadable.append(transcript)
            return
        self.unreadable += transcript.unread()
        judged = JudgedTrace(self.rules, transcript.steps)
        try:
            rulings = [r for r in judged.monitor.rulings(transcript.repeated) if r.checks]
        except Unreadable as error:
            self.unreadable.append(error.at(transcript.place))
            return
        self.episodes += 1
        self.survey.add(transcript, judged.trace, judged.monitor)
        offset = None
        trusted = all(self._trust.holds(ruling, transcript, self.episodes) for ruling in rulings)
        groups = self._by_takeover(transcript, judged, rulings)
        kept = {key: judged.size.steps_kept(own[-1][0].call.index) for key, own in groups.items()}
        for takeover, group in groups.items():
            occurrences = self._candidate([ruling for ruling, _ in group]).occurrences
            if offset is None and sum(o.trusted == trusted for o in occurrences) < ATTEMPTS:
                offset = self._file.tell()
                pickle.dump(transcript.steps[: max(kept.values())], self._file)
            actions = [action for _, action in group]
            occurrences.append(Occurrence(actions, takeover.step, offset, trusted, kept[takeover]))

    def conversation_of(self, occurrence: Occurrence) -> JudgedTrace:
        """Read a conversation back. No more can be taken in after this."""
        self._file.seek(occurrence.offset or 0)
        return JudgedTrace(self.rules, pickle.load(self._file)[: occurrence.steps])

    def in_order(self, seed: int) -> Iterator[Candidate]:
        """Flagged actions first; then each tool in turn, and each way that its clauses went."""
        shuffled = sorted(self._by_name.values(), key=lambda c: digest([seed, c.name]))
        for flagged in (True, False):
            tools: dict[str, dict[Any, list[Candidate]]] = {}
            for candidate in (c for c in shuffled if c.flagged == flagged):
                kinds = tools.setdefault(candidate.tool, {})
                kinds.setdefault(candidate.kind, []).append(candidate)
            yield from _round_robin(_round_robin(kinds.values()) for kinds in tools.values())

    def _by_takeover(
        self, transcript: LogTranscript, judged: JudgedTrace, rulings: Iterable[Ruling]
    ) -> dict[Takeover, list[tuple[Ruling, Harvested]]]:
        """List the selected actions, and group those that can be replayed."""
        groups: dict[Takeover, list[tuple[Ruling, Harvested]]] = defaultdict(list)
        for ruling in rulings:
            if not self._where.holds(ruling, transcript, self.episodes):
                continue
            call, place = ruling.call, transcript.place_of(ruling.call.step)
            action = Harvested(
                call.tool, ruling.verdict, place.file, place.line, self.episodes, call.index + 1
            )
            try:
                groups[judged.takeover(ruling)].append((ruling, action))
            except CannotReplay as why:
                action.fate, action.reason = "skipped", str(why)
            self.actions.append(action)
        return groups

    def _candidate(self, rulings: Sequence[Ruling]) -> Candidate:
        """Its name follows from the calls and the values read, so every harvest gives the same."""
        first = min(ruling.call.tool for ruling in rulings)
        tool = re.sub(r"[^a-z0-9]+", "_", first.lower()).strip("_")[:60] or "action"
        name = f"{tool}-{digest(sorted({_identity(self.rules, r) for r in rulings}))[:10]}"
        if name not in self._by_name:
            flagged = any(ruling.verdict != "grounded" for ruling in rulings)
            self._by_name[name] = Candidate(name, tool, flagged, frozenset(map(_kind, rulings)))
        return self._by_name[name]


def _kind(ruling: Ruling) -> tuple[Any, ...]:
    """An action's tool, its finding, and how each clause of its checks came out."""
    truths = (holds(c, each.values) for each in ruling.blocking for c in clauses_of(each.check))
    return ruling.call.tool, ruling.verdict, *truths


def _identity(rules: Rules, ruling: Ruling) -> str:
    """A text that is equal for near-duplicates."""
    arguments = read_arguments(rules, ruling.call) or ruling.call.arguments
    read = [value_at(e.values, path) for e in ruling.blocking for path in read_paths(e.check)]
    return canonical([ruling.call.tool, ruling.verdict, arguments, read])


def _round_robin(queues: Iterable[Iterable[Candidate]]) -> Iterator[Candidate]:
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*queues)))


class _FindingTest:
    """A flag's expression about a finding. One that was not given is true of all."""

    def __init__(self, flag: str, source: str | None) -> None:
        self._flag = flag
        with self._explained():
            self._condition = None if source is None else Condition(source)
        for name in sorted(self._condition.names - _FIELDS) if self._condition else ():
            remedy = f"{choose_from(name, _FIELDS)} Put text in quotes."
            raise InputError(f'{flag} reads "{name}", which a finding does not have.', remedy)

    def holds(self, ruling: Ruling, transcript: LogTranscript, episode: int) -> bool:
        if not self._condition:
            return True
        with self._explained():
            finding = ruling.finding(transcript, episode)
            return self._condition.holds(finding.to_json(), rule_budget())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ExpressionError as error:
            raise InputError(f"{self._flag} {error.message}", error.remedy) from None
