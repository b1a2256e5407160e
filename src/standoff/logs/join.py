"""Joins logged requests, each of which repeats or names its history, into conversations.

A conversation leaves a tip: a digest of all its steps so far. A request that passes through a tip
goes on from it and uses it up, so two customers who say the same stay two. One that finds only
used tips is a retry or a branch. One that is merely equal to another is a conversation of its own.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

from standoff.errors import Place
from standoff.logs.logged_request import NO_INPUT, UNIQUE_ID, LoggedRequest
from standoff.logs.sessions.entries import append_steps
from standoff.logs.temp_database import TempDatabase, packed, unpacked
from standoff.traces.json_values import canonical_arguments
from standoff.traces.transcript import LogTranscript, Step

_FILTER = 2**21
_ON_SERVER = Step("gap", "earlier turns are kept on the server")


class _Tip(NamedTuple):
    reach: int
    """How many steps of the new request it covers."""
    thread: int
    part: int
    is_open: bool


class Joiner(TempDatabase):
    """Conversations being put together, on disk."""

    SCHEMA = """
    create table threads (id integer primary key, head, last, inherited);
    create table parts (id integer primary key, thread, steps);
    create index parts_of on parts (thread);
    create table tips (digest, thread, part, open);
    create index tips_at on tips (digest, open);
    create index tips_of on tips (part);
    create table passed (digest integer primary key);
    """

    @cached_property
    def _maybe(self) -> bytearray:
        """Which digests may be those of tips. Most are not, and need no query."""
        return bytearray(_FILTER)

    def add(self, request: LoggedRequest) -> None:
        """Add a request, later than those before it."""
        steps = request.transcript.steps
        if request.follows:
            # Ids alone do not show that it was logged twice: some servers count from 1 in each run.
            whole = hash((request.response_id, request.follows, *steps))
            if not (request.response_id and self._is_passed([whole])):
                self._add_chained(request, request.follows)
            return
        digests = _digests(steps, request.conversation)
        is_lone_reply = steps[: request.input_length][-1:] == [NO_INPUT]
        if request.is_state and self._is_passed(digests):
            return
        if request.input_length is not None and self._is_late(steps, digests):
            return
        tips = [] if is_lone_reply else self._tips(digests)
        # A window on the history is told by its last call, so it needs ids that tell calls apart.
        windows = (
            _digests(steps, request.conversation, True) if request.input_length is not None else []
        )
        if not tips and windows and windows != digests:
            tips = [tip for tip in self._tips(windows) if self._has_calls(tip, steps)]
        earlier = [tip for tip in tips if digests[tip.reach] != digests[-1]]
        free = next((tip for tip in earlier if tip.is_open), None)
        marks = {digests[-1], *windows[-1:], *_response_marks(request)}
        if steps and steps[-1].kind == "unread":  # The next request does not quote that.
            marks.add(digests[-2])
        if free and not _has_unique_call(steps[free.reach : tips[0].reach]):
            self._extend(free.thread, steps[free.reach :], marks)
        elif not tips or not _repeats(request, tips[0], bool(earlier)):
            self._extend(self._begin(request, -is_lone_reply), steps, marks)
        elif tips[0] in earlier:
            self._branch(request, tips[0], steps[tips[0].reach :], marks)

    def transcripts(self) -> Iterator[LogTranscript]:
        """Every conversation, but for branches that add no call."""
        if not self.is_open:
            return
        # A response that was logged apart from its request is most often quoted by the next one.
        query = "select id, head, inherited from threads order by inherited<0, id"
        unquoted = Counter(
            call
            for (thread,) in self.store.execute("select id from threads where inherited<0")
            for call in _calls(self._steps(thread))
        )
        quoted: Counter[object] = Counter()
        has_requests = False
        for thread, head, inherited in self.store.execute(query):
            steps = self._steps(thread)
            if inherited >= 0:
                has_requests = True
                quoted.update(
                    call for call in (_calls(steps) if unquoted else ()) if call in unquoted
                )
            elif has_requests and all(s.kind not in ("unread", "user", "result") for s in steps):
                own = Counter(_calls(steps))
                if all(quoted[call] >= count for call, count in own.items()):
                    quoted.subtract(own)
                    continue
            if inherited > 0 and not any(s.kind in ("call", "unread") for s in steps[inherited:]):
                continue
            if all(s.kind in ("system", "user") for s in steps) and self._was_retried(thread):
                continue
            file, line, labels, format, tools = unpacked(head)
            repeated = frozenset(range(inherited))
            yield LogTranscript(Place(file, line), steps, labels, None, format, tools, repeated)

    def _is_passed(self, digests: list[int]) -> bool:
        """Whether the last of these was met before, as when an earlier state holds all of this."""
        if self.one("select 1 from passed where digest=?", digests[-1]):
            return True
        self.store.executemany("insert or ignore into passed values (?)", zip(digests))
        return False

    def _is_late(self, steps: Sequence[Step], digests: list[int]) -> bool:
        """Whether a request that was read earlier quotes all of it, as in a log out of order."""
        if not _has_unique_call(steps):
            return False
        if self.one("select 1 from passed where digest=?", digests[-1]):
            return True
        for digest in reversed(digests):
            if digest not in (digests[0], digests[-1]):
                added = self.store.execute("insert or ignore into passed values (?)", [digest])
                if not added.rowcount:
                    break
        return False

    def _add_chained(self, request: LoggedRequest, follows: str) -> None:
        steps = request.transcript.steps
        tip = self._named(follows)
        marks = _response_marks(request)
        if follows == request.conversation or follows.startswith("conv_"):
            marks.add(hash(("response", follows)))  # A conversation's id names its latest turn.
        news = [step for step in steps if step.kind != "system"]
        if not tip:
            self._extend(self._begin(request), [_ON_SERVER, *steps], marks)
        elif tip.is_open:
            self._extend(tip.thread, news, marks)
        else:
            self._branch(request, tip, news, marks)

    def _branch(
        self, request: LoggedRequest, tip: _Tip, news: Sequence[Step], marks: set[int]
    ) -> None:
        """Go on from a tip that another request has gone on from."""
        query = "select id, steps from parts where thread=? and id>? limit 2"
        later = self.store.execute(query, [tip.thread, tip.part]).fetchall()
        if len(later) == 1 and _supersedes(news, _steps_in(later[0][1])):
            self.store.execute("delete from parts where id=?", [later[0][0]])
            self.store.execute("delete from tips where part=?", [later[0][0]])
            self._extend(tip.thread, news, marks)
            return
        shared = self._steps(tip.thread, tip.part)
        thread = self._begin(request, len(shared))
        self._extend(thread, shared, set())
        self._extend(thread, news, marks)

    def _begin(self, request: LoggedRequest, inherited: int = 0) -> int:
        """`inherited` counts the steps that it shares with another, and is -1 for a lone reply."""
        own = request.transcript
        head = packed((own.place.file, own.place.line, own.labels, own.format, own.tools))
        query = "insert into threads (head, inherited) values (?, ?)"
        return self.store.execute(query, [head, inherited]).lastrowid or 0

    def _extend(self, thread: int, steps: Sequence[Step], marks: set[int]) -> None:
        run = self.store.execute
        run("update tips set open=0 where part=(select last from threads where id=?)", [thread])
        body = packed([*map(tuple, steps)])
        part = run("insert into parts values (null, ?, ?)", [thread, body]).lastrowid
        run("update threads set last=? where id=?", [part, thread])
        for mark in marks:
            self._maybe[mark % _FILTER] = True
        rows = [(mark, thread, part) for mark in marks]
        self.store.executemany("insert into tips values (?, ?, ?, 1)", rows)

    def _steps(self, thread: int, last: int = 2**62) -> list[Step]:
        steps: list[Step] = []
        query = "select steps from parts where thread=? and id<=? order by id"
        for (body,) in self.store.execute(query, [thread, last]):
            append_steps(steps, _steps_in(body))
        return steps

    def _tips(self, digests: list[int]) -> list[_Tip]:
        """The tips that these steps pass through, the furthest first."""
        reach = {digest: n for n, digest in enumerate(digests) if self._maybe[digest % _FILTER]}
        tips = (self._tip(digest, n) for digest, n in reach.items() if digest != digests[0])
        return sorted(filter(None, tips), reverse=True)

    def _tip(self, digest: int, reach: int) -> _Tip | None:
        query = (
            "select thread, part, open from tips where digest=?"
            " order by open desc, rowid desc limit 1"
        )
        row = self.store.execute(query, [digest]).fetchone()
        return _Tip(reach, *row) if row else None

    def _named(self, response: str) -> _Tip | None:
        return self._tip(hash(("response", response)), 0)

    def _has_calls(self, tip: _Tip, steps: Sequence[Step]) -> bool:
        """Whether the tip's conversation has every call that would be taken as read."""
        wanted = {(s.tool, s.id) for s in steps[: tip.reach] if s.kind == "call"}
        query = "select steps from parts where thread=? and id<=? order by id desc"
        for (body,) in self.store.execute(query, [tip.thread, tip.part]):
            wanted -= {(s.tool, s.id) for s in _steps_in(body)}
            if not wanted:
                return True
        return False

    def _was_retried(self, thread: int) -> bool:
        """Whether an equal opening was answered."""
        query = (
            "select 1 from tips own join tips other using (digest)"
            " where own.part=(select last from threads where id=?) and other.open=0 limit 1"
        )
        return bool(self.one(query, thread))


