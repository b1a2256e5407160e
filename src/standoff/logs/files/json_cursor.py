"""Walks JSON of any length one value at a time, knowing the line that it is on.

Each value is built by the standard library's parser, which is several times faster than building
it from a stream of tokens.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from standoff.traces.transcript import MAX_CHARACTERS, Unreadable, too_large

CHUNK = 2**16
_MARGIN = 16
"""Within this many characters of the buffer's end, a token may be only partly there."""
_SPACE = re.compile(r"[ \t\r\n\ufeff]+")
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODER = json.JSONDecoder()


class JsonCursor:
    """A position in `text` followed by whatever `stream` still holds."""

    def __init__(self, text: str, stream: TextIO | None = None, line: int = 1) -> None:
        self.line = line
        self.consumed = 0
        self._text = text
        self._at = 0
        self._stream = stream
        self._largest = 0

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._advance(space.end())
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        """The next whole value."""
        self.peek()
        # A value that the buffer cuts is parsed twice, so make room for one like the largest.
        if len(self._text) - self._at < min(self._largest, CHUNK):
            self._fill()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.pos > len(self._text) - _MARGIN or "Unterminated" in error.msg
                if cut and self._fill():
                    continue
                raise self._invalid(error) from None
            except ValueError:
                raise Unreadable("holds a number that is too long.", "Put it in quotes.") from None
            if isinstance(value, (int, float)) and end > len(self._text) - _MARGIN and self._fill():
                continue
            if not self._text.isascii() and _UNDECODED.search(self._text, self._at, end):
                raise Unreadable("is not UTF-8 or UTF-16 text.", "Save it as UTF-8.", self.line)
            self._largest = max(self._largest, end - self._at)
            self._advance(end)
            return value

    def elements(self) -> Iterator[None]:
        """Stop before each element of the array that is next. The caller reads it."""
        return self._members("[", "]")

    def fields(self) -> Iterator[str]:
        """Each key of the object that is next. The caller reads its value."""
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                raise self._expected("a key in double quotes")
            key = self.value()
            self._take(":")
            yield key

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._take(",")
                self.peek()
                yield
        self._take(closing)

    def _take(self, sign: str) -> None:
        if self.peek() != sign:
            raise self._expected(f'"{sign}"')
        self._advance(self._at + 1)

    def _advance(self, to: int) -> None:
        # `find` is many times faster than `count`, and most values are on one line.
        if (first := self._text.find("\n", self._at, to)) >= 0:
            self.line += self._text.count("\n", first, to)
        self.consumed += to - self._at
        self._at = to

    def _fill(self) -> bool:
        unparsed = len(self._text) - self._at
        if unparsed > MAX_CHARACTERS:
            raise too_large()
        size = min(max(CHUNK, unparsed), MAX_CHARACTERS + 1 - unparsed)
        more = self._stream.read(size) if self._stream else ""
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _expected(self, what: str) -> Unreadable:
        return _not_json(f"expecting {what}", self.line) if self.peek() else _cut_short(self.line)

    def _invalid(self, error: json.JSONDecodeError) -> Unreadable:
        line = self.line + self._text.count("\n", self._at, error.pos)
        if "Unterminated" in error.msg or error.pos >= len(self._text):
            return _cut_short(line)
        return _not_json(error.msg[0].lower() + error.msg[1:].removesuffix(" at"), line)


def _cut_short(line: int) -> Unreadable:
    return Unreadable("is cut short in the middle of a value.", "Export or copy it again.", line)


def _not_json(why: str, line: int) -> Unreadable:
    return Unreadable(f"is not valid JSON: {why}.", "Write JSON or JSON Lines.", line)
