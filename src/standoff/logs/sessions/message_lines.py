"""One message a line, bare or wrapped with its conversation's id, and Google ADK's events."""

from collections.abc import Iterator
from typing import Any

from standoff.errors import Place
from standoff.logs.messages.reader import format_of, is_message
from standoff.logs.sessions.conversation_ids import conversation_of, owner_of
from standoff.logs.sessions.entries import Entry, LineAddress, SessionTranscript, steps_of
from standoff.logs.sessions.order import oldest_first, refuse_mixed, runs
from standoff.logs.unread import may_be_call, unread_outside_messages
from standoff.traces.json_values import Json
from standoff.traces.transcript import LogTranscript, Step

_WRAPPERS = ("message", "content", "msg", "item", "data", "payload", "message_data")


def locate(line: Json) -> LineAddress | None:
    """Where the line belongs, if it is or wraps a message."""
    if not (message := message_in(line)):
        return LineAddress(conversation_of(line)) if _is_adk_event(line) else None
    return LineAddress(conversation_of(line) or conversation_of(message) or owner_of(line))


def read(lines: list[Entry], place: Place) -> Iterator[SessionTranscript]:
    """The conversation in these lines."""
    entries = unwrapped(lines)
    own = [line for line in lines if isinstance(line, dict)]
    named = next(filter(None, map(owner_of, own)), None)
    labels = {"conversation": named[:80]} if named else {}
    for run in [entries] if any(map(conversation_of, own)) else runs(entries):
        yield SessionTranscript(
            LogTranscript(place, steps_of(run), labels, format=producer(own, run))
        )


def message_in(line: Any) -> Json | None:
    """The message that it is, or wraps."""
    if not isinstance(line, dict):
        return None
    if is_message(line):
        inner = line.get("message")  # Cursor keeps the role outside.
        return line | inner if isinstance(inner, dict) and "content" not in line else line
    return next((line[key] for key in _WRAPPERS if is_message(line.get(key))), None)


def unwrapped(lines: list[Any]) -> list[Entry]:
    """The messages in these lines, and a step for each other line that looks like a call."""
    entries: list[Entry] = []
    unread: list[int] = []
    refuse_mixed(lines, map(message_in, lines))
    for line in oldest_first(lines):
        if not isinstance(line, dict) or ("role" in line and "message" not in line):
            entries.append(line)
        elif message := message_in(line):
            if line.get("partial") is not True:  # ADK sends the whole after its pieces.
                entries.append(message)
        elif what := _stray(line):
            unread.append(len(entries))
            entries.append(Step("gap", what))
        elif not (line.keys() & {"type", "error"} or _is_adk_event(line)):
            entries.append(line)  # `read_messages` says what is wrong with it.
    if unread and isinstance(first := entries[unread[0]], Step):
        more = f", and {len(unread) - 1:,} more such entries" if unread[1:] else ""
        entries[unread[0]] = Step("unread", first.text + more)
    return entries


def producer(lines: list[Any], entries: list[Entry]) -> str:
    """Who wrote these lines."""
    if lines and isinstance(lines[0], dict) and _is_adk_event(lines[0]):
        return "Google ADK"
    told = []
    for entry in entries:
        if isinstance(entry, dict):
            told.append(entry)
            if entry.get("role") == "tool":  # A call and its result are enough to tell.
                break
    return format_of(told)


def _stray(line: Json) -> str | None:
    if strays := unread_outside_messages(line, "in an entry that is no message"):
        return strays[0].text
    kind = str(line.get("type"))
    return (
        f'an entry of the type "{kind[:40]}"'
        if "type" in line and may_be_call({"type": kind})
        else None
    )


def _is_adk_event(line: Json) -> bool:
    return "author" in line and not line.keys().isdisjoint(("invocationId", "invocation_id"))
