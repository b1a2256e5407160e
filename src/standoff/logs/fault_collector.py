"""Collects the faults of one log, so that one which recurs is named once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from standoff.logs.sessions.conversation_objects import FOREIGN_LOGS
from standoff.traces.transcript import LogTranscript, Notice, UnjudgedNotice

MAX_ALIKE = 20
"""More faults of one kind than this in a file are given as one, with their number."""


class FaultCollector:
    """The first faults of each kind in each file, and how many there were."""

    def __init__(self) -> None:
        self.readable: set[str] = set()
        """The files of which something was read. Any other gets a single notice."""
        self._first: dict[str, list[Notice]] = defaultdict(list)
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def collect(
        self, results: Iterable[LogTranscript | Notice]
    ) -> Iterator[LogTranscript | Notice]:
        """Passes the transcripts on, and keeps the faults."""
        for found in results:
            file = found.place.file
            if isinstance(found, UnjudgedNotice):  # Each of these counts.
                yield found
                continue
            if isinstance(found, LogTranscript):
                self.readable.add(file)
                yield found
                continue
            self._counts[file][found.message] += 1
            if self._counts[file][found.message] <= MAX_ALIKE:
                self._first[file].append(found)

    def notices(self) -> Iterator[Notice]:
        """The faults, by file and line."""
        for file, notices in self._first.items():
            counts = self._counts[file]
            if file not in self.readable:
                foreign = (notice for notice in notices if notice.message in FOREIGN_LOGS)
                yield _with_count(next(foreign, notices[0]), counts.total())
                continue
            first = {notice.message: notice for notice in reversed(notices)}
            shown = [notice for notice in notices if counts[notice.message] <= MAX_ALIKE]
            shown += [_with_count(first[text], n) for text, n in counts.items() if n > MAX_ALIKE]
            yield from sorted(shown, key=lambda notice: notice.place.line or 0)


def _with_count(first: Notice, count: int) -> Notice:
    total = f" In all, {count:,} entries were not read." if count > 1 else ""
    return replace(first, message=first.message + total)
