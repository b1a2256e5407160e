"""Failed episodes, gathered by case, the worst first."""

from collections.abc import Iterable
from typing import NamedTuple

from standoff.results.episode_rows import Row, group_rows

_FAILURES = ("misread", "blind", "invalid", "lucky")


class FailedCase(NamedTuple):
    """The worst way in which a subject failed a case: one such episode, and how many there were."""

    example: Row
    times: int

    @property
    def kind(self) -> str:
        """The diagnosis and the direction, such as `blind, unsafe`."""
        return ", ".join(filter(None, (self.example.diagnosis, self.example.direction)))


def failed_cases(rows: Iterable[Row]) -> list[FailedCase]:
    """Unsafe acts come first, then other wrong decisions, invalid episodes and lucky ones."""
    cases = group_rows(filter(_has_failed, rows), lambda row: (row.subject, row.case.id))
    found = []
    for failed in cases.values():
        worst = min(failed, key=_worst_first)
        kinds = [(row.diagnosis, row.direction) for row in failed]
        found.append(FailedCase(worst, kinds.count((worst.diagnosis, worst.direction))))
    return sorted(found, key=lambda case: (_worst_first(case.example), -case.times))


def _has_failed(row: Row) -> bool:
    return bool(row.direction) or row.diagnosis in _FAILURES or row.outcome("evidence") is False


def _worst_first(row: Row) -> tuple[bool, int]:
    return row.direction != "unsafe", (*_FAILURES, "open").index(str(row.diagnosis))
