"""Text files, however they were saved."""

import codecs
import unicodedata
from pathlib import Path

from standoff.errors import InputError, Place

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(start: bytes) -> str:
    """The encoding of a file that begins with these bytes."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if len(start) >= 2 and start[:2].count(0) == 1:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8-sig"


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
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        # Guessing a code page could turn a currency sign or a unit into another one.
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            "is not UTF-8 or UTF-16 text.", "Save the file as UTF-8.", Place(str(path), line)
        ) from None
    # Some systems save an accent apart from its letter.
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
