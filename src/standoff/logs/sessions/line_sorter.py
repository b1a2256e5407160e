"""Sorts the lines of a log into sessions, on disk, and gives each to its producer's reader."""

from bisect import bisect
from collections.abc import Iterator
from typing import Any

from standoff.errors import Place
from standoff.logs.mentions import Mention, ToolNames, mentions_in
from standoff.logs.named_calls import unjudged_calls
from standoff.logs.sessions import claude_code, codex, hook_log, message_lines
from standoff.logs.sessions.conversation_ids import conversation_of
from standoff.logs.sessions.conversation_objects import refusal
from standoff.logs.sessions.entries import Entry, LineAddress, SessionTranscript
from standoff.logs.step_builders import PLACE
from standoff.logs.temp_database import TempDatabase, packed, unpacked
from standoff.traces.json_values import Json
from standoff.traces.transcript import MAX_CHARACTERS, Notice, Step, Unreadable, too_deep, too_large

_PRODUCERS = (claude_code, codex, hook_log, message_lines)
"""A line is given to the first of these whose `locate` claims it."""
_CLAUDE_CODE, _CODEX, GENERIC = map(_PRODUCERS.index, (claude_code, codex, message_lines))
_LOST = Step("gap", "a line of the log could not be read")


def locate(value: Any) -> tuple[int, LineAddress] | None:
    """The producer of a line, and where the line belongs."""
    if isinstance(value, dict):
        for producer, module in enumerate(_PRODUCERS):
            if (address := module.locate(value)) is not None:
                return producer, address
    return None