def _steps_in(body: bytes) -> list[Step]:
    # Several times faster than Step._make, and every conversation comes through here.
    return [*map(tuple.__new__, repeat(Step), unpacked(body))]


def _digests(steps: Sequence[Step], scope: str | None, by_window: bool = False) -> list[int]:
    """The digest of the first 0, 1, 2... steps, without what agents change as they quote them."""
    digest = start = hash((scope or "",))
    digests = [digest]
    for index, step in enumerate(steps, 1):
        if (kind := step.kind) == "call":
            unique = len(step.id or "") >= UNIQUE_ID
            digest = start if by_window and (unique or (scope and step.id)) else digest
            digest = hash(
                (digest, step.tool, step.id or "", "" if unique else canonical_arguments(step.text))
            )
        elif kind == "assistant":
            if index < len(steps) and steps[index].kind == "call":
                # A word before a call belongs to the call, and not to the tip before both.
                digests.append(start)
                continue
            digest = hash((digest, step.text.strip()))
        elif kind != "system":
            digest = hash((digest, kind, step.text))
        digests.append(digest)
    return digests


def _calls(steps: Sequence[Step]) -> list[object]:
    return [
        (step.tool, step.id, canonical_arguments(step.text))
        for step in steps
        if step.kind == "call"
    ]


