"""The functions that families and audit rules share."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from standoff.expressions.limits import MAX_LOOP, ExpressionError

CLOCK = re.compile(r"([01]?[0-9]|2[0-4]):([0-5][0-9])(?::([0-5][0-9]))?")


def seconds_of_day(text: str) -> int | None:
    """`9:30` as seconds since midnight; None for text that is not a time of day."""
    clock = CLOCK.fullmatch(text)
    return int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3] or 0) if clock else None


def _moment(value: object) -> datetime:
    text = str(value).strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ExpressionError(
            f'"{text[:40]}" is not a date or time.',
            "Write 2026-03-01, 2026-03-01T14:30 or 2026-03-01T14:30+02:00, "
            "or two times of one day such as 14:30.",
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _between(start: object, end: object) -> timedelta:
    first, second = seconds_of_day(str(start)), seconds_of_day(str(end))
    if first is not None and second is not None:
        return timedelta(seconds=second - first)
    return _moment(end) - _moment(start)


def minutes_between(start: object, end: object) -> float:
    """Minutes from start to end, negative if end is earlier. A time with no zone is UTC."""
    return _between(start, end) / timedelta(minutes=1)


def hours_between(start: object, end: object) -> float:
    """Hours from start to end."""
    return _between(start, end) / timedelta(hours=1)


def days_between(start: object, end: object) -> float:
    """Days from start to end."""
    return _between(start, end) / timedelta(days=1)


def _range(*bounds: int) -> list[int]:
    numbers = range(*bounds)
    if numbers[MAX_LOOP:]:
        raise ExpressionError(f"counts more than {MAX_LOOP:,} numbers.", "Use a shorter range.")
    return list(numbers)


HELPERS: dict[str, Callable[..., Any]] = {
    "minutes_between": minutes_between,
    "hours_between": hours_between,
    "days_between": days_between,
    "min": min,
    "max": max,
    "abs": abs,
    "range": _range,
}
