"""Reads JSON values of any shape, where a field may be missing or of another type."""

import json
from typing import Any

Json = dict[str, Any]


def parsed(text: str) -> Any:
    """The value that the text spells if it is JSON, else the text."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def name_of(value: Any) -> str | None:
    """A name or an id as text."""
    return str(value) if isinstance(value, str | int) and value != "" else None


def first(value: Json, *keys: str) -> Any:
    """What stands under the first of these keys that is not null."""
    for key in keys:
        if (found := value.get(key)) is not None:
            return found
    return None


def listed(value: Any) -> list[Any]:
    """A list as it is, nothing for null, and any other value alone in a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def fields(value: Any) -> Json:
    """An object as it is, and an empty one for anything else."""
    return value if isinstance(value, dict) else {}


def without(value: Json, *keys: str) -> Json:
    """A copy that lacks these keys."""
    return {key: inner for key, inner in value.items() if key not in keys}


def part(value: Any, *keys: str) -> Json:
    """The object at this path, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    return [inner for inner in value if isinstance(inner, dict)] if isinstance(value, list) else []
