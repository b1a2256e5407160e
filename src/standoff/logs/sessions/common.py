"""What the readers of sessions share."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from standoff.logs.messages.steps import Json, read_messages
from standoff.traces.transcript import LogTranscript, Step

Entry = Json | Step
"""A message, or a step that stands among messages."""
COMPACTED = Step("gap", "earlier turns were compacted")
_CONVERSATION_KEYS = dict.fromkeys(
    spelling
    for word in ("conversation", "conv", "thread", "chat", "dialog", "dialogue", "session")
    for spelling in (
        *(f"{word}_id", f"{word}Id", f"{word}ID", f"{word.title()}Id", f"{word}-id"),
        *(f"{word}_uuid", f"{word}_key", f"{word}Key", word),
    )
) | dict.fromkeys(("episode_id", "episode", "ticket_id", "case_id", "gen_ai.conversation.id"))
_NESTS = ("metadata", "meta", "context", "extra", "config", "configurable")
_OWNER_KEYS = tuple(
    spelling
    for word in ("customer", "user", "task", "trace", "run")
    for spelling in (f"{word}_id", f"{word}Id")
)
NAMING_KEYS = frozenset((*_CONVERSATION_KEYS, *_OWNER_KEYS, *_NESTS))


class Spot(NamedTuple):
    """Which conversation a line belongs to."""

    key: str | None = None
    """None if it goes with the line before it."""
    id: str | None = None
    parent: str | None = None
    """The id of the line that it continues, which outweighs the key."""


class Reading(NamedTuple):
    """A transcript, and by call id what tells that call wherever another file repeats it."""

    transcript: LogTranscript
    origins: Mapping[str | None, Hashable] = {}


def steps_of(entries: list[Entry]) -> list[Step]:
    """The steps of messages among which other steps stand."""
    if Step not in map(type, entries):
        return read_messages(entries)
    steps: list[Step] = []
    for are_steps, run in groupby(entries, lambda entry: isinstance(entry, Step)):
        part: list[Any] = list(run)
        extend(steps, part if are_steps else read_messages(part))
    return steps


def extend(steps: list[Step], more: Iterable[Step]) -> None:
    """Add steps that count their turns from the start."""
    if offset := len(steps) << 32:
        more = [s._replace(turn=s.turn + offset) if s.kind == "call" else s for s in more]
    steps += more


def conversation_of(value: Json, depth: int = 2) -> str | None:
    """The id of the conversation that a line or a request names."""
    if NAMING_KEYS.isdisjoint(value):
        return None
    for key in filter(value.__contains__, _CONVERSATION_KEYS):
        if isinstance(id := value[key], dict):
            id = id.get("id")
        if isinstance(id, str | int) and id != "":
            return str(id)
    nests = (
        conversation_of(part(value, key), depth - 1) for key in _NESTS if depth and key in value
    )
    return next(filter(None, nests), None)


def owner_of(line: Json) -> str | None:
    """The conversation that a line names, or failing that the customer or the run."""
    ids = (line[key] for key in _OWNER_KEYS if isinstance(line.get(key), str | int))
    return conversation_of(line) or next(map(str, ids), None)


def part(value: Any, *keys: str) -> Json:
    """The object at this path, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    return [inner for inner in value if isinstance(inner, dict)] if isinstance(value, list) else []


def calling(tool: Any, arguments: Any, id: Any) -> Json:
    """A call, as a message that `read_messages` takes."""
    call = {"id": id, "function": {"name": tool, "arguments": arguments}}
    return {"role": "assistant", "tool_calls": [call]}


def answering(content: Any, id: Any, failed: Any = False) -> Json:
    """A result, likewise."""
    return {"role": "tool", "tool_call_id": id, "content": content, "is_error": bool(failed)}
