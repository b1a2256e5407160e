"""A batch's folder: making it, locking it, and where its files are."""

import os
import re
import shlex
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from standoff.batch.manifest import MANIFEST
from standoff.batch.settings import Settings
from standoff.errors import CouldNotFinish, InputError, Place
from standoff.outputs import check_writable
from standoff.scenarios.suite import Suite

_LOCK = ".lock"


def require_unused(folder: Path) -> None:
    """Refuse a place that already holds anything: a batch is never overwritten."""
    held = (path for path in folder.glob("*") if not path.name.startswith((_LOCK, ".manifest")))
    if folder.is_file() or any(held):
        raise InputError(
            "already exists, and is not an empty folder.",
            "Choose another --out, or finish the batch there with standoff resume.",
            Place(str(folder)),
        )


def require_room(settings: Settings) -> None:
    """Refuse a place where the batch could not be written, before anything is spent."""
    if settings.out:
        require_unused(Path(settings.out))
    check_writable(Path(settings.out or "runs", MANIFEST), "--out")


def create_folder(settings: Settings, suite: Suite, home: Path) -> Path:
    """Make a batch's folder, and give its path as it is named from `home`."""
    if settings.out:
        folder = Path(settings.out)
        (home / folder).mkdir(parents=True, exist_ok=True)
        return folder
    name = f"{datetime.now():%Y-%m-%dT%H-%M-%S}-{_slug(suite.name)}-{settings.mode}"
    for attempt in count(1):
        folder = Path("runs", name if attempt == 1 else f"{name}-{attempt}")
        try:
            (home / folder).mkdir(parents=True)
            break
        except FileExistsError:
            if not (home / folder).is_dir():
                raise
    return folder


def locked(folder: Path) -> AbstractContextManager[object]:
    """Lock a batch. The system lets go of the lock when its process dies, however it dies."""
    try:
        return FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(
            "is held by another process.",
            "Wait for that run to end, or stop it, then try again.",
            Place(str(folder)),
        ) from None


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Turn a failure to write into advice. Whatever was saved before it stays saved."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise CouldNotFinish(
            f"cannot write the batch: {error}.",
            f"Free some disk space or mend the folder, then run: {resume_command(folder)}",
            Place(str(folder)),
        ) from None


def log_path(folder: Path, settings: Settings, subject: str) -> Path:
    """Where an arm's log is. The number keeps the arms in order, and their names apart."""
    return folder / "logs" / f"{settings.subjects.index(subject) + 1:02d}-{_slug(subject)}.eval"


def resume_command(folder: Path) -> str:
    """The command that finishes a batch, quoted for this system's shell."""
    path = f".{os.sep}{folder}" if str(folder).startswith("-") else str(folder)
    words = ["standoff", "resume", path]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]+", "-", name).strip("-.")[-60:]
