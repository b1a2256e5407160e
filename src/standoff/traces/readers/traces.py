"""Spans -> transcripts. Spans arrive in any order and any file, so they wait on disk."""

import json
import sqlite3
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from standoff.errors import CouldNotFinish, Place
from standoff.traces.readers.conventions.langsmith import patched
from standoff.traces.readers.conventions.request import Request
from standoff.traces.readers.conventions.span import ARGUMENTS, CONVERSATION, RESULT, Span
from standoff.traces.readers.runs import join
from standoff.traces.readers.threads import Scope, Threads
from standoff.traces.readers.timeline import no_content, read_timeline
from standoff.traces.readers.tree import Actor, SpanTree
from standoff.traces.transcript import (
    MAX_CHARACTERS,
    LogTranscript,
    Notice,
    Step,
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


class Traces:
    """Collects spans, and reads each trace, or each named conversation, as a whole."""

    def __init__(self) -> None:
        self.damaged: set[str] = set()
        """Files in which something could not be read."""
        self._is_open = False
        self._files: dict[str, bool] = {}
        """Whether each file of spans has a part in a trace that was read or refused."""
        self._unread: dict[str, tuple[Span, int]] = {}
        """Each file's first span that looks like a call and was not read, and how many there are."""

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
            self._files.setdefault(span.file, False)
            conversation = span.conversation and json.dumps(span.conversation)
            rows.append(
                (ascii(span.trace), ascii(span.id), span.start, conversation, json.dumps(span))
            )
        try:
            query = "insert or ignore into spans values (?, ?, ?, ?, ?)"
            if self._store.executemany(query, rows).rowcount < len(rows):
                self._files[span.file] = True  # Its spans are judged where they were first seen.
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
        if requests and not tools:  # Only their replies could have shown the calls.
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
        has_content = any(ARGUMENTS in s.attributes or RESULT in s.attributes for s in tools)
        if not has_content and not any(request.has_calls for request in requests):
            if tools or (models and not requests):
                raise no_content((tools or models)[0])
        lost = None
        if alone:
            lost = "no parent span ties this call to the others"
        elif unread or any(span.file in self.damaged for span in spans):
            lost = "a span in this file could not be read"
        if has_content:
            requests = [_without_calls(r, tools) if _lacks_results(r) else r for r in requests]
        runs: dict[Actor, list[Span]] = defaultdict(list)
        for span in join(requests, tools):
            runs[tree.actor(span)].append(span)
        talkers = {tree.actor(request.span) for request in requests if request.has_calls}
        # Some frameworks put a request, but not the tools that it calls, under an agent's span.
        actors = {tree.actor(span) for span in models} | {tree.actor(r.span) for r in requests}
        main = next((actor for actor in runs if actor not in actors and not actor.run), None)
        idle = {
            a: main for a in actors if main and a not in runs and a not in talkers and not a.tool
        }
        asks: dict[Actor, list[Span]] = defaultdict(list)
        for span in models:
            asks[idle.get(tree.actor(span), tree.actor(span))].append(span)
        heard: dict[Actor, list[Request]] = defaultdict(list)
        is_kept = any(CONVERSATION in span.attributes for span in spans)
        scope = Scope(conversation or spans[0].trace, labels, is_kept)
        for request in requests:
            actor = tree.actor(request.span)
            if idle.get(actor, actor) in runs and actor not in talkers:
                heard[idle.get(actor, actor)].append(request)
            else:
                threads.add(request, scope, actor)
        peers: Counter[str | None] = Counter()
        for actor, own in runs.items():
            gap = lost
            if actor in talkers or (not actor.run and any(not other.run for other in talkers)):
                gap = "the messages of whoever ran these tools were not recorded"
            elif not actor.run and peers[actor.conversation]:
                gap = "another agent may have handed over what it saw"
            peers[actor.conversation] += not actor.run
            yield read_timeline(own, asks[actor], heard[actor], labels, gap)

    def _left_out(self) -> Iterator[Notice]:
        for span, count in self._unread.values():
            many = "1 span that looks" if count == 1 else f"{count:,} spans that look"
            what = (
                f'{many} like a call to a tool or a model, such as "{(span.name or span.id)[:60]}"'
            )
            yield Notice(span.place, f"holds {what}, whose content cannot be read.", CONVENTIONS)
        for file in (file for file, is_read in self._files.items() if not is_read):
            yield Notice(Place(file), "holds spans, but none of a tool or a model.", CONVENTIONS)


def _lacks_results(request: Request) -> bool:
    """Whether it sums up an agent's turns, and leaves out what came back between them."""
    kinds = {step.kind for step in request.output}
    return not request.span.is_model and "call" in kinds and "result" not in kinds


def _without_calls(request: Request, tools: list[Span]) -> Request:
    """A summary whose calls are left to the spans of the tools."""
    trial = Request(request.span, [], list(request.output))
    starts = (
        bisect_left(tools, t, key=lambda s: s.start)
        for t in (request.span.start, request.span.end + 1)
    )
    join([trial], tools[slice(*starts)])
    output = [
        Step("unread", f'a call to "{step.tool}" has no span') if step.kind == "call" else step
        for index, step in enumerate(request.output)
        if index not in trial.results
    ]
    return Request(request.span, request.input, output)


def _no_room(error: sqlite3.OperationalError) -> CouldNotFinish:
    return CouldNotFinish(
        f"spans could not be kept in a temporary file: {error}.",
        "Free some disk space, or point TMPDIR at a larger disk.",
    )
