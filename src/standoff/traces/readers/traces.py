"""Spans -> transcripts. Spans arrive in any order and any file, so they wait on disk."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from standoff.errors import CouldNotFinish, Place
from standoff.traces.readers.spans import ARGUMENTS, INPUT, OUTPUT, RESULT, Span
from standoff.traces.readers.threads import Request, Threads
from standoff.traces.readers.timeline import no_content, read_timeline
from standoff.traces.transcript import (
    MAX_CHARACTERS,
    LogTranscript,
    Notice,
    Step,
    Unreadable,
    parsed,
    too_deep,
    too_large,
)

MAX_TRACE = 4 * MAX_CHARACTERS
"""Larger than a transcript's limit, because each request repeats the history."""

_SCHEMA = """
create table spans (trace, id, start, conversation, body, primary key (trace, id));
"""
_GROUPS = """
select json_group_array(trace), conversation from (
    select trace, max(conversation) as conversation, min(start) as start from spans group by trace
) group by conversation is null, coalesce(conversation, trace) order by min(start)
"""


class Traces:
    """Collects spans, and reads each trace, or each `gen_ai.conversation.id`, as a whole."""

    def __init__(self) -> None:
        self.damaged: set[str] = set()
        """Files in which something could not be read."""
        self._is_open = False

    @cached_property
    def _store(self) -> sqlite3.Connection:
        store = sqlite3.connect("")  # A temporary file, which SQLite deletes.
        store.executescript(_SCHEMA)
        self._is_open = True
        return store

    def add(self, spans: Iterable[Span]) -> None:
        """Keep spans. One that was exported twice counts once."""
        rows = [
            (ascii(s.trace), ascii(s.id), s.start, _conversation(s), json.dumps(s)) for s in spans
        ]
        try:
            self._store.executemany("insert or ignore into spans values (?, ?, ?, ?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise _no_room(error) from None

    def close(self) -> None:
        """Delete what was kept."""
        if self._is_open:
            self._store.close()

    def transcripts(self) -> Iterator[LogTranscript | Notice]:
        """The transcripts in all the spans that were added."""
        if not self._is_open:
            return
        try:
            threads = Threads(self._store)
            for traces, conversation in self._store.execute(_GROUPS):
                yield from self._read(
                    json.loads(traces), conversation and json.loads(conversation), threads
                )
            yield from threads.transcripts()
        except sqlite3.OperationalError as error:
            raise _no_room(error) from None

    def _read(
        self, traces: list[str], conversation: str | None, threads: Threads
    ) -> Iterator[LogTranscript | Notice]:
        spans: list[Span] = []
        place, size = Place("spans"), 0
        try:
            for trace in traces:
                for (body,) in self._store.execute("select body from spans where trace=?", [trace]):
                    spans.append(Span(*json.loads(body)))
                    place = spans[0].place
                    if (size := size + len(body)) > MAX_TRACE:
                        raise too_large(MAX_TRACE)
            spans.sort(key=lambda span: (span.start, span.end, span.line or 0))
            place = spans[0].place
            yield from self._read_spans(spans, conversation, threads)
        except Unreadable as error:
            yield error.at(place)
        except RecursionError:
            yield too_deep().at(place)

    def _read_spans(
        self, spans: list[Span], conversation: str | None, threads: Threads
    ) -> Iterator[LogTranscript]:
        labels = {"conversation": conversation} if conversation else {"trace": spans[0].trace}
        labels = {key: label[:80] for key, label in labels.items()}
        tools = [span for span in spans if span.is_tool]
        models = [span for span in spans if span.is_model]
        # An agent's span sums up its requests, so it is read only in their absence.
        speakers = _with_messages(models) or _with_messages(spans)
        requests = [Request(s, s.messages(INPUT), s.messages(OUTPUT)) for s in speakers]
        # With no span around the agent, each tool's span begins a trace of its own.
        alone = len(spans) == len(tools) == 1 and tools[0].is_root and not conversation
        if alone and threads.claim(tools[0]):
            return
        damaged = any(span.file in self.damaged for span in spans)
        if tools and not any(s.kind == "call" for r in requests for s in r.input + r.output):
            if not any(ARGUMENTS in s.attributes or RESULT in s.attributes for s in tools):
                raise no_content()
            lost = "a span in this file could not be read" if damaged else None
            lost = "no parent span ties this call to the others" if alone else lost
            yield read_timeline(tools, models, requests, labels, lost)
            return
        if models and not requests:
            raise no_content()
        others = _join(requests, tools)
        for request in requests:
            threads.add(request, conversation or spans[0].trace, labels)
        if others:
            lost = "the messages of whoever ran these tools were not recorded"
            yield read_timeline(others, models, [], labels, lost)


def _with_messages(spans: list[Span]) -> list[Span]:
    return [span for span in spans if INPUT in span.attributes or OUTPUT in span.attributes]


def _join(requests: list[Request], tools: list[Span]) -> list[Span]:
    """Give each call what its tool's span knows. Returns the spans of calls that no message has."""
    waiting: dict[tuple[str | None, str | None], list[Span]] = defaultdict(list)
    for span in tools:
        waiting[span.tool, span.call_id].append(span)
    for request in reversed(requests):
        for i, call in enumerate(request.output):
            if call.kind != "call":
                continue
            pool = waiting[call.tool, call.id] or waiting[call.tool, None]
            fitting = [s for s in pool if s.start >= request.span.start and _ran(s, call, pool)]
            if fitting:
                pool.remove(fitting[0])
                request.output[i] = call._replace(failed=fitting[0].failed)
                if result := fitting[0].result():
                    request.results.append(result._replace(id=call.id))
    known = {(s.tool, s.id) for r in requests for s in r.input + r.output if s.kind == "call"}
    names = {tool for tool, _ in known}
    return [
        span
        for span in tools
        if (span.tool, span.call_id) not in known and (span.call_id or span.tool not in names)
    ]


def _ran(span: Span, call: Step, pool: list[Span]) -> bool:
    if len(pool) == 1 and span.call_id:
        return True
    arguments = span.text(ARGUMENTS)
    return bool(span.call_id) if arguments is None else parsed(arguments) == parsed(call.text)


def _conversation(span: Span) -> str | None:
    conversation = span.text("gen_ai.conversation.id")
    return conversation and json.dumps(conversation)


def _no_room(error: sqlite3.OperationalError) -> CouldNotFinish:
    return CouldNotFinish(
        f"spans could not be kept in a temporary file: {error}.",
        "Free some disk space, or point TMPDIR at a larger disk.",
    )
