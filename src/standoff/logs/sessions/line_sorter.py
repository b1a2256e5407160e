"""Sorts the lines of a log into conversations, on disk, and has their producer read each."""

from bisect import bisect
from collections.abc import Iterator
from typing import Any

from standoff.errors import Place
from standoff.logs.sessions import claude_code, codex, message_lines
from standoff.logs.sessions.conversation_ids import conversation_of
from standoff.logs.sessions.conversation_objects import refusal
from standoff.logs.sessions.entries import Entry, LineAddress, SessionTranscript
from standoff.logs.temp_database import TempDatabase, packed, unpacked
from standoff.traces.json_values import Json
from standoff.traces.transcript import MAX_CHARACTERS, Notice, Step, Unreadable, too_deep, too_large

_READERS = (claude_code.read, codex.read, message_lines.read)
_LOCATORS = (claude_code.locate, codex.locate, message_lines.locate)
PLAIN = len(_READERS) - 1
_LOST = Step("gap", "a line of the log could not be read")


def locate(value: Any) -> tuple[int, LineAddress] | None:
    """The producer of a line, and where the line belongs."""
    if isinstance(value, dict):
        for producer, locator in enumerate(_LOCATORS):
            if (spot := locator(value)) is not None:
                return producer, spot
    return None


class LineSorter(TempDatabase):
    """The lines of one log, which may have been rotated into several files."""

    SCHEMA = """
    create table talks (id integer primary key, producer, key, file);
    create index talks_at on talks (key, producer);
    create table lines (id integer primary key, talk, file, line, body);
    create index lines_of on lines (talk);
    create table links (id, key, talk, primary key (id, key));
    """

    def __init__(self) -> None:
        self._talk: int | None = None
        self._producer: int | None = None
        self._header: str | None = None
        self._count = 0
        self._losses: list[int] = []
        self._is_mixed = False
        self._unnamed: Place | None = None

    def add(self, line: Json, place: Place, producer: int, spot: LineAddress) -> None:
        """Keep a line of a conversation."""
        key = spot.key or (self._header if producer == PLAIN else None)
        if (
            key is None
            and self._talk
            and self._producer in (producer, _LOCATORS.index(codex.locate))
        ):
            if producer == self._producer == PLAIN and line.get("role") != "system":
                self._unnamed = self._unnamed or place
            if not self._opens(line, place, self._talk):
                self._keep(line, place, self._talk)
                return
        talk = self._linked(spot) or self._named(producer, key)
        if talk and self._opens(line, place, talk):
            talk = None
        self._is_mixed |= producer == PLAIN and talk not in (None, self._talk)
        if not talk:
            query = "insert into talks values (null, ?, ?, ?)"
            talk = self.store.execute(query, [producer, ascii(key), ascii(place.file)]).lastrowid
        if spot.id:
            self.store.execute("replace into links values (?, ?, ?)", [spot.id, key, talk])
        if not self._talk:
            self.store.execute("update lines set talk=? where talk is null", [talk])
        self._talk, self._producer = talk, producer
        self._keep(line, place, talk)

    def add_other(self, line: Json, place: Place) -> None:
        """Keep a line that no producer claims. It goes with those around it, if there are any."""
        named = conversation_of(line)
        if named and "start" in str(line.get("type")):
            self._header = named
        talk = self._named(PLAIN, named) if named else None
        self._keep(line, place, talk or self._talk)

    def lose(self) -> None:
        """Note that a line was damaged here."""
        if self._losses[-1:] != [self._count]:
            self._losses.append(self._count)

    def end_file(self) -> None:
        """Lines that name no conversation do not go on in the next file."""
        if self._talk:
            self.store.execute("update talks set key=null where key=?", [ascii(None)])
        self._talk = self._producer = self._header = None

    def readings(self) -> Iterator[SessionTranscript | Notice]:
        """Every conversation, or a remark in its place."""
        if not self.is_open:
            return
        reason = None
        for place, line in self._lines(None):
            reason = reason or refusal(unpacked(line))
            yield reason.at(place[1])
        if self._is_mixed and self._unnamed:
            message = "names no conversation, in a log that mixes several."
            yield Notice(self._unnamed, message, "Give every line its conversation's id.")
        for talk, producer, key in self.store.execute("select id, producer, key from talks"):
            # With a line lost, the rest would give wrong findings. That line has been reported.
            if not (self._losses and producer == PLAIN and key in (None, ascii(None))):
                yield from self._read(talk, producer)

    def _read(self, talk: int, producer: int) -> Iterator[SessionTranscript | Notice]:
        entries: list[Entry] = []
        first, size, lost = None, 0, 0
        limit = MAX_CHARACTERS if producer == PLAIN else 2 * MAX_CHARACTERS
        try:
            for (number, place), body in self._lines(talk):
                if (losses := bisect(self._losses, number - 1)) > lost and first:
                    entries.append(_LOST)
                first, lost = first or place, losses
                if (size := size + len(body)) > limit:
                    raise too_large(limit)
                entries.append(unpacked(body))
            assert first
            yield from _READERS[producer](entries, first)
        except Unreadable as error:
            yield error.at(first or Place(""))
        except RecursionError:
            yield too_deep().at(first or Place(""))

    def _lines(self, talk: int | None) -> Iterator[tuple[tuple[int, Place], bytes]]:
        query = "select id, file, line, body from lines where talk is ? order by id"
        for number, file, line, body in self.store.execute(query, [talk]):
            yield (number, Place(unpacked(file), line)), body

    def _keep(self, line: Json, place: Place, talk: int | None) -> None:
        self._count += 1
        row = [self._count, talk, packed(place.file), place.line, packed(line)]
        self.store.execute("insert into lines values (?, ?, ?, ?, ?)", row)

    def _opens(self, line: Json, place: Place, talk: int) -> bool:
        """Whether it is a system prompt in a later file than the one in which its talk began."""
        if line.get("role") != "system":
            return False
        return bool(self.one("select file from talks where id=?", talk) != ascii(place.file))

    def _named(self, producer: int, key: str | None) -> Any:
        query = "select max(id) from talks where key=? and producer=?"
        return self.one(query, ascii(key), producer)

    def _linked(self, spot: LineAddress) -> Any:
        """The conversation of the line's parent. A resumed session goes on under a new id."""
        if not spot.parent:
            return None
        own = self.one("select talk from links where id=? and key=?", spot.parent, spot.key)
        return own or self.one("select talk from links where id=? limit 1", spot.parent)
