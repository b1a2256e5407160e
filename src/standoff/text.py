"""Keeps other people's text inert wherever it is shown, and keeps keys out of it."""

import re
import sys

from standoff.keys import hide_keys

_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def printable(text: str) -> str:
    """Hide keys, and spell out the characters that steer a terminal or that XML forbids."""
    return spelt_out(hide_keys(text))


def spelt_out(text: str) -> str:
    """`printable`, for text whose keys are hidden elsewhere."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda m: ascii(m.group())[1:-1], text.replace("\r\n", "\n"))


def encodable(text: str) -> str:
    """The text without any half of a surrogate pair, which JSON can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def one_line(text: str, limit: int = 400) -> str:
    """The text on one printable line of at most `limit` characters."""
    line = spelt_out(" ".join(hide_keys(text).split()))
    return line if len(line) <= limit else line[: limit - 3] + "..."


def markdown(text: str) -> str:
    """Text that reads as itself in a Markdown paragraph or table cell."""
    return _MARKDOWN.sub(lambda m: "\\" + m.group(), one_line(text, sys.maxsize))


def csv_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    cell = printable(text)
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def plural(count: int, noun: str) -> str:
    """A count with its noun: `1 case`, `2 cases`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