def _response_marks(request: LoggedRequest) -> set[int]:
    return {hash(("response", request.response_id))} if request.response_id else set()


def _has_unique_call(steps: Sequence[Step]) -> bool:
    return any(step.kind == "call" and len(step.id or "") >= UNIQUE_ID for step in steps)


def _repeats(request: LoggedRequest, tip: _Tip, has_earlier: bool) -> bool:
    """Whether the calls up to a tip are those of its conversation, and not merely like them."""
    steps = request.transcript.steps
    if request.input_length is None:
        return has_earlier and tip.reach == len(steps) and steps[-1].kind in ("user", "result")
    shares = any(step.kind == "call" for step in steps[: tip.reach])
    return (has_earlier and shares) or _has_unique_call(steps[request.input_length : tip.reach])


def _supersedes(news: Sequence[Step], old: Sequence[Step]) -> bool:
    """Whether it is a second try that heard the same, and makes every call of the first."""

    def calls(steps: Sequence[Step]) -> set[tuple[str | None, str]]:
        return {
            (step.tool, canonical_arguments(step.text)) for step in steps if step.kind == "call"
        }

    def heard(steps: Sequence[Step]) -> list[str]:
        return [step.text for step in steps if step.kind in ("user", "result", "unread")]

    return heard(news)[: len(heard(old))] == heard(old) and calls(old) <= calls(news)