class LineSorter(TempDatabase):
    """The lines of one log, which may have been rotated into several files."""

    SCHEMA = """
    create table sessions (id integer primary key, producer, key, file);
    create index sessions_at on sessions (key, producer);
    create table lines (id integer primary key, session, file, line, body);
    create index lines_of on lines (session);
    create table links (id, key, session, primary key (id, key));
    """

    def __init__(self) -> None:
        self._session: int | None = None
        """The session of the latest line."""
        self._producer: int | None = None
        self._header: str | None = None
        """The id that the latest start line gave, for the lines that name none."""
        self._count = 0
        self._follows_header = False
        self._losses: list[int] = []
        """For each run of damaged lines, how many lines had been kept before it."""
        self._is_mixed = False
        self._unnamed: Place | None = None

    def add(self, line: Json, place: Place) -> None:
        """Keep a line with the others of its conversation."""
        if not (found := locate(line)):
            return self.add_unclaimed(line, place)
        producer, address = found
        follows_header, self._follows_header = self._follows_header, address.is_header
        if address.is_header and follows_header and self._session:
            return self._keep(line, place, self._session)
        if producer == GENERIC and (session := self._kept_beside(line)):
            return self._keep(line, place, session)
        key = address.key or (self._header if producer == GENERIC else None)
        if key is None and self._session and self._producer in (producer, _CODEX):
            if producer == self._producer == GENERIC and line.get("role") != "system":
                self._unnamed = self._unnamed or place
            if not self._starts_anew(line, place, self._session):
                return self._keep(line, place, self._session)
        session = self._linked(address) or self._named(producer, key)
        if session and self._starts_anew(line, place, session):
            session = None
        self._is_mixed |= producer == GENERIC and session not in (None, self._session)
        if not session:
            query = "insert into sessions values (null, ?, ?, ?)"
            session = self.store.execute(query, [producer, ascii(key), ascii(place.file)]).lastrowid
        if address.id:
            self.store.execute("replace into links values (?, ?, ?)", [address.id, key, session])
        if not self._session:
            self.store.execute("update lines set session=? where session is null", [session])
        self._session, self._producer = session, producer
        self._keep(line, place, session)

    def add_unclaimed(self, line: Json, place: Place) -> None:
        """Keep a line that no producer claims. It goes with those around it, if there are any."""
        named = conversation_of(line)
        if named and "start" in str(line.get("type")):
            self._header = named
        session = self._named(GENERIC, named) if named else None
        self._keep(line, place, self._kept_beside(line) or session or self._session)

    def note_lost_line(self) -> None:
        if self._losses[-1:] != [self._count]:
            self._losses.append(self._count)

    def end_file(self) -> None:
        """Lines that name no conversation do not go on in the next file."""
        if self._session:
            self.store.execute("update sessions set key=null where key=?", [ascii(None)])
        self._session = self._producer = self._header = None

    def transcripts(self, names: ToolNames) -> Iterator[SessionTranscript | Notice]:
        """Every conversation, or a notice in its place."""
        if not self.is_open:
            return
        reason = None
        for _, place, body in self._lines(None):
            reason = reason or refusal(unpacked(body))
            yield reason.at(place)
        if self._is_mixed and self._unnamed:
            message = "names no conversation, in a log that mixes several."
            yield Notice(self._unnamed, message, "Give every line its conversation's id.")
        for session, producer, key in self.store.execute("select id, producer, key from sessions"):
            # With a line lost, the rest would give wrong findings. That line has been reported.
            if not (self._losses and producer == GENERIC and key in (None, ascii(None))):
                yield from self._read(session, producer, names)

    def present_steps(self) -> list[list[Step]]:
        """What the agent has, for each session of a coding agent that has not been cleared."""
        query = "select id, producer from sessions where producer in (?, ?)"
        sessions, cleared = [], 0
        for session, producer in self.store.execute(query, [_CLAUDE_CODE, _CODEX]).fetchall():
            lines = {number: unpacked(body) for number, _, body in self._lines(session)}
            if producer == _CLAUDE_CODE:  # It may go on under a new id after `/clear`.
                cleared = max([cleared, *(n for n in lines if claude_code.clears(lines[n]))])
            module = claude_code if producer == _CLAUDE_CODE else codex
            sessions.append((max(lines), module.present_steps(list(lines.values()))))
        return [steps for end, steps in sessions if end >= cleared]

    def _read(
        self, session: int, producer: int, names: ToolNames
    ) -> Iterator[SessionTranscript | Notice]:
        entries: list[Entry] = []
        mentions: list[Mention] = []
        first, size, lost = None, 0, 0
        limit = MAX_CHARACTERS if producer == GENERIC else 2 * MAX_CHARACTERS
        try:
            for number, place, body in self._lines(session):
                if (losses := bisect(self._losses, number - 1)) > lost and first:
                    entries.append(_LOST)
                first, lost = first or place, losses
                if (size := size + len(body)) > limit:
                    raise too_large(limit)
                mentions += mentions_in([line := unpacked(body)], names)
                entries.append(line | {PLACE: place} if place.line else line)
            assert first
            read = list(_PRODUCERS[producer].read(entries, first))
            steps = (step for session in read for step in session.transcript.steps)
            yield from unjudged_calls(mentions, steps, names, first)
            yield from read
        except Unreadable as error:
            yield error.at(first or Place(""))
        except RecursionError:
            yield too_deep().at(first or Place(""))

    def _lines(self, session: int | None) -> Iterator[tuple[int, Place, bytes]]:
        query = "select id, file, line, body from lines where session is ? order by id"
        for number, file, line, body in self.store.execute(query, [session]):
            yield number, Place(unpacked(file), line), body

    def _keep(self, line: Json, place: Place, session: int | None) -> None:
        self._count += 1
        row = [self._count, session, packed(place.file), place.line, packed(line)]
        self.store.execute("insert into lines values (?, ?, ?, ?, ?)", row)

    def _starts_anew(self, line: Json, place: Place, session: int) -> bool:
        """Whether it is a system prompt in a later file than the one in which the session began."""
        if line.get("role") != "system":
            return False
        return bool(self.one("select file from sessions where id=?", session) != ascii(place.file))

    def _kept_beside(self, line: Json) -> Any:
        """The session of Claude Code whose bookkeeping this line is, if it is that."""
        key = claude_code.bookkeeping_key(line)
        return key and self._named(_CLAUDE_CODE, key)

    def _named(self, producer: int, key: str | None) -> Any:
        query = "select max(id) from sessions where key=? and producer=?"
        return self.one(query, ascii(key), producer)

    def _linked(self, address: LineAddress) -> Any:
        """The conversation of the line's parent. A resumed session goes on under a new id."""
        if not address.parent:
            return None
        query = "select session from links where id=?"
        own = self.one(f"{query} and key=?", address.parent, address.key)
        return own or self.one(f"{query} limit 1", address.parent)
