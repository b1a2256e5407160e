"""What a value means: whether it tests as true, and how it is ordered. Equality is not touched.

Logs and files spell numbers, times and switches as text. As text, "1000" would come before "80".
"""

import re
from datetime import UTC, datetime
from functools import cmp_to_key
from typing import Any

from standoff.expressions.limits import ExpressionError

SWITCHES = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}
LONGEST_QUANTITY = 100

_CLOCK = re.compile(r"([01]?[0-9]|2[0-4]):([0-5][0-9])(?::([0-5][0-9]))?")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d.*)?")
_QUANTITY = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[$€£¥₹] ?|[^\W\d]+ |)"
    r"(?P<digits>[1-9]\d{0,2}(,\d{3})+(\.\d+)?|(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?)"
    r"(?P<after> ?[$€£¥₹%]|(?i:(?! ?[ap]m\b))( ?[^\W\d]+)?)"
)
_NAME = re.compile(r"(?!.*\d[.,:/]\d)(\d+-?)?[^\W\d]\S*|[0-9a-fA-F-]{36}")
# These look like ids, but "2pm" does not come before "9am".
_TIME_IN_LETTERS = re.compile(
    r"\d\d?[ap]\.?m\.?|[QH]\d-\d+|(\d+[wd])*(\d+[hms])+|P(?=.*\d)(\d+[YMWD])*(T(\d+[HMS])+)?"
    r"|\d*[-/]?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)([-/]?\d{2,4}|[-/]\d+-\d+)",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"([0-9]+)")
_PLAIN = "{}"


class SwitchText(str):
    """Text such as `yes` or `off`, which tests as true or false."""

    def __bool__(self) -> bool:
        return SWITCHES[self.strip().lower()]


class SplicedDigits(str):
    """What `+` or `*` makes of numbers in text. `"80" * 2` is "8080", which is no amount."""


def testable(value: Any) -> Any:
    """The value, ready to be tested for truth."""
    return SwitchText(value) if type(value) is str and value.strip().lower() in SWITCHES else value


def seconds_of_day(text: str) -> int | None:
    """`9:30` as seconds since midnight; None for text that is not a time of day."""
    clock = _CLOCK.fullmatch(text)
    return int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3] or 0) if clock else None


def parse_datetime(text: str) -> datetime | None:
    """An ISO date or time, in UTC if it names no zone; None for other text."""
    try:
        found = datetime.fromisoformat(text)
    except ValueError:
        return None
    return found if found.tzinfo else found.replace(tzinfo=UTC)


def quantity(text: str) -> tuple[str, float] | None:
    """`$1,000.50` as its unit and its number, `("${}", 1000.5)`; None for other text."""
    parts = _QUANTITY.fullmatch(text.strip()) if len(text) <= LONGEST_QUANTITY else None
    if not parts:
        return None
    digits = parts["digits"].replace(",", "")
    size = int(digits) if digits.isdigit() else float(digits)
    unit = parts["before"].strip() + _PLAIN + parts["after"].strip()
    return unit, -size if parts["sign"] == "-" else size


def comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Two values that Python orders as these are meant. Raises if they have no sure order."""
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        pairs = (comparable(a, b) for a, b in zip(left, right, strict=False) if a != b)
        return next((pair for pair in pairs if pair[0] != pair[1]), (len(left), len(right)))
    if not all(isinstance(value, str | int | float) for value in (left, right)):
        return left, right
    (kind, first), (other_kind, second) = _kind_and_place(left), _kind_and_place(right)
    if kind != other_kind or (kind is None and left != right):
        raise ExpressionError(
            f"cannot tell the order of {repr(left)[:40]} and {repr(right)[:40]}.",
            "Compare two numbers in one unit, two times such as 14:30, or two dates such as "
            '2026-03-01. "| float" reads the number in "$80".',
        )
    return first, second


def _order(left: Any, right: Any) -> int:
    left, right = comparable(left, right)
    return int(left > right) - int(left < right)


by_value = cmp_to_key(_order)
"""The key for sorting."""


def _kind_and_place(value: str | float) -> tuple[str | None, Any]:
    """Its kind, such as date or name, if that is clear; and its sort key in that kind."""
    if not isinstance(value, str):
        return _PLAIN if value == value else None, value  # NaN is neither over nor under a limit.
    text = value.strip()
    if isinstance(value, SplicedDigits):
        return None, text
    if found := quantity(text):
        return found
    if (seconds := seconds_of_day(text)) is not None:
        return "time", seconds
    if date := _DATE.fullmatch(text):
        when = parse_datetime(text.upper() if date[1] else f"{text}-01")
        return ("date", when) if when else (None, text)
    is_id = len(text) <= LONGEST_QUANTITY and _NAME.fullmatch(text)
    if not _DIGITS.search(text) or (is_id and not _TIME_IN_LETTERS.fullmatch(text)):
        parts = _DIGITS.split(value)
        return "name", ([int(p) if i % 2 else p for i, p in enumerate(parts)], str(value))
    return None, text
