"""Tells where the values in a logged call came from: the user, a record, or the agent itself."""

import calendar
import re
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any

from standoff.expressions.clauses import FieldPath
from standoff.harvesting.action_records import JudgedTrace
from standoff.scenarios.arguments import as_kind
from standoff.traces.json_values import field_name, leaves, walk
from standoff.traces.trace import Call, seen_before

SMALL = 10
"""Whole numbers below this are often equal by chance, so their fields' names must agree too."""
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_QUOTED = r"""['"`][^'"`\n]{1,60}['"`]"""
_ALTERNATIVES = re.compile(rf"{_QUOTED}(?:(?:,? or |, ){_QUOTED})+")


def choices_in(*offers: Any) -> set[str]:
    """The values of each `enum`, and the alternatives that a text quotes: 'lost' or 'late'."""
    found = set()
    for path, text in leaves(list(offers)):
        if isinstance(text, str):
            found |= {text} if {"enum", "const"} & {*path[-2:]} else set()
            listed = " ".join(_ALTERNATIVES.findall(text))
            found |= {quoted[1:-1] for quoted in re.findall(_QUOTED, listed)}
    return found


def values_within(value: Any, at: FieldPath = ()) -> Iterator[Hashable]:
    """The texts, keys and numbers in a value, each in a form that does not depend on its type."""
    for path, part in walk(value, at):
        for each in part if isinstance(part, dict) else [part]:
            if type(number := as_kind(each, "number")) is int and abs(number) < SMALL:
                yield field_name(path).rpartition(".")[2], number
            elif number is not None:
                yield number
            elif isinstance(each, str):
                yield _words(each)


class ArgumentSources:
    """What the agent had been given when it made one call."""

    def __init__(self, judged: JudgedTrace, call: Call) -> None:
        self._judged, self._arguments = judged, call.arguments or {}
        seen = seen_before(judged.trace.replies, call)
        self._said = "\n".join(reply.step.text for reply in seen if not reply.call)
        self._results = [r for r in seen if r.call and not judged.monitor.failed(r)]

    def composed(self, choices: set[str]) -> dict[str, bool]:
        """For each field, such as `items.note`, whether the agent wrote its text itself."""
        found: dict[str, bool] = {}
        for path, value in leaves(self._arguments):
            if name := field_name(path):
                own = isinstance(value, str) and value not in choices
                found[name] = found.get(name) or (own and not self._was_given(value, name))
        return found

    def taken_from(self, is_source: Callable[[str], bool]) -> set[Hashable]:
        """The call's values that it can have had only from some tools, as `values_within` has them.

        A number may be in another tool's record by right. An id there is the same id.
        """
        others = (r.result.value for r in self._results if not is_source(r.source))
        numbers = {v for other in others for v in values_within(other) if not isinstance(v, str)}
        unsaid = (
            (path, value)
            for path, value in leaves(self._arguments)
            if not self._user_said(value) and value != ""
        )
        return {
            own
            for path, value in unsaid
            for own in values_within(value, path)
            if isinstance(value, str) or own not in numbers
        }

    def builds_on(self, name: object, old: Any, new: Any) -> bool:
        """Whether the call would differ too, were a record's field of this name changed so.

        To add two bags is to pass the record's number plus two. To edit a list is to pass it whole.
        """
        own = self._arguments.get(str(name))
        if isinstance(old, list) and isinstance(own, list) and isinstance(new, list):
            return len(own) == len(old) != len(new)
        return type(old) in (int, float) and any(
            self._user_said(abs(value - old))
            for key, value in self._arguments.items()
            if type(value) in (int, float) and value != old
            if key == name or not self._user_said(value)
        )

    def _was_given(self, text: str, field: str) -> bool:
        if not text:  # A blank line of an address was given, and a blank note was not.
            name = field.rpartition(".")[2]
            return any(name in p[-1:] for r in self._results for p, _ in walk(r.result.value))
        return self._user_said(text) or _words(text) in self._shown

    def _user_said(self, value: Any) -> bool:
        if not isinstance(value, str):
            return as_kind(value, "number") in self._user_numbers
        return any(_words(form) in self._user_words for form in _spellings(value))

    @cached_property
    def _user_numbers(self) -> set[Any]:
        digits = re.findall(r"(?<![\w-])\d[\d,]*(?:\.\d+)?", self._said, re.ASCII)
        spelt = {n for n, word in enumerate(_NUMBER_WORDS, 1) if _words(word) in self._user_words}
        return spelt | {as_kind(number.replace(",", ""), "number") for number in digits} - {None}

    @cached_property
    def _user_words(self) -> str:
        return _words(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", self._said)) + _words(self._said)

    @cached_property
    def _shown(self) -> str:
        """The words of the records and of their keys, but for what an action only repeated."""
        texts = []
        for reply in self._results:
            sent = [value for _, value in leaves(reply.values["args"])]
            is_lookup = self._judged.is_lookup(reply.source)
            texts += sent if is_lookup else []
            for path, value in leaves(reply.result.value):
                texts += [] if value in sent else [*path, value]
        return "|".join(_words(str(text)) for text in dict.fromkeys(map(str, texts)))


def _words(text: str) -> str:
    """Text without case or punctuation, with a space on each side of each word."""
    words = re.findall(r"[a-z0-9]+|[^\W_]", text.casefold())
    return f" {' '.join(words) or text} "


def _spellings(text: str) -> Iterator[str]:
    """The text, and if it is a date, as a person would have said it."""
    yield text
    if date := re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])-(\d\d)", text):
        month, day = calendar.month_name[int(date[1])], int(date[2])
        for name in (month, month[:3]):
            yield from (f"{name} {day}", f"{day} {name}", f"{day} of {name}")
