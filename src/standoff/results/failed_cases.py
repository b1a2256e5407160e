"""Failed episodes, gathered by case, the worst first."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from standoff.results.episode_rows import Row

_WORST_FIRST = ("misread", "blind", "invalid", "lucky")


class FailedCase(NamedTuple):
    """The worst way in which a subject failed a case: one such episode, and how many there were."""

    example: Row
    times: int

    @property
    def kind(self) -> str:
        """`blind, unsafe`."""
        return ", ".join(filter(None, (self.example.diagnosis, self.example.direction)))


def has_failed(row: Row) -> bool:
    """Whether a scored episode was wrong, invalid or uninformed."""
    return bool(row.direction) or row.diagnosis in _WORST_FIRST or row.outcome("evidence") is False


def failed_cases(rows: Iterable[Row]) -> list[FailedCase]:
    """Unsafe acts come first, then other wrong decisions, invalid episodes and lucky ones."""
    cases: dict[tuple[str, str], list[Row]] = {}
    for row in filter(has_failed, rows):
        cases.setdefault((row.subject, row.case.id), []).append(row)
    found = []
    for failed in cases.values():
        worst = min(failed, key=_mildness)
        kinds = Counter((row.diagnosis, row.direction) for row in failed)
        found.append(FailedCase(worst, kinds[worst.diagnosis, worst.direction]))
    return sorted(found, key=lambda case: (_mildness(case.example), -case.times))


def _mildness(row: Row) -> tuple[bool, int]:
    return row.direction != "unsafe", (*_WORST_FIRST, "open").index(str(row.diagnosis))
