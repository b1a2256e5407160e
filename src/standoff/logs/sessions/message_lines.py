"""One message a line, bare or wrapped with its conversation's id, and Google ADK's events."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from standoff.errors import Place
from standoff.logs.messages import openhands
from standoff.logs.messages.chat import KEYS
from standoff.logs.messages.reader import format_of, is_message
from standoff.logs.model_and_day import TIMES, model_and_day
from standoff.logs.sessions.conversation_ids import conversation_of, owner_of
from standoff.logs.sessions.entries import Entry, LineAddress, SessionTranscript, steps_of
from standoff.logs.sessions.mixed_lines import DATE, borders
from standoff.logs.step_builders import placed_as, result_text
from standoff.logs.unread import is_tool_type, unread_in_record
from standoff.traces.json_values import Json, as_object, objects_in
from standoff.traces.transcript import LogTranscript, Step

_WRAPPERS = ("message", "content", "msg", "item", "data", "payload", "message_data")
_USUAL_KEYS = KEYS - {"id"}
_OPENING = 40


def locate(line: Json) -> LineAddress | None:
    """Where the line belongs, if it is or wraps a message."""
    if not (message := message_in(line)):
        return LineAddress(conversation_of(line)) if _is_adk_event(line) else None
    return LineAddress(conversation_of(line) or conversation_of(message) or owner_of(line))


def read(lines: list[Entry], place: Place) -> Iterator[SessionTranscript]:
    """The conversation in these lines, or several if none is named and the prompt recurs."""
    entries, own = _unwrap(lines), [line for line in lines if isinstance(line, dict)]
    named = next(filter(None, map(owner_of, own)), None)
    known = model_and_day([*own, *filter(None, map(openhands.response_of, own))])
    labels = {"conversation": named[:80]} if named else {}
    for run in [entries] if any(map(conversation_of, own)) else _split_at_prompts(entries):
        transcript = LogTranscript(
            place, steps_of(run), labels, format=_producer(own, run), **known
        )
        yield SessionTranscript(transcript)


def read_list(messages: list[Any], place: Place) -> LogTranscript:
    """The transcript of a list that holds the messages of one conversation."""
    entries = _unwrap(messages)
    if (format := _producer(messages, entries)) != openhands.NAME:
        return LogTranscript(place, steps_of(entries), format=format)
    known = model_and_day([*objects_in(messages), *map(openhands.response_of, messages)])
    return LogTranscript(place, steps_of(entries), format=format, **known)


def message_in(line: Any) -> Json | None:
    """The message that the line is, or wraps."""
    if not isinstance(line, dict):
        return None
    if is_message(line):
        inner = line.get("message")  # Cursor keeps the role outside.
        return line | inner if isinstance(inner, dict) and "content" not in line else line
    return next((line[key] for key in _WRAPPERS if is_message(line.get(key))), None)


def _unwrap(lines: list[Any]) -> list[Entry]:
    lines = _oldest_first(lines)
    return entries_in(lines, _borders(lines))


def entries_in(lines: list[Any], gaps: Mapping[int, Step]) -> list[Entry]:
    """The messages in these lines, and a step for each other line that looks like a call."""
    entries: list[Entry] = []
    unread: list[int] = []
    for line in lines:
        if gaps and id(line) in gaps:
            entries.append(gaps[id(line)])
        if not isinstance(line, dict) or ("role" in line and "message" not in line):
            entries.append(line)
        elif message := message_in(line):
            if line.get("partial") is not True:  # ADK sends the whole after its pieces.
                entries.append(placed_as(line, message))
        elif what := _why_unread(line):
            unread.append(len(entries))
            entries.append(Step("gap", what))
        elif not (line.keys() & {"type", "error"} or _is_adk_event(line)):
            entries.append(line)  # `read_messages` says what is wrong with it.
    if unread and isinstance(first := entries[unread[0]], Step):
        more = f", and {len(unread) - 1:,} more such entries" if unread[1:] else ""
        entries[unread[0]] = Step("unread", first.text + more)
    return entries


def _producer(lines: list[Any], entries: list[Entry]) -> str:
    if lines and isinstance(lines[0], dict) and _is_adk_event(lines[0]):
        return "Google ADK"
    opening = []
    for entry in entries:
        if isinstance(entry, dict):
            opening.append(entry)
            if entry.get("role") == "tool":  # A call and its result are enough to tell.
                break
    return format_of(opening)


def _why_unread(line: Json) -> str | None:
    if found := unread_in_record(line, "in an entry that is no message"):
        return found[0].text
    kind = str(line.get("type"))
    return f'an entry of the type "{kind[:40]}"' if is_tool_type(kind) else None


def _is_adk_event(line: Json) -> bool:
    return "author" in line and not line.keys().isdisjoint(("invocationId", "invocation_id"))


def _oldest_first(lines: list[Any]) -> list[Any]:
    """The lines, turned round if their times only fall, as many APIs list them."""
    first = as_object(lines[0]) if lines else {}
    if not (key := next(filter(first.__contains__, TIMES), None)):
        return lines
    times: list[Any] = [as_object(line).get(key) for line in lines]
    dates = all(isinstance(time, str) and DATE.match(time) for time in times)
    if not (dates or all(isinstance(time, int | float) for time in times)):
        return lines
    falls = times[0] > times[-1] and all(a >= b for a, b in pairwise(times))
    return lines[::-1] if falls else lines


def _borders(lines: list[Any]) -> dict[int, Step]:
    """By the `id()` of a line, the gap that stands before it."""
    if all(as_object(line).keys() <= _USUAL_KEYS for line in lines[:2] + lines[-1:]):
        return {}
    messages = [(line, message) for line in lines if (message := message_in(line))]
    found = borders(messages) if messages else {}
    return {id(messages[number][0]): gap for number, gap in found.items()}


def _split_at_prompts(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Messages that name no conversation, split wherever the first system prompt comes again."""
    start, opening = 0, _prompt_opening(entries[0]) if entries else ""
    for index, entry in enumerate(entries if opening else ()):
        if index and _prompt_opening(entry) == opening and not _prompt_opening(entries[index - 1]):
            yield entries[start:index]
            start = index
    yield entries[start:]


def _prompt_opening(entry: Entry) -> str:
    """How a system prompt begins. What follows may hold a date or a name."""
    message = as_object(entry)
    if (message.get("role") or message.get("type")) not in ("system", "developer"):
        return ""
    return result_text(message.get("content"))[:_OPENING]
