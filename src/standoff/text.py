"""Keeps other people's text inert wherever it is shown, and keeps keys out of it."""

import os
import re

_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?$", re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+@")


def printable(text: str) -> str:
    """Spell out the characters that steer a terminal or that XML forbids."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda m: ascii(m.group())[1:-1], text.replace("\r\n", "\n"))


def encodable(text: str) -> str:
    """The text without any half of a surrogate pair, which JSON can carry and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def one_line(text: str, limit: int = 400) -> str:
    """The text on one printable line of at most `limit` characters."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 3] + "..."


def markdown(text: str) -> str:
    """Text that reads as itself in a Markdown paragraph or table cell."""
    return _MARKDOWN.sub(lambda m: "\\" + m.group(), printable(" ".join(text.split())))


def csv_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    cell = printable(text)
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def redact(text: str) -> str:
    """Replace each secret in the environment with its variable's name."""
    secrets = [(value.strip(), name) for name, value in os.environ.items()]
    for value, name in sorted(secrets, key=lambda secret: -len(secret[0])):
        # Shorter values are placeholders for servers that want no key, and match ordinary words.
        if len(value) >= 6 and _SECRET_NAME.search(name):
            text = text.replace(value, f"<{name}>")
    return _URL_CREDENTIALS.sub("", text)


def holds_a_key(text: str) -> bool:
    """Whether the text holds a private key, or a long secret from the environment."""
    secrets = (value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name))
    return "PRIVATE KEY-----" in text or any(len(key) >= 16 and key in text for key in secrets)


def plural(count: int, noun: str) -> str:
    """A count with its noun: `1 case`, `2 cases`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
