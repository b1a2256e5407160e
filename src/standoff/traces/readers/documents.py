"""Finds the conversations and spans in one text file, however they are laid out."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple, TextIO

from standoff.traces.readers.cursor import Cursor
from standoff.traces.readers.episodes import is_episode
from standoff.traces.readers.messages import is_message
from standoff.traces.readers.spans import is_spans
from standoff.traces.transcript import MAX_CHARACTERS, Unreadable, parsed, too_large

COLLECTION_KEYS = (
    *("episodes", "transcripts", "conversations", "trajectories", "simulations", "samples"),
    *("runs", "results", "data", "traces", "spans", "resourceSpans", "resource_spans"),
)
_SNIFF = 4 * 2**20


class LogEntry(NamedTuple):
    """A value that should be a conversation or spans, or the fault that stands in its place."""

    line: int
    value: Any


def read_records(stream: TextIO, lines_by_name: bool) -> Iterator[LogEntry]:
    """Every record in a file. Messages that stand one a line make up one conversation."""
    loose: list[Any] = []
    size, first, broken = 0, 1, False
    for record, length in _top_level(stream, lines_by_name):
        if is_message(record.value) and not is_episode(record.value):
            first = first if loose else record.line
            loose.append(record.value)
            if (size := size + length) > MAX_CHARACTERS:
                raise too_large()
        elif loose and isinstance(record.value, dict) and _is_other_item(record.value):
            loose.append(record.value)
        else:
            broken = broken or isinstance(record.value, Unreadable)
            yield record
    # With a line lost, the rest would give wrong findings. That line has been reported.
    if loose and not broken:
        yield LogEntry(first, loose)


def _is_other_item(value: dict[str, Any]) -> bool:
    return "type" in value and not is_episode(value) and not is_spans(value)


def _top_level(stream: TextIO, lines_by_name: bool) -> Iterator[tuple[LogEntry, int]]:
    head = _head(stream)
    if not _is_json_lines(head, lines_by_name):
        yield from _values(Cursor("".join(head), stream))
        return
    if not head[-1].endswith("\n"):
        head[-1] += stream.readline(MAX_CHARACTERS)
    rest = iter(lambda: stream.readline(MAX_CHARACTERS + 1), "")
    for number, line in enumerate(chain(head, rest), 1):
        if len(line) > MAX_CHARACTERS:
            while line and not line.endswith("\n"):
                line = stream.readline(_SNIFF)
            yield LogEntry(number, too_large()), 0
        else:
            yield from _values(Cursor(line.rstrip("\n"), line=number))


def _head(stream: TextIO) -> list[str]:
    """The lines up to the third that is not blank."""
    head: list[str] = []
    filled = 0
    while filled < 3 and len(head) < 1000 and (line := stream.readline(_SNIFF)):
        head.append(line)
        filled += not line.isspace()
        if not line.endswith("\n"):
            break
    return head


def _is_json_lines(head: list[str], by_name: bool) -> bool:
    """Whether each line stands alone, so that reading can go on after a bad one."""
    lines = [line for line in head if not line.isspace()]
    if len(lines) < 2:
        return by_name and bool(lines)
    if isinstance(parsed(lines[0]), dict | list):
        return True
    continued = len(lines) > 2 and lines[2].lstrip().startswith(("]", "}", ","))
    return not continued and lines[0].strip() != "[" and isinstance(parsed(lines[1]), dict | list)


def _values(cursor: Cursor) -> Iterator[tuple[LogEntry, int]]:
    try:
        while opening := cursor.peek():
            start = cursor.consumed
            if opening not in "[{":
                raise Unreadable("is not a JSON object or list.", "Write JSON or JSON Lines.")
            for record in _array(cursor) if opening == "[" else _object(cursor):
                yield record, cursor.consumed - start
    except Unreadable as error:
        yield LogEntry(cursor.line, error), 0


def _array(cursor: Cursor) -> Iterator[LogEntry]:
    """One conversation if the array holds messages, else each element."""
    line, start = cursor.line, cursor.consumed
    elements = _elements(cursor)
    if (first := next(elements, None)) is None:
        return
    if isinstance(first.value, list) or not _starts_conversation(first.value):
        yield first
        yield from elements
    else:
        yield LogEntry(line, _gathered(cursor, chain([first], elements), start))


def _starts_conversation(value: Any) -> bool:
    item = isinstance(value, dict) and _is_other_item(value)
    return item or (is_message(value) and not is_episode(value))


def _object(cursor: Cursor) -> Iterator[LogEntry]:
    """Each member of the collection that the object holds, else the object."""
    line, start = cursor.line, cursor.consumed
    fields: dict[str, Any] = {}
    is_collection = False
    for key in cursor.fields():
        if key in COLLECTION_KEYS and cursor.peek() == "[" and not is_episode(fields):
            elements = _elements(cursor)
            first = next(elements, None)
            if first and (is_episode(first.value) or is_spans(first.value)):
                is_collection = True
                yield first
                yield from elements
                start = cursor.consumed
            else:
                fields[key] = _gathered(cursor, chain([first] if first else [], elements), start)
        else:
            fields[key] = cursor.value()
        if cursor.consumed - start > MAX_CHARACTERS:
            raise too_large()
    if not is_collection:
        yield LogEntry(line, fields)


def _elements(cursor: Cursor) -> Iterator[LogEntry]:
    return (LogEntry(cursor.line, cursor.value()) for _ in cursor.elements())


def _gathered(cursor: Cursor, elements: Iterator[LogEntry], start: int) -> list[Any]:
    values = []
    for element in elements:
        values.append(element.value)
        if cursor.consumed - start > MAX_CHARACTERS:
            raise too_large()
    return values
