"""Finds the id that says which conversation a line or a request belongs to."""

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


def names_one_conversation(value: Json) -> bool:
    """Whether its id is surely that of one conversation, and not of a session or a case."""
    keys = filter(value.__contains__, _CONVERSATION_KEYS)
    return next(keys, "").lower().startswith(("conv", "thread", "chat", "dialog"))


def owner_of(line: Json) -> str | None:
    """The conversation that a line names, or failing that the customer or the run."""
    ids = (line[key] for key in _OWNER_KEYS if isinstance(line.get(key), str | int))
    return conversation_of(line) or next(map(str, ids), None)
