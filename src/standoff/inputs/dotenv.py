"""The `.env` file. Its errors never quote a line, since the line may hold a key."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from standoff.errors import InputError, Place
from standoff.inputs.text_file import read_text
from standoff.keys import learn_variables

if TYPE_CHECKING:
    from dotenv.parser import Binding

MAX_BYTES = 64 * 1024
_NAME = re.compile(r"[A-Za-z_][\w.-]*")
_loaded: dict[str, tuple[str, Place]] = {}


def load_dotenv() -> None:
    """Add the nearest `.env` to the environment. Variables that were set in another way win."""
    for name in loaded_names():
        del os.environ[name]
    _loaded.clear()
    learn_known_keys()
    if (path := _nearest()) is None:
        return
    from dotenv import dotenv_values

    text = read_text(path, MAX_BYTES)
    places: dict[str, Place] = {}
    for entry in _entries(text):
        source = entry.original.string
        blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
        place = Place(str(path), entry.original.line + blank_lines)
        if entry.key is None and not entry.error:
            continue
        if entry.value is None or "\0" in source or not _NAME.fullmatch(entry.key or ""):
            raise InputError(
                "this line is not a variable.",
                "Write NAME=value, close any quote, or start a comment with #.",
                place,
            )
        places[str(entry.key)] = place
    for name, value in dotenv_values(stream=io.StringIO(text)).items():
        if not os.environ.get(name):
            os.environ[name] = value or ""
            _loaded[name] = (value or "", places[name])


def learn_known_keys() -> None:
    """Learn the keys of the environment and of `.env`, which is not loaded and may be faulty."""
    with suppress(InputError, OSError):
        if path := _nearest():
            learn_variables({e.key: e.value for e in _entries(read_text(path, MAX_BYTES)) if e.key})
    learn_variables(os.environ)


def _entries(text: str) -> Iterator["Binding"]:
    from dotenv.parser import parse_stream  # Every command would pay for it, even with no `.env`.

    return parse_stream(io.StringIO(text))


def _nearest() -> Path | None:
    folders = (Path.cwd(), *Path.cwd().parents)
    return next((f / ".env" for f in folders if (f / ".env").is_file()), None)


def place_of(name: str) -> Place | None:
    """The `.env` line that gave a variable its value, if one did."""
    return _loaded[name][1] if name in loaded_names() else None


def loaded_names() -> list[str]:
    """The variables that have their value from `.env`."""
    return [name for name, (value, _) in _loaded.items() if os.environ.get(name) == value]
