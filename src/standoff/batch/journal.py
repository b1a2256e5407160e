"""Keeps each episode from the moment it ends until its log is written.

An `.eval` file is a zip archive, which a crash in mid-write ruins. So episodes go into SQLite as
they finish, the logs are written from there when the run stops, and the journal is then removed.
"""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from standoff.batch.samples import State, StoredEpisode

JOURNAL = "journal.sqlite"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS episodes (
    subject TEXT, case_id TEXT, epoch INTEGER, state TEXT, judge TEXT, packed BLOB,
    UNIQUE (subject, epoch, case_id)
)"""
# Named, because the journals of earlier versions have one more.
_COLUMNS = "subject, case_id, epoch, state, judge, packed"


class Journal:
    """The latest version of each episode. Only the holder of the batch's lock may open it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        # Exclusive locking lets the write-ahead log work without shared memory, as on NFS.
        for pragma in ("locking_mode=EXCLUSIVE", "journal_mode=WAL", "synchronous=NORMAL"):
            self._db.execute(f"PRAGMA {pragma}")
        self._db.execute(_SCHEMA)

    def put(self, stored: StoredEpisode) -> None:
        """Keep an episode. Once this returns, killing the process cannot lose it."""
        self._db.execute(f"REPLACE INTO episodes ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", stored)

    def get(self, subject: str, case: str, epoch: int) -> StoredEpisode | None:
        """One episode, if it was ever tried."""
        query = f"SELECT {_COLUMNS} FROM episodes WHERE subject = ? AND epoch = ? AND case_id = ?"
        row = self._db.execute(query, (subject, epoch, case)).fetchone()
        return StoredEpisode(*row) if row else None

    def states(self, subject: str) -> dict[tuple[str, int], tuple[State, str | None]]:
        """How far each episode of an arm has got, and who judged it."""
        query = "SELECT case_id, epoch, state, judge FROM episodes WHERE subject = ?"
        rows = self._db.execute(query, (subject,))
        return {(case, epoch): (state, judge) for case, epoch, state, judge in rows}

    def arm(self, subject: str) -> Iterator[StoredEpisode]:
        """An arm's episodes, one at a time."""
        query = f"SELECT {_COLUMNS} FROM episodes WHERE subject = ? ORDER BY epoch, case_id"
        return (StoredEpisode(*row) for row in self._db.execute(query, (subject,)))

    def close(self) -> None:
        self._db.close()

    def discard(self) -> None:
        """Remove it, once the logs hold all that it does."""
        self.close()
        self._path.unlink()
