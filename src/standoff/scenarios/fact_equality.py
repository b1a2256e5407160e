"""How a family's facts equal other values. Their order and truth are those of any value."""

from typing import Any

from standoff.expressions.truth_and_order import SWITCHES, SwitchText, seconds_of_day


class Switch(SwitchText):
    """`yes`, `no`, `on` or `off`: equal to that word, and to true or false."""

    def __eq__(self, other: object) -> bool:
        return bool(self) is other if isinstance(other, bool) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class Clock(str):
    """A time of day: `9:30` equals `09:30`."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and seconds_of_day(other) == seconds_of_day(self)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


CONSTANTS = {"yes": Switch("yes"), "no": Switch("no")}
"""So that `callback == yes` works without quotes."""


def as_meant(value: Any) -> Any:
    """A value from a file, ready for expressions."""
    if isinstance(value, str) and value.lower() in SWITCHES:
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
