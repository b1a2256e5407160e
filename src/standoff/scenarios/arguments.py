"""The forms in which a call's arguments are compared with those that a scenario gives."""

import math
import unicodedata
from typing import Any

Kind = str | list[str]
"""An argument's type: `string`, `integer`, `number`, `boolean`, or a list of choices."""

PLACEHOLDERS: dict[str, Any] = {"string": "none", "integer": 0, "number": 0, "boolean": False}
"""What a baseline passes for an argument whose value it does not know."""


def split_key(key: str, arguments: int) -> list[str]:
    """A record's key as one value per argument. The key of a single argument may hold commas."""
    if arguments < 2:
        return [key.strip()] * arguments
    return [part.strip() for part in key.split(",")]


def fold(value: object) -> str:
    """An argument as it is matched: without case or surrounding space, and 12.0 as 12."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return unicodedata.normalize("NFC", str(value).strip().casefold())


def as_kind(value: object, kind: Kind) -> str | float | bool | None:
    """A graded argument in the form in which it is compared; None if it is not of its type."""
    if value is None or isinstance(value, dict | list):
        return None
    if kind == "boolean":
        return {"true": True, "yes": True, "false": False, "no": False}.get(fold(value))
    if kind in ("integer", "number"):
        try:
            number = float(fold(value))
        except ValueError:
            return None
        if not math.isfinite(number):
            return None
        if isinstance(value, int) or fold(value).isdecimal():
            return int(fold(value))  # Exact, however long.
        if not number.is_integer():
            number = round(float(f"{number:.13g}"), 9)  # So that 0.1 * 3 is 0.3, at any size.
        return number if kind == "number" or number.is_integer() else None
    return fold(value) if kind == "string" or fold(value) in map(fold, kind) else None
