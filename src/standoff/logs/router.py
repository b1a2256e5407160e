"""Sends each record of a log to its reader, and gathers the faults so that the rest go on."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from standoff.errors import Place
from standoff.logs.files.json_records import NoMessageLost, holds_lines, is_line
from standoff.logs.join import Joiner
from standoff.logs.logged_request import LoggedRequest
from standoff.logs.sessions import atif
from standoff.logs.sessions.conversation_objects import is_episode, read_episode
from standoff.logs.sessions.entries import SessionTranscript
from standoff.logs.sessions.line_sorter import LineSorter, locate
from standoff.logs.spans.collector import SpanCollector
from standoff.logs.spans.reader import is_spans, read_spans
from standoff.logs.temp_database import TempDatabase
from standoff.traces.transcript import LogTranscript, Notice, Unreadable, too_deep

MAX_ALIKE = 20
"""More faults of one kind than this in a file are given as one, with their number."""
Found = Iterator[LogTranscript | Notice]


class SeenCalls(TempDatabase):
    """The calls that sessions have made, since a resumed session's file repeats them."""

    SCHEMA = "create table calls (digest integer primary key)"

    def marked(self, reading: SessionTranscript) -> Iterator[LogTranscript]:
        """The transcript with its repeats marked, unless it has no other call."""
        steps = reading.transcript.steps
        calls = [i for i, step in enumerate(steps) if step.kind in ("call", "unread")]
        digests = {
            i: hash((reading.origins[steps[i].id], steps[i].tool, steps[i].text))
            for i in calls
            if steps[i].id in reading.origins
        }
        query = "select 1 from calls where digest=?"
        repeated = reading.transcript.repeated.union(
            i for i, digest in digests.items() if self.one(query, digest)
        )
        for digest in digests.values():
            self.store.execute("insert or ignore into calls values (?)", [digest])
        if not calls or not repeated.issuperset(calls):
            yield replace(reading.transcript, repeated=repeated)


class RecordRouter:
    """Reads records. What may go on in a later record or file waits on disk."""

    def __init__(self) -> None:
        self.named_files: dict[str, Place] = {}
        """The files that a trajectory says hold more of it."""
        self._spans = SpanCollector()
        self._requests = Joiner()
        self._snapshots = Joiner()
        self._originals = SeenCalls()
        self.lines = LineSorter()
        self._faults: dict[str, dict[str, list[Notice]]] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._readable: set[str] = set()

    def read(self, value: Any, place: Place) -> Found:
        """The transcripts that this record completes."""
        return self._sifted(self._guarded(value, place))

    def end_log(self) -> Found:
        """What waited for the end of one log, and then its faults."""
        yield from self._sifted(self._conversations(self.lines))
        self.lines = LineSorter()
        with closing(self._snapshots):
            yield from self._snapshots.transcripts()
        for file, kinds in self._faults.items():
            self._spans.damaged.add(file)
            groups = [(alike, self._counts[file, message]) for message, alike in kinds.items()]
            if file not in self._readable:
                named = (alike for alike, _ in groups if "a log of" in alike[0].message)
                total = sum(count for _, count in groups)
                yield _summed(next(named, groups[0][0])[0], total)
                continue
            notices = [
                notice
                for alike, count in groups
                for notice in (alike if count <= MAX_ALIKE else [_summed(alike[0], count)])
            ]
            yield from sorted(notices, key=lambda notice: notice.place.line or 0)
        self._faults, self._counts, self._readable = {}, Counter(), set()

    def end_sessions(self) -> Found:
        """The conversations of requests, which may span logs."""
        with closing(self._requests), closing(self._originals):
            yield from self._requests.transcripts()

    def end_spans(self) -> Found:
        """The conversations in spans, likewise."""
        return self._spans.transcripts()

    def close(self) -> None:
        """Delete what was kept."""
        for kept in (self._spans, self._requests, self._snapshots, self._originals, self.lines):
            kept.close()

    def _guarded(self, value: Any, place: Place) -> Found:
        if isinstance(value, Unreadable):
            if not isinstance(value, NoMessageLost):
                self.lines.lose()
            yield value.at(place)
            return
        try:
            yield from self._route(value, place)
        except Unreadable as error:
            yield error.at(place)
        except RecursionError:
            yield too_deep().at(place)

    def _route(self, value: Any, place: Place) -> Found:
        if is_line(value):
            _add(self.lines, value, place)
        elif is_spans(value):
            self._spans.add(read_spans(value, place))
            self._readable.add(place.file)
        elif holds_lines(listed := value.get("messages") if isinstance(value, dict) else value):
            with closing(LineSorter()) as lines:
                for line in listed:
                    if not isinstance(line, dict):
                        raise Unreadable("has an entry that is not an object.", "Remove it.")
                    _add(lines, line, place)
                yield from self._conversations(lines)
        elif isinstance(value, dict) and "type" in value and not is_episode(value):
            self.lines.add_other(value, place)
        else:
            yield from self._episode(value, place)

    def _episode(self, value: Any, place: Place) -> Found:
        for found in read_episode(value, place):
            if isinstance(found, LoggedRequest):
                (self._snapshots if found.input_length is None else self._requests).add(found)
                self._readable.add(place.file)
            else:
                yield found
        if isinstance(value, dict) and atif.is_trajectory(value):
            self.named_files |= dict.fromkeys(atif.files_named(value), place)

    def _conversations(self, lines: LineSorter) -> Found:
        with closing(lines):
            for found in lines.readings():
                yield from [found] if isinstance(found, Notice) else self._originals.marked(found)

    def _sifted(self, results: Iterable[LogTranscript | Notice]) -> Found:
        for found in results:
            file = found.place.file
            if isinstance(found, LogTranscript):
                self._readable.add(file)
                yield found
                continue
            self._counts[file, found.message] += 1
            if self._counts[file, found.message] <= MAX_ALIKE:
                self._faults.setdefault(file, {}).setdefault(found.message, []).append(found)


def _add(lines: LineSorter, line: dict[str, Any], place: Place) -> None:
    if found := locate(line):
        lines.add(line, place, *found)
    else:
        lines.add_other(line, place)


def _summed(first: Notice, count: int) -> Notice:
    if count == 1:
        return first
    return replace(first, message=f"{first.message} In all, {count:,} entries were not read.")
