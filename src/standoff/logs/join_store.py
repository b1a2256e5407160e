"""Keeps on disk the conversations that the joiner is putting together.

A *part* holds the steps that one request added, and points to the part before it. A *thread* is a
run of parts. A branch is a thread whose first part points into another, so nothing is copied.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

from standoff.errors import Place
from standoff.logs.logged_request import LoggedRequest
from standoff.logs.sessions.entries import append_steps
from standoff.logs.temp_database import TempDatabase, packed, unpacked
from standoff.traces.json_values import Json
from standoff.traces.transcript import LogTranscript, Step

_FILTER_SIZE = 2**21


class Tip(NamedTuple):
    """The end of a part, from which a request can go on."""

    reach: int
    """How many of that request's steps lie before it."""
    thread: int
    part: int
    is_open: bool
    """Whether no request has gone on from it yet."""


class Part(NamedTuple):
    """The steps that one request added to a conversation."""

    steps: Sequence[Step]
    ending: Sequence[Step] = ()
    """What follows them if no other part does."""
    is_repeated: bool = False
    """Whether another thread has them too, and is where they are judged."""
    place: Place | None = None
    """That of the request."""


class ThreadStore(TempDatabase):
    """Threads, the keys of their tips, and the keys that show a request to be stored already."""

    SCHEMA = """
    create table threads (
        id integer primary key, head, origin, last, inside_tool, is_lone, is_wanted
    );
    create table parts (id integer primary key, parent, body);
    create table tools (thread, names, body, unique (thread, names));
    create table tips (key, thread, part, open);
    create index tips_by_key on tips (key, open);
    create index tips_by_part on tips (part);
    create table positions (key integer primary key, body);
    create table met (key integer primary key);
    """

    @cached_property
    def _maybe_tips(self) -> bytearray:
        """Which keys may be those of tips. Most are not, and need no query."""
        return bytearray(_FILTER_SIZE)

    def begin(self, request: LoggedRequest, origin: int = 0, *, is_lone: bool = False) -> int:
        """Open a thread, or a branch from the part `origin`, which counts once it has a call."""
        own, name = request.transcript, request.latest_of and request.conversation
        head = packed(
            (own.place.file, own.place.line, own.labels, own.format, name, own.model, own.day)
        )
        row = [head, origin, origin, ascii(request.inside_tool), is_lone, not origin]
        query = "insert into threads values (null, ?, ?, ?, ?, ?, ?)"
        return self.store.execute(query, row).lastrowid or 0

    def append(self, thread: int, part: Part, keys: Iterable[int] = ()) -> None:
        """Add a part to a thread, with the keys of its tip. The tip before it is no longer open."""
        run, last = self.store.execute, self._last_part(thread)
        if last:
            run("update tips set open=0 where part=?", [last])
        place = part.place and (part.place.file, part.place.line)
        body = packed(
            ([*map(tuple, part.steps)], [*map(tuple, part.ending)], part.is_repeated, place)
        )
        id = run("insert into parts values (null, ?, ?)", [last, body]).lastrowid
        own = () if part.is_repeated else (*part.steps, *part.ending)
        has_call = any(step.kind in ("call", "unread") for step in own)
        query = "update threads set last=?, is_wanted=is_wanted or ? where id=?"
        run(query, [id, has_call, thread])
        for key in keys:
            self._maybe_tips[key % _FILTER_SIZE] = True
            run("insert into tips values (?, ?, ?, 1)", [key, thread, id])

    def add_tools(self, thread: int, request: LoggedRequest) -> None:
        """Note the tools that a request offered."""
        if tools := request.transcript.tools:
            names = hash(tuple(str(tool["name"]) for tool in tools))
            query = "insert or ignore into tools values (?, ?, ?)"
            self.store.execute(query, [thread, names, packed(tools)])

    def take_back(self, tip: Tip, is_replaced: Callable[[Part], bool]) -> bool:
        """Remove the part after a tip, if it ends its thread and is replaced. Says if it did."""
        run, last = self.store.execute, self._last_part(tip.thread)
        parent = self.one("select parent from parts where id=?", last)
        if parent != tip.part or not is_replaced(next(self.parts(last))):
            return False
        run("delete from tips where part=?", [last])
        run("update threads set last=? where id=?", [tip.part, tip.thread])
        return True

    def tips(self, keys: Iterable[int], reach: int = 0) -> list[Tip]:
        """Up to two tips of the first key that has any: open ones first, then the latest."""
        query = "select thread, part, open from tips where key=? order by open desc, rowid desc"
        for key in keys:
            if self._maybe_tips[key % _FILTER_SIZE]:
                rows = self.store.execute(f"{query} limit 2", [key]).fetchall()
                if rows:
                    return [Tip(reach, *row) for row in rows]
        return []

    def parts(self, last: int, origin: int = 0) -> Iterator[Part]:
        """A part and those before it, the latest first. Up to `origin` they are repeated."""
        while last:
            query = "select id, parent, body from parts where id=?"
            id, last, body = self.store.execute(query, [last]).fetchone()
            steps, ending, is_repeated, place = unpacked(body)
            is_repeated = is_repeated or id <= origin
            yield Part(_as_steps(steps), _as_steps(ending), is_repeated, place and Place(*place))

    def is_inside(self, thread: int, tool: str) -> bool:
        """Whether the thread is that of a sub-agent which works inside this tool."""
        return bool(self.one("select inside_tool=? from threads where id=?", ascii(tool), thread))

    def is_later(self, key: int, position: Sequence[Any]) -> bool:
        """Remember a turn's number or time, and say whether none is before the last of that key."""
        last = self.one("select body from positions where key=?", key)
        self.store.execute("replace into positions values (?, ?)", [key, packed([*position])])
        pairs = zip(unpacked(last) if last else (), position, strict=False)
        return all(
            isinstance(old, str) == isinstance(new, str) and old <= new for old, new in pairs
        )

    def has_met(self, key: int) -> bool:
        """Whether `meet` was given this key."""
        return bool(self.one("select 1 from met where key=?", key))

    def meet(self, key: int) -> bool:
        """Remember a key, and say whether it is new."""
        return bool(self.store.execute("insert or ignore into met values (?)", [key]).rowcount)

    def transcripts(self, *, lone: bool) -> Iterator[tuple[LogTranscript, Hashable]]:
        """The threads that are lone replies, or the others, in the order in which they began.

        Each comes with what its branches share: their conversation's name, or their first part.
        """
        query = "select id, head, origin, last from threads where is_wanted and is_lone=?"
        for thread, head, origin, last in self.store.execute(f"{query} order by id", [lone]):
            file, line, labels, format, name, *more = unpacked(head)
            steps, repeated = self._steps(last, origin, place := Place(file, line))
            if all(step.kind in ("system", "user") for step in steps) and self._was_retried(last):
                continue
            tools = self._tools(thread)
            own = LogTranscript(place, steps, labels, None, format, tools, repeated, *more)
            yield own, name or self._first_part(last)

    def _tools(self, thread: int) -> list[Json]:
        """The tools that a thread's requests offered, each as it was first described."""
        rows = self.store.execute("select body from tools where thread=? order by rowid", [thread])
        tools: dict[str, Json] = {}
        for tool in (tool for (body,) in rows for tool in unpacked(body)):
            tools.setdefault(str(tool["name"]), tool)
        return [*tools.values()]

    def _first_part(self, part: int) -> int:
        while parent := self.one("select parent from parts where id=?", part):
            part = parent
        return part

    def _last_part(self, thread: int) -> int:
        return int(self.one("select last from threads where id=?", thread) or 0)

    def _steps(self, last: int, origin: int, start: Place) -> tuple[list[Step], frozenset[int]]:
        """A thread's steps from the start of its conversation, and which are judged elsewhere."""
        parts = list(self.parts(last, origin))
        steps: list[Step] = []
        repeated: list[int] = []
        for part in reversed(parts):
            if part.is_repeated:
                repeated += range(len(steps), len(steps) + len(part.steps))
            append_steps(steps, part.steps if part.place == start else _placed(part))
        return [*steps, *parts[0].ending], frozenset(repeated)

    def _was_retried(self, part: int) -> bool:
        """Whether a request went on from an equal opening."""
        query = "select 1 from tips a join tips b using (key) where a.part=? and b.open=0"
        return bool(self.one(query, part))


def _placed(part: Part) -> list[Step]:
    return [step._replace(place=part.place) if step.kind == "call" else step for step in part.steps]


def _as_steps(rows: list[tuple[object, ...]]) -> list[Step]:
    # Several times faster than Step._make, and every conversation comes through here.
    return [*map(tuple.__new__, repeat(Step), rows)]
