"""Writes files whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from standoff.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{path.name}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write a whole text file or leave the old one."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def check_junit(file: str | Path | None) -> None:
    """Refuse a place that cannot hold a file, before any work is done for it."""
    if file and (Path(file).is_dir() or any(parent.is_file() for parent in Path(file).parents)):
        raise InputError(f'"{file}" cannot be written as a file.', "Give --junit a file's name.")
