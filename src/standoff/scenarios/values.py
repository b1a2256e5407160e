"""Fact values that behave as their author expects, however they are used."""

from typing import Any

from standoff.expressions.helpers import seconds_of_day

_SWITCHES = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}


class Switch(str):
    """`yes`, `no`, `on` or `off`: prints and compares as that word, and tests as a boolean."""

    def __bool__(self) -> bool:
        return _SWITCHES[self.lower()]

    def __eq__(self, other: object) -> bool:
        return bool(self) is other if isinstance(other, bool) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class Clock(str):
    """A time of day, ordered by time: as text, `9:30` would come after `14:30`."""

    def _minus(self, other: object) -> int:
        seconds = seconds_of_day(other) if isinstance(other, str) else None
        if seconds is None:
            raise TypeError(f'the time {self} is compared with {other!r}, not a time like "14:30"')
        return (seconds_of_day(self) or 0) - seconds

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and seconds_of_day(other) == seconds_of_day(self)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __lt__(self, other: str) -> bool:
        return self._minus(other) < 0

    def __le__(self, other: str) -> bool:
        return self._minus(other) <= 0

    def __gt__(self, other: str) -> bool:
        return self._minus(other) > 0

    def __ge__(self, other: str) -> bool:
        return self._minus(other) >= 0

    __hash__ = str.__hash__


CONSTANTS = {"yes": Switch("yes"), "no": Switch("no")}
"""So that `callback == yes` works without quotes."""


def as_meant(value: Any) -> Any:
    """A value from a file, ready for expressions."""
    if isinstance(value, str) and value.lower() in _SWITCHES:
        return Switch(value)
    if isinstance(value, str) and seconds_of_day(value) is not None:
        return Clock(value)
    return value


def kinds_of(value: object) -> set[str]:
    """What a value can sensibly be compared with."""
    if isinstance(value, Switch):
        return {"text", "true/false"}
    if isinstance(value, bool):
        return {"true/false"}
    if isinstance(value, int | float):
        return {"number"}
    return {"null" if value is None else "text"}
