"""Joins model requests into conversations.

Each request repeats the history, so reading each alone would count an action many times. Nor is a
trace a conversation: it may hold several agents, or one request of many. So a request continues
whichever conversation produced the last reply that its input quotes.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from standoff.errors import Place
from standoff.traces.readers.spans import INPUT, Span
from standoff.traces.transcript import Step, Transcript, parsed

UNIQUE_ID = 16
"""A call id this long was drawn at random by a provider. Shorter ones are often counters."""

_SCHEMA = (
    "create table threads (id integer primary key, head, results)",
    "create table parts (thread, steps)",
    "create index parts_of on parts (thread)",
    "create table marks (key, continued, thread)",
    "create index marks_of on marks (key, continued)",
)


@dataclass
class Request:
    """One model span, and the results that tool spans give for the calls that it made."""

    span: Span
    input: list[Step]
    output: list[Step]
    results: list[Step] = field(default_factory=list)


class _Key(NamedTuple):
    """A way to recognise a reply. One that is not `exact` may also fit another conversation."""

    digest: bytes
    exact: bool = True


class Threads:
    """Conversations being put together, on disk."""

    def __init__(self, store: sqlite3.Connection) -> None:
        self._store = store
        for statement in _SCHEMA:
            store.execute(statement)

    def add(self, request: Request, scope: str, labels: Mapping[str, str]) -> None:
        """Add a request, later than those before it. `scope` names its trace or conversation."""
        named = "conversation" in labels
        steps = request.input + request.output
        keys = _keys(steps, scope, named)
        given, produced = keys[: len(request.input)], keys[len(request.input) :]
        calls = [
            k for s, k in zip(request.output, produced, strict=True) if s.kind == "call" and s.id
        ]
        if calls and all(self._find(k[:1], peek=True) for k in calls):
            return  # Two instrumentations recorded the same request.
        agent = [_Key(_digest(scope, request.span.text("gen_ai.agent.name")))] if named else []
        thread, known = self._continued(request.input, given, scope, agent)
        new = [step for step in request.input[known:] if not thread or step.kind != "system"]
        if INPUT not in request.span.attributes:
            new = [Step("gap", "a request's input was not recorded")]
        if not thread:
            head = json.dumps([request.span.file, request.span.line, labels])
            thread = self._store.execute("insert into threads (head) values (?)", [head]).lastrowid
        new += [step._replace(turn=step.turn + len(steps)) for step in request.output]
        self._store.execute("insert into parts values (?, ?)", [thread, json.dumps(new)])
        # These count only if no later request shows what the model was really told.
        results = json.dumps(request.results)
        self._store.execute("update threads set results=? where id=?", [results, thread])
        marks = [key for found in produced for key in found] + agent
        marks += [key for s in request.output if s.kind == "call" for key in _id_keys(s, scope)]
        marks += [_run_key(s.tool, s.id) for s in request.output if s.kind == "call"]
        self._store.executemany(
            "insert into marks values (?, 0, ?)", [(k[0], thread) for k in marks]
        )

    def claim(self, tool: Span) -> bool:
        """Whether a tool's span ran a call that some request made and no other span has run."""
        return bool(self._find([_run_key(tool.tool, tool.call_id)]))

    def transcripts(self) -> Iterator[Transcript]:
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
            yield Transcript(Place(file, line), steps, labels)

    def _continued(
        self, steps: list[Step], keys: list[list[_Key]], scope: str, agent: list[_Key]
    ) -> tuple[int | None, int]:
        """The conversation that this input goes on with, and how many of its steps that has."""
        for index in reversed(range(len(steps))):
            if thread := self._find(keys[index]):
                while index < len(steps) and keys[index]:
                    index += 1
                return thread, index
        if any(keys):
            return None, 0
        # With its history kept on the server, an input holds only what is new.
        answered = [key for s in steps if s.kind == "result" for key in _id_keys(s, scope)]
        return self._find(answered) or self._find(agent, peek=True), 0

    def _find(self, keys: Sequence[_Key], peek: bool = False) -> int | None:
        query = "select rowid, thread from marks where key=? and continued=? order by rowid desc"
        for key in keys:
            for continued in (0, 1) if key.exact else (0,):
                if row := self._store.execute(query + " limit 1", [key[0], continued]).fetchone():
                    if not peek:
                        self._store.execute("update marks set continued=1 where rowid=?", row[:1])
                    return int(row[1])
        return None


def _keys(steps: Sequence[Step], scope: str, named: bool) -> list[list[_Key]]:
    """For each step of the model's own, the ways to recognise it, the surest first."""
    keys: list[list[_Key]] = []
    history, heard = b"", ""
    for step in steps:
        found = []
        if step.kind in ("user", "result"):
            history, heard = _digest(history, step.text), step.text
        elif step.kind in ("assistant", "call"):
            said = [heard, step.text.strip()]
            if step.kind == "call":
                said = [
                    step.id or heard,
                    str(step.tool),
                    json.dumps(parsed(step.text), sort_keys=True),
                ]
            own = _digest(*said)
            found = [_Key(_digest(scope, history, own)), _Key(_digest(scope, own))]
            if not named:
                found.append(_Key(_digest(history, own), exact=False))
            if not named and len(step.id or "") >= UNIQUE_ID:
                found.append(_Key(own))
        keys.append(found)
    return keys


def _id_keys(step: Step, scope: str) -> list[_Key]:
    if not step.id:
        return []
    return [_Key(_digest("id", step.id, scope if len(step.id) < UNIQUE_ID else None))]


def _run_key(tool: str | None, id: str | None) -> _Key:
    return _Key(_digest("run", tool, id), exact=False)


def _digest(*parts: object) -> bytes:
    return blake2b(ascii(parts).encode(), digest_size=16).digest()
