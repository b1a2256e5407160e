"""Writes output files whole or not at all, and checks first that they can be written."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from standoff.errors import CouldNotFinish, InputError

DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
"""Errors that are the machine's fault, and not that of the path given."""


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


def check_writable(file: str | Path | None, flag: str) -> None:
    """Refuse a place that cannot hold a file, before any work is done for it. Leaves no trace."""
    if not file:
        return
    path, remedy = Path(file).absolute(), f"Check the path given to {flag}, and its permissions."
    try:
        if path.exists() and not path.is_file():
            raise InputError(f'"{file}" cannot be written as a file.', remedy)
        nearest = next(parent for parent in path.parents if os.path.lexists(parent))
        # Only trying tells: permissions say nothing of a full or read-only disk, or a long name.
        with TemporaryDirectory(prefix=".", dir=nearest) as trial:
            for name in path.relative_to(nearest).parts:
                write_text(Path(trial, name.replace("..", "up")), "trial")
    except OSError as error:
        message = f'"{file}" cannot be written as a file: {error.strerror}.'
        if error.errno in DISK_FAULTS:
            raise CouldNotFinish(message, "Free some disk space.") from None
        raise InputError(message, remedy) from None
