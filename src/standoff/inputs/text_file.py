"""Reads a text file that a person saved: UTF-8 or UTF-16, with any line ends."""

import json
import unicodedata
from pathlib import Path

from standoff.errors import InputError, Place


def read_text(path: Path, limit: int) -> str:
    """The file's text with `\\n` line ends. Refuses more than `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(
            f"cannot be read: {error.strerror}.", "Check the path.", Place(str(path))
        ) from None
    if len(data) > limit:
        raise InputError(
            f"is larger than the limit of {limit // 1024:,} KiB.",
            "Shorten it or split it.",
            Place(str(path)),
        )
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        # Guessing a code page could turn a currency sign or a unit into another one.
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        raise InputError(
            "is not UTF-8 or UTF-16 text.", "Save the file as UTF-8.", Place(str(path), line)
        ) from None
    # Some systems save an accent apart from its letter.
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
