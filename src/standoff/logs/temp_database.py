"""A temporary database, for what must wait until more has been read."""

import marshal
import sqlite3
from collections.abc import Callable
from functools import cached_property
from typing import Any


class TempDatabase:
    """Opened at its first use, and deleted when it is closed."""

    SCHEMA = ""

    @cached_property
    def store(self) -> sqlite3.Connection:
        store = sqlite3.connect("")
        store.executescript(self.SCHEMA)
        return store

    @property
    def is_open(self) -> bool:
        """Whether anything was kept."""
        return "store" in vars(self)

    def one(self, query: str, *values: Any) -> Any:
        """The first value that a query gives, or None."""
        row = self.store.execute(query, values).fetchone()
        return row and row[0]

    def close(self) -> None:
        """Delete what was kept. It can then be used again."""
        if self.is_open:
            vars(self).pop("store").close()


# Plain values as bytes and back, several times faster than JSON.
packed: Callable[[Any], bytes] = marshal.dumps
unpacked: Callable[[bytes], Any] = marshal.loads
