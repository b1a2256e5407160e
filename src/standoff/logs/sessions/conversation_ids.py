"""Finds the id that says which conversation a line or a request belongs to."""

import re
from typing import Any

from standoff.traces.json_values import Json, object_at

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
_NO_IDS = ("default", "none", "None", "null", "unknown")
_PLACE = re.compile(
    "^(turn|step|seq|index)(_?(number|index|no))?$|timestamp|_at$|^(ts|time)$", re.I
)
_OF_ONE_TURN = re.compile(
    rf"{_PLACE.pattern}|turn|request|response|message|trace|span|latency|duration|token|cost|^id$",
    re.I,
)
NAMING_KEYS = frozenset((*_CONVERSATION_KEYS, *_OWNER_KEYS, *_NESTS))


def conversation_of(value: Json, depth: int = 2) -> str | None:
    """The id of the conversation that a line or a request names."""
    if NAMING_KEYS.isdisjoint(value):
        return None
    for key in filter(value.__contains__, _CONVERSATION_KEYS):
        if isinstance(id := value[key], dict):
            id = id.get("id")
        if isinstance(id, str | int) and id != "":
            return str(id)
    nests = (object_at(value, key) for key in _NESTS if depth and key in value)
    return next(filter(None, (conversation_of(nest, depth - 1) for nest in nests)), None)


def turn_of(value: Json) -> tuple[str | None, list[Any]]:
    """What a line shares with the other turns of its conversation, and its place among them.

    None unless its id is surely that of one conversation, and not of a session or a case.
    """
    key = next(filter(value.__contains__, _CONVERSATION_KEYS), "")
    if not key.lower().startswith(("conv", "thread", "chat", "dialog")) or value[key] in _NO_IDS:
        return None, []
    nested = (pair for nest in _NESTS for pair in object_at(value, nest).items())
    labels = [(k, v) for k, v in (*value.items(), *nested) if isinstance(v, str | int | float)]
    # Lines that differ in anything else, such as a user or a seed, may be of different runs.
    shared = sorted(ascii((k, v)) for k, v in labels if not _OF_ONE_TURN.search(k))
    return ascii((conversation_of(value), shared)), [v for k, v in labels if _PLACE.search(k)]


def owner_of(line: Json) -> str | None:
    """The conversation that a line names, or failing that the customer or the run."""
    ids = (line[key] for key in _OWNER_KEYS if isinstance(line.get(key), str | int))
    return conversation_of(line) or next(map(str, ids), None)
