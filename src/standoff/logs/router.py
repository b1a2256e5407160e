"""Sends each record of a log to the reader of its format."""

from collections.abc import Container, Iterator
from contextlib import closing
from pathlib import PurePosixPath
from typing import Any

from standoff.errors import Place
from standoff.logs.fault_collector import FaultCollector
from standoff.logs.files.json_records import NoMessageLost, holds_lines, is_line
from standoff.logs.join import Joiner
from standoff.logs.logged_request import LoggedRequest
from standoff.logs.mentions import ToolNames, mentions_in
from standoff.logs.named_calls import unjudged_calls
from standoff.logs.sessions import atif
from standoff.logs.sessions.conversation_objects import is_episode, read_episode
from standoff.logs.sessions.line_sorter import LineSorter
from standoff.logs.sessions.resumed_calls import SeenCalls
from standoff.logs.spans.collector import SpanCollector
from standoff.logs.spans.reader import is_spans, read_spans
from standoff.traces.transcript import LogTranscript, Notice, Unreadable, too_deep

Found = Iterator[LogTranscript | Notice]


class RecordRouter:
    """Reads records. What may go on in a later record or file waits on disk."""

    def __init__(self, names: ToolNames) -> None:
        self._names = names
        self._spans = SpanCollector(names)
        self._requests = Joiner()
        self._snapshots = Joiner()
        self._seen_calls = SeenCalls()
        self._faults = FaultCollector()
        self._named_files: dict[str, Place] = {}
        """The files that a trajectory says hold more of it."""
        self.lines = LineSorter()

    def read(self, value: Any, place: Place) -> Found:
        """The transcripts that this record completes. Its faults wait for the end of the log."""
        return self._faults.collect(self._guarded(value, place))

    def end_log(self) -> Found:
        """What waited for the end of one log, and then its faults."""
        yield from self._faults.collect(self._sessions(self.lines))
        with closing(self._snapshots):
            yield from self._snapshots.transcripts()
        for notice in self._faults.notices():
            self._spans.damaged.add(notice.place.file)
            yield notice
        self.lines, self._faults = LineSorter(), FaultCollector()

    def end_requests(self) -> Found:
        """The conversations that were logged as requests, which may span logs."""
        with closing(self._requests), closing(self._seen_calls):
            yield from self._requests.transcripts()

    def end(self, file_names: Container[str]) -> Found:
        """The conversations in spans, and a notice for each named file that was not read."""
        yield from self._spans.transcripts()
        for name, place in self._named_files.items():
            if PurePosixPath(name).name not in file_names:
                message = f'goes on in "{name[:120]}", which is not among the logs.'
                yield Notice(place, message, "Name that file too, or the folder that holds both.")

    def close(self) -> None:
        """Delete what waits on disk."""
        for kept in (self._spans, self._requests, self._snapshots, self._seen_calls, self.lines):
            kept.close()

    def _guarded(self, value: Any, place: Place) -> Found:
        if isinstance(value, Unreadable):
            if not isinstance(value, NoMessageLost):
                self.lines.note_lost_line()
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
            self.lines.add(value, place)
        elif is_spans(value):
            self._spans.add(read_spans(value, place, self._names))
            self._faults.readable.add(place.file)
        elif holds_lines(listed := value.get("messages") if isinstance(value, dict) else value):
            with closing(LineSorter()) as lines:
                for line in listed:
                    if not isinstance(line, dict):
                        raise Unreadable("has an entry that is not an object.", "Remove it.")
                    lines.add(line, place)
                yield from self._sessions(lines)
        elif isinstance(value, dict) and "type" in value and not is_episode(value):
            self.lines.add_unclaimed(value, place)
        else:
            yield from self._episode(value, place)

    def _episode(self, value: Any, place: Place) -> Found:
        read = list(read_episode(value, place))
        transcripts = (one.transcript if isinstance(one, LoggedRequest) else one for one in read)
        steps = (step for transcript in transcripts for step in transcript.steps)
        yield from unjudged_calls(mentions_in(value, self._names), steps, self._names, place)
        for found in read:
            if isinstance(found, LoggedRequest):
                (self._snapshots if found.input_length is None else self._requests).add(found)
                self._faults.readable.add(place.file)
            else:
                yield found
        if isinstance(value, dict) and atif.is_trajectory(value):
            self._named_files |= dict.fromkeys(atif.files_named(value), place)

    def _sessions(self, lines: LineSorter) -> Found:
        with closing(lines):
            for found in lines.transcripts(self._names):
                yield from [found] if isinstance(found, Notice) else self._seen_calls.mark(found)
