"""Joins model requests into conversations.

Each request repeats the history, so reading each alone would count an action many times. Nor is a
trace a conversation: it may hold several agents, or one request of many. So a request continues
whichever conversation produced the last reply that its input quotes.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from standoff.errors import Place
from standoff.traces.readers.marks import Mark, agent_mark, id_marks, run_mark, step_marks
from standoff.traces.readers.spans import INPUT, Span
from standoff.traces.transcript import LogTranscript, Step

_SCHEMA = (
    "create table threads (id integer primary key, head, results)",
    "create table parts (thread, steps)",
    "create index parts_of on parts (thread)",
    "create table marks (digest, used, thread)",
    "create index marks_of on marks (digest, used)",
)


@dataclass
class Request:
    """One model span, and the results that tool spans give for the calls that it made."""

    span: Span
    input: list[Step]
    output: list[Step]
    results: list[Step] = field(default_factory=list)


class _StoredMark(NamedTuple):
    row: int
    thread: int


class Threads:
    """Conversations being put together, on disk."""

    def __init__(self, store: sqlite3.Connection) -> None:
        self._store = store
        for statement in _SCHEMA:
            store.execute(statement)

    def add(self, request: Request, scope: str, labels: Mapping[str, str]) -> None:
        """Add a request, later than those before it. `scope` names its trace or conversation."""
        named = "conversation" in labels
        marks = step_marks(request.input + request.output, scope, named)
        quoted, produced = marks[: len(request.input)], marks[len(request.input) :]
        if self._is_recorded(request.output, produced):
            return
        agent = [agent_mark(request.span.text("gen_ai.agent.name"), scope)] if named else []
        if any(quoted):
            thread, known = self._quoted_thread(quoted)
        else:
            thread, known = self._answered_thread(request.input, scope, agent), 0
        steps = _new_steps(request, known, continues=bool(thread))
        thread = thread or self._begin(request.span, labels)
        self._store.execute("insert into parts values (?, ?)", [thread, json.dumps(steps)])
        # These count only if no later request shows what the model was really told.
        results = json.dumps(request.results)
        self._store.execute("update threads set results=? where id=?", [results, thread])
        left = [mark for own in produced for mark in own] + agent
        for call in (step for step in request.output if step.kind == "call"):
            left += [*id_marks(call, scope), run_mark(call.tool, call.id)]
        rows = [(mark.digest, thread) for mark in left]
        self._store.executemany("insert into marks values (?, 0, ?)", rows)

    def claim(self, tool: Span) -> bool:
        """Whether a tool's span ran a call that some request made and no other span has run."""
        return bool(self._use([run_mark(tool.tool, tool.call_id)]))

    def transcripts(self) -> Iterator[LogTranscript]:
        """Every conversation."""
        for thread, head, results in self._store.execute("select id, head, results from threads"):
            file, line, labels = json.loads(head)
            query = "select steps from parts where thread=? order by rowid"
            parts = [part for (part,) in self._store.execute(query, [thread])] + [results]
            steps: list[Step] = []
            for part in parts:
                offset = len(steps)
                # Each part counts its turns from the start.
                read = (Step(*fields) for fields in json.loads(part))
                steps += [step._replace(turn=(offset << 32) + step.turn) for step in read]
            yield LogTranscript(Place(file, line), steps, labels)

    def _begin(self, span: Span, labels: Mapping[str, str]) -> int | None:
        head = json.dumps([span.file, span.line, labels])
        return self._store.execute("insert into threads (head) values (?)", [head]).lastrowid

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


def _new_steps(request: Request, known: int, continues: bool) -> list[Step]:
    """What a request adds to a conversation that has the first `known` steps of its input."""
    if INPUT in request.span.attributes:
        heard = [step for step in request.input[known:] if not continues or step.kind != "system"]
    else:
        heard = [Step("gap", "a request's input was not recorded")]
    # The output counts its turns from the start, and must share none with the input.
    offset = len(request.input) + len(request.output)
    return heard + [step._replace(turn=step.turn + offset) for step in request.output]
