"""Spans -> transcripts. Spans arrive in any order and any file, so they wait on disk."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property

from standoff.errors import CouldNotFinish, Place
from standoff.logs.spans.formats.langsmith import patched
from standoff.logs.spans.span import CONVERSATION, Span
from standoff.logs.spans.span_tree import SpanTree
from standoff.logs.spans.split_by_agent import share_out
from standoff.logs.spans.threads import Scope, Threads
from standoff.logs.spans.tool_timeline import no_content, read_timeline
from standoff.traces.transcript import (
    MAX_CHARACTERS,
    LogTranscript,
    Notice,
    Unreadable,
    too_deep,
    too_large,
)

MAX_TRACE = 4 * MAX_CHARACTERS
"""Larger than a transcript's limit, because each request repeats the history."""

CONVENTIONS = (
    "Record inputs and outputs as OpenTelemetry GenAI, OpenInference, OpenLLMetry, Google ADK or "
    "the Vercel AI SDK do."
)

_SCHEMA = """
create table spans (trace, id, start, conversation, body, primary key (trace, id));
"""
_GROUPS = """
select json_group_array(trace), conversation from (
    select trace, min(start) as start, (
        select conversation from spans as own where own.trace = spans.trace
        and conversation is not null order by start, rowid limit 1
    ) as conversation from spans group by trace
) group by conversation is null, coalesce(conversation, trace) order by min(start)
"""


class SpanCollector:
    """Collects spans, and reads each trace, or each named conversation, as a whole."""

    def __init__(self) -> None:
        self.damaged: set[str] = set()
        """Files in which something could not be read."""
        self._is_open = False
        self._files: dict[str, bool] = {}
        """Whether each file of spans has a part in a trace that was read or refused."""
        self._unread: dict[str, tuple[Span, int]] = {}
        """Each file's first span that looks like a call and was not read, and their number."""

    @cached_property
    def _store(self) -> sqlite3.Connection:
        store = sqlite3.connect("")  # A temporary file, which SQLite deletes.
        store.executescript(_SCHEMA)
        self._is_open = True
        return store

    def add(self, spans: Iterable[Span]) -> None:
        """Keep spans. One that was exported twice counts once."""
        rows = []
        for span in spans:
            is_call = span.is_tool or span.is_model
            self._files[span.file] = self._files.get(span.file, False) or is_call
            conversation = span.conversation and json.dumps(span.conversation)
            rows.append(
                (ascii(span.trace), ascii(span.id), span.start, conversation, json.dumps(span))
            )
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
            yield from self._left_out()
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
            spans = sorted(patched(spans), key=lambda span: (span.start, span.end, span.line or 0))
            place = spans[0].place
            yield from self._read_spans(spans, conversation, threads)
        except (Unreadable, RecursionError) as error:
            self._files.update((span.file, True) for span in spans)
            yield (error if isinstance(error, Unreadable) else too_deep()).at(place)

    def _read_spans(
        self, spans: list[Span], conversation: str | None, threads: Threads
    ) -> Iterator[LogTranscript]:
        labels = {"conversation": conversation} if conversation else {"trace": spans[0].trace}
        labels = {key: label[:80] for key, label in labels.items()}
        tree = SpanTree(spans, conversation)
        tools, requests, unread = tree.tools(), tree.requests(), tree.unread()
        models = [span for span in spans if span.is_model]
        if not tools and any(request.span.is_model for request in requests):
            # Only their replies could have shown the calls.
            unread += tree.silent()
        for span in unread:
            first, count = self._unread.get(span.file, (span, 0))
            self._unread[span.file] = first, count + 1
        if tools or models or requests or unread:
            self._files.update((span.file, True) for span in spans)
        # With no span around the agent, each tool's span begins a trace of its own.
        alone = len(tools) == 1 and tools[0].is_root and not (models or requests or conversation)
        if alone and threads.claim(tools[0]):
            return
        is_told = any(span.has_content for span in tools) or any(r.has_calls for r in requests)
        if not is_told and (tools or (models and not requests)):
            raise no_content((tools or models)[0])
        lost = None
        if alone:
            lost = "no parent span ties this call to the others"
        elif unread or any(span.file in self.damaged for span in spans):
            lost = "a span in this file could not be read"
        threaded, clocked = share_out(tree, tools, models, requests)
        is_kept = any(CONVERSATION in span.attributes for span in spans)
        scope = Scope(conversation or spans[0].trace, labels, is_kept)
        for request in threaded:
            threads.add(request, scope, tree.actor(request.span))
        for agent in clocked:
            yield read_timeline(
                agent.tools, agent.models, agent.requests, labels, agent.lost or lost
            )

    def _left_out(self) -> Iterator[Notice]:
        for span, count in self._unread.values():
            many = "1 span that looks" if count == 1 else f"{count:,} spans that look"
            what = (
                f'{many} like a call to a tool or a model, such as "{(span.name or span.id)[:60]}"'
            )
            yield Notice(span.place, f"holds {what}, whose content cannot be read.", CONVENTIONS)
        for file in (file for file, is_read in self._files.items() if not is_read):
            yield Notice(Place(file), "holds spans, but none of a tool or a model.", CONVENTIONS)


def _no_room(error: sqlite3.OperationalError) -> CouldNotFinish:
    return CouldNotFinish(
        f"spans could not be kept in a temporary file: {error}.",
        "Free some disk space, or point TMPDIR at a larger disk.",
    )
