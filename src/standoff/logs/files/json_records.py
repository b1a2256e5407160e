"""Splits the text of a log into records: JSON values that each hold a conversation or spans."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple, TextIO, TypeGuard

from standoff.logs.files.json_cursor import JsonCursor
from standoff.logs.messages.reader import is_message
from standoff.logs.sessions.conversation_ids import NAMING_KEYS, conversation_of, owner_of
from standoff.logs.sessions.conversation_objects import has_message_list, holds_messages, is_episode
from standoff.logs.sessions.line_sorter import GENERIC, locate
from standoff.logs.spans.reader import is_spans
from standoff.logs.unread import unread_under_keys
from standoff.traces.json_values import parsed
from standoff.traces.transcript import MAX_CHARACTERS, Unreadable, too_deep, too_large

COLLECTION_KEYS = (
    *("episodes", "transcripts", "conversations", "trajectories", "simulations", "samples"),
    *("requests", "sessions", "checkpoints", "records", "logs", "runs", "results", "data"),
    *("batches", "traces", "spans", "resourceSpans", "resource_spans"),
)
_SNIFF = 4 * 2**20
_LOOK_AHEAD = 1000
_NO_JSON = "is not a JSON object or list."
# What a logger puts before the JSON on a line: a time or a level.
_STAMP = re.compile(r'(?:\[?\d{4}-\d\d-\d\d|\[?(?:DEBUG|INFO|WARN|ERROR))[^{"]{0,200}?(?=\[?\{)')


class NoMessageLost(Unreadable):
    """A fault, such as a line of plain text, that leaves the conversations around it whole."""


class Record(NamedTuple):
    """A value that should be a conversation or spans, or the fault that stands in its place."""

    line: int
    value: Any


def is_line(value: Any) -> bool:
    """Whether it is one line of a conversation, and no whole one."""
    if not isinstance(value, dict):
        return False
    if has_message_list(value) and "type" not in value and "role" not in value:
        return False
    if not (found := locate(value)):
        return False
    return found[0] != GENERIC or not (
        is_episode(value) or (is_spans(value) and not is_message(value))
    )


def holds_lines(value: Any) -> TypeGuard[list[Any]]:
    """Whether it is a list of lines that must be sorted, and not one conversation's messages."""
    if not isinstance(value, list):
        return False
    first = next(filter(None, map(locate, value[:_LOOK_AHEAD])), None)
    if not first or first[0] != GENERIC:
        return bool(first)
    lines = [line for line in value if isinstance(line, dict)]
    if all(map(NAMING_KEYS.isdisjoint, lines)):
        return False
    owners = {owner_of(line) for line in lines}
    named = {conversation_of(line) for line in lines} - {None}
    return len(named) > 1 or (len(owners) > 1 and None not in owners)


def read_records(stream: TextIO, lines_by_name: bool) -> Iterator[Record]:
    """Every record in a file. `lines_by_name` says that its name is that of JSON Lines."""
    head = _head(stream)
    if not _is_json_lines(head, lines_by_name):
        yield from _values(JsonCursor("".join(head), stream))
        return
    if not head[-1].endswith("\n"):
        head[-1] += stream.readline(MAX_CHARACTERS)
    rest = iter(lambda: stream.readline(MAX_CHARACTERS + 1), "")
    for number, line in enumerate(chain(head, rest), 1):
        if len(line) > MAX_CHARACTERS:
            while line and not line.endswith("\n"):
                line = stream.readline(_SNIFF)
            yield Record(number, too_large())
        elif _is_prose(line):
            yield Record(number, NoMessageLost(_NO_JSON, "Write JSON Lines."))
        else:
            start = stamp.end() if (stamp := _STAMP.match(line)) else 0
            yield from _values(JsonCursor(line[start:].rstrip("\n"), line=number))


def _is_prose(line: str) -> bool:
    start = line.lstrip("\ufeff \t\r\n")[:1]
    if start in "[{" and not _STAMP.match(line):
        return False
    return not any(sign in line for sign in '{}"')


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
    if lines and (_STAMP.match(lines[0]) or lines[0].lstrip("\ufeff \t")[:1] not in "[{\r\n"):
        return True
    if len(lines) < 2:
        return by_name and bool(lines)
    if isinstance(parsed(lines[0]), dict | list):
        return True
    continued = len(lines) > 2 and lines[2].lstrip().startswith(("]", "}", ","))
    return not continued and lines[0].strip() != "[" and isinstance(parsed(lines[1]), dict | list)


def _values(cursor: JsonCursor) -> Iterator[Record]:
    try:
        while opening := cursor.peek():
            if opening not in "[{":
                raise Unreadable(_NO_JSON, "Write JSON or JSON Lines.")
            yield from _array(cursor) if opening == "[" else _object(cursor)
    except Unreadable as error:
        yield Record(cursor.line, error)
    except RecursionError:
        yield Record(cursor.line, too_deep())


def _array(cursor: JsonCursor) -> Iterator[Record]:
    """The array if it holds the lines of conversations, else each element."""
    line, start = cursor.line, cursor.consumed
    elements = _elements(cursor)
    head = _first_elements(elements, cursor)
    typed = any(isinstance(entry.value, dict) and "type" in entry.value for entry in head)
    if head and (is_line(head[-1].value) or (typed and not _is_whole(head[-1].value))):
        yield Record(line, _gather(cursor, chain(head, elements), start))
    else:
        yield from chain(head, elements)


def _is_whole(value: Any) -> bool:
    return is_spans(value) or is_episode(value) or holds_lines(value)


def _first_elements(elements: Iterator[Record], cursor: JsonCursor) -> list[Record]:
    """The elements up to the first that tells what they are. Errors may come before it."""
    head: list[Record] = []
    start = cursor.consumed
    for element in elements:
        head.append(element)
        is_known = is_line(element.value) or _is_whole(element.value)
        if is_known or len(head) == _LOOK_AHEAD or cursor.consumed - start > _SNIFF:
            break
    return head


def _object(cursor: JsonCursor) -> Iterator[Record]:
    """Each member of the collection that the object holds, else the object."""
    line, start = cursor.line, cursor.consumed
    fields: dict[str, Any] = {}
    is_collection = False
    for key in cursor.fields():
        if key in COLLECTION_KEYS and cursor.peek() == "[" and not holds_messages(fields):
            elements = _elements(cursor)
            head = _first_elements(elements, cursor)
            if head and _is_whole(head[-1].value):
                is_collection = True
                yield from chain(head, elements)
                start = cursor.consumed
            else:
                fields[key] = _gather(cursor, chain(head, elements), start)
        else:
            fields[key] = cursor.value()
        if cursor.consumed - start > MAX_CHARACTERS:
            raise too_large()
    if not is_collection:
        yield Record(line, fields)
        return
    fields.pop("tasks", None)  # What tau2 expects, and not what was done.
    for step in unread_under_keys(fields):
        message = f"has {step.text}, beside the conversations that were read."
        yield Record(line, NoMessageLost(message, "Put every conversation in one list."))


def _elements(cursor: JsonCursor) -> Iterator[Record]:
    return (Record(cursor.line, cursor.value()) for _ in cursor.elements())


def _gather(cursor: JsonCursor, elements: Iterator[Record], start: int) -> list[Any]:
    values = []
    for element in elements:
        values.append(element.value)
        if cursor.consumed - start > MAX_CHARACTERS:
            raise too_large()
    return values
