"""Joins model requests into conversations.

Each request repeats the history, so reading each alone would count an action many times. Nor is a
trace a conversation: it may hold several agents, or one request of many. So a request continues
whichever conversation produced the last reply that its input quotes.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from standoff.errors import Place
from standoff.logs.logged_request import UNIQUE_ID
from standoff.logs.spans.marks import (
    Mark,
    agent_mark,
    id_marks,
    reply_of,
    run_mark,
    step_marks,
)
from standoff.logs.spans.model_call import ModelCall
from standoff.logs.spans.span import (
    ARGUMENTS,
    DEFINITIONS,
    INPUT,
    MCP,
    OUTPUT,
    Span,
)
from standoff.logs.spans.span_tree import Actor
from standoff.logs.tool_definitions import read_tools
from standoff.traces.json_values import canonical_arguments
from standoff.traces.transcript import LogTranscript, Step

_SCHEMA = (
    "create table threads (id integer primary key, head, within, results)",
    "create table tools (thread, name, body, primary key (thread, name))",
    "create table replies (digest, start, end, source)",
    "create index replies_of on replies (digest, start)",
    "create table parts (thread, steps)",
    "create index parts_of on parts (thread)",
    "create table marks (digest, used, thread)",
    "create index marks_of on marks (digest, used)",
)


class Scope(NamedTuple):
    """A trace, or a conversation that the log has named."""

    id: str
    labels: Mapping[str, str]
    is_kept: bool
    """Whether a server may keep its history. A mere session says nothing of that."""


class _StoredMark(NamedTuple):
    row: int
    thread: int


class Threads:
    """Conversations being put together, on disk."""

    def __init__(self, store: sqlite3.Connection) -> None:
        self._store = store
        for statement in _SCHEMA:
            store.execute(statement)

    def add(self, request: ModelCall, scope: Scope, actor: Actor) -> None:
        """Add a request, later than those before it."""
        named = "conversation" in scope.labels
        marks = step_marks(request.input + request.output, scope.id, named)
        quoted, produced = marks[: len(request.input)], marks[len(request.input) :]
        if self._is_recorded(request.output, produced) or self._is_echo(request):
            return
        prompt = next((step.text for step in request.input if step.kind == "system"), None)
        prompts = dict.fromkeys([None if scope.is_kept else prompt, None])
        agent = [agent_mark(scope.id, actor, text) for text in prompts] if named else []
        if any(quoted):
            thread, known = self._quoted_thread(quoted)
        else:
            thread, known = self._answered_thread(request.input, scope.id, agent[:1]), 0
        if any(quoted) and not scope.is_kept:
            # This agent sends its history, so a request without one starts afresh.
            self._store.executemany("delete from marks where digest=?", [m[:1] for m in agent])
            agent = []
        steps = _new_steps(request, known, continues=bool(thread))
        if thread and actor.tool and not self._is_within(thread, actor.tool):
            # What a sub-agent goes on to see, its parent does not.
            thread, steps = (
                None,
                [Step("gap", "a sub-agent was given its parent's history"), *steps],
            )
        thread = thread or self._begin(request.span, scope.labels, actor.tool)
        self._store.execute("insert into parts values (?, ?)", [thread, json.dumps(steps)])
        # These count only if no later request shows what the model was really told.
        results = json.dumps(_last_steps(request))
        self._store.execute("update threads set results=? where id=?", [results, thread])
        tools = read_tools(request.span.attributes.get(DEFINITIONS))
        offered = [(thread, ascii(tool["name"]), json.dumps(tool)) for tool in tools]
        self._store.executemany("insert or ignore into tools values (?, ?, ?)", offered)
        left = [mark for own in produced for mark in own] + agent
        for index, call in enumerate(request.output):
            if call.kind == "call":
                left += [*id_marks(call, scope.id), run_mark(call.tool, call.id)]
                left.append(
                    run_mark(call.tool, canonical_arguments(call.text), index in request.results)
                )
        rows = [(mark.digest, thread) for mark in left]
        self._store.executemany("insert into marks values (?, 0, ?)", rows)

    def claim(self, tool: Span) -> bool:
        """Whether a tool's span ran a call that some request made and no other span has run.

        An MCP server's span may also stand beside its client's.
        """
        arguments = tool.text(ARGUMENTS)
        if tool.call_id or arguments is None:
            return bool(self._use([run_mark(tool.tool, tool.call_id)]))
        ran = (False, True) if MCP in tool.attributes else (False,)
        return bool(
            self._use([run_mark(tool.tool, canonical_arguments(arguments), was) for was in ran])
        )

    def transcripts(self) -> Iterator[LogTranscript]:
        """Every conversation."""
        for thread, head, results in self._store.execute("select id, head, results from threads"):
            file, line, labels, format = json.loads(head)
            query = "select steps from parts where thread=? order by rowid"
            parts = [part for (part,) in self._store.execute(query, [thread])] + [results]
            steps: list[Step] = []
            for part in parts:
                offset = len(steps)
                # Each part counts its turns from the start.
                read = (Step(*fields) for fields in json.loads(part))
                steps += [step._replace(turn=(offset << 32) + step.turn) for step in read]
            query = "select body from tools where thread=? order by rowid"
            tools = [json.loads(body) for (body,) in self._store.execute(query, [thread])]
            yield LogTranscript(Place(file, line), steps, labels, format=format, tools=tools)

    def _begin(self, span: Span, labels: Mapping[str, str], tool: str | None) -> int | None:
        row = [json.dumps([span.file, span.line, labels, span.format]), ascii(tool)]
        return self._store.execute(
            "insert into threads (head, within) values (?, ?)", row
        ).lastrowid

    def _is_within(self, thread: int, tool: str) -> bool:
        query = "select 1 from threads where id=? and within=?"
        return bool(self._store.execute(query, [thread, ascii(tool)]).fetchone())

    def _is_echo(self, request: ModelCall) -> bool:
        """Whether another instrumentation, in a trace of its own, recorded it from further out."""
        span, calls = request.span, [step for step in request.output if step.kind == "call"]
        if not request.output or any(len(call.id or "") < UNIQUE_ID for call in calls):
            return False
        reply, source = reply_of(request.input, request.output, with_ids=True), ascii(span.source)
        query = (
            "select end, source from replies where digest=? and start<? order by start desc limit 8"
        )
        earlier = self._store.execute(query, [reply, span.start]).fetchall()
        if any(end >= span.end and other != source for end, other in earlier):
            return True
        row = [reply, span.start, span.end, source]
        self._store.execute("insert into replies values (?, ?, ?, ?)", row)
        return False

    def _is_recorded(self, output: Sequence[Step], marks: Sequence[list[Mark]]) -> bool:
        """Whether another instrumentation has already given us these very calls."""
        pairs = zip(output, marks, strict=True)
        surest = [own[:1] for step, own in pairs if step.kind == "call" and step.id]
        return bool(surest) and all(map(self._find, surest))

    def _quoted_thread(self, marks: Sequence[list[Mark]]) -> tuple[int | None, int]:
        """The conversation of the last reply that an input quotes, and where that reply ends."""
        for index in reversed(range(len(marks))):
            if thread := self._use(marks[index]):
                while index < len(marks) and marks[index]:
                    index += 1
                return thread, index
        return None, 0

    def _answered_thread(self, steps: Sequence[Step], scope: str, agent: list[Mark]) -> int | None:
        """The conversation of an input that holds only what is new: the server has the rest."""
        answered = [mark for s in steps if s.kind == "result" for mark in id_marks(s, scope)]
        if thread := self._use(answered):
            return thread
        return found.thread if (found := self._find(agent)) else None

    def _use(self, marks: Sequence[Mark]) -> int | None:
        """The conversation that `_find` gives. Others that left the same mark now come first."""
        if not (found := self._find(marks)):
            return None
        self._store.execute("update marks set used=1 where rowid=?", [found.row])
        return found.thread

    def _find(self, marks: Sequence[Mark]) -> _StoredMark | None:
        """The first of these that some conversation left: the latest unused, else the latest."""
        query = (
            "select rowid, thread from marks where digest=? and used=? order by rowid desc limit 1"
        )
        for mark in marks:
            for used in (False, True) if mark.exact else (False,):
                if row := self._store.execute(query, [mark.digest, used]).fetchone():
                    return _StoredMark(*row)
        return None


def _last_steps(request: ModelCall) -> list[Step]:
    """How a conversation ends, if this is its last request."""
    span = request.span
    if span.library and span.is_model and OUTPUT not in span.attributes and not span.failed:
        return [Step("unread", "the model's last reply was not recorded")]
    return [result for _, result in sorted(request.results.items()) if result]


def _new_steps(request: ModelCall, known: int, continues: bool) -> list[Step]:
    """What a request adds to a conversation that has the first `known` steps of its input."""
    if INPUT in request.span.attributes:
        heard = [step for step in request.input[known:] if not continues or step.kind != "system"]
    else:
        heard = [Step("gap", "a request's input was not recorded")]
    # The output counts its turns from the start, and must share none with the input.
    offset = len(request.input) + len(request.output)
    return heard + [step._replace(turn=step.turn + offset) for step in request.output]
