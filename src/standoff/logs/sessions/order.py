"""Signs that messages are not simply one conversation, from its start to its end."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from standoff.logs.sessions.conversation_ids import conversation_of
from standoff.logs.sessions.entries import Entry
from standoff.logs.step_builders import result_text
from standoff.traces.json_values import Json, as_object
from standoff.traces.transcript import Unreadable

_TIMES = ("timestamp", "created_at", "createdAt", "time", "ts")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ID = re.compile(r"id$", re.I)
_OF_A_TURN = re.compile(
    "turn|round|step|exchange|req|resp|prompt|message|msg|invocation|parent|span|trace|run|task"
    "|agent|model|node|checkpoint|correlation",
    re.I,
)
_OF_A_PERSON = re.compile("customer|user|tenant|account", re.I)
_OPENING = 40


def oldest_first(lines: list[Any]) -> list[Any]:
    """The lines, turned round if their times only fall, as many APIs list them."""
    key = next((key for key in _TIMES if key in as_object(lines[0])), None) if lines else None
    if key is None:
        return lines
    times: list[Any] = [as_object(line).get(key) for line in lines]
    dates = all(isinstance(time, str) and _DATE.match(time) for time in times)
    if not (dates or all(isinstance(time, int | float) for time in times)):
        return lines
    falls = times[0] > times[-1] and all(a >= b for a, b in pairwise(times))
    return lines[::-1] if falls else lines


def refuse_mixed(lines: list[Any], messages: Iterator[Json | None]) -> None:
    """Raise if an id that did not sort the lines parts them into several dialogues."""
    first = as_object(lines[0]) if lines else {}
    keys = [key for key in first if _ID.search(str(key)) and not _OF_A_TURN.search(key)]
    if keys and conversation_of(first):
        keys = list(filter(_OF_A_PERSON.search, keys))
    speakers: dict[tuple[str, str], set[bool]] = defaultdict(set)
    for line, message in zip(lines, messages, strict=True) if keys else ():
        for key in keys:
            if message and line.get(key) is not None:
                speaker = message.get("role") or message.get("type") or message.get("author")
                speakers[key, str(line[key])].add(speaker in ("user", "human"))
    dialogues = [key for (key, _), sides in speakers.items() if len(sides) == 2]
    if mixed := next((key for key in keys if dialogues.count(key) > 1), None):
        raise Unreadable(
            f'may mix several conversations: its messages differ in "{mixed[:40]}".',
            'Give each conversation a "conversation_id" of its own, or remove that key.',
        )


def runs(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Messages that name no conversation, parted wherever the first system prompt comes again."""
    start, opening = 0, _prompt(entries[0]) if entries else ""
    for index, entry in enumerate(entries if opening else ()):
        if index and _prompt(entry) == opening and not _prompt(entries[index - 1]):
            yield entries[start:index]
            start = index
    yield entries[start:]


def _prompt(entry: Entry) -> str:
    """How a system prompt begins. What follows may hold a date or a name."""
    message = as_object(entry)
    if (message.get("role") or message.get("type")) not in ("system", "developer"):
        return ""
    return result_text(message.get("content"))[:_OPENING]
