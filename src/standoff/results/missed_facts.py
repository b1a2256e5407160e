"""Which deciding facts a subject missed, and which it saw and ignored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from standoff.results.episode_rows import Row
from standoff.scenarios.case import Case


@dataclass
class MissedFact:
    """Of the episodes in which a fact decides, those that missed it or that ignored it.

    A fact is ignored when the agent saw it and made the decision that another value calls for.
    """

    scenario: str
    fact: str
    episodes: int = 0
    missed: list[Row] = field(default_factory=list)
    ignored: list[Row] = field(default_factory=list)


def missed_facts(rows: Sequence[Row]) -> list[MissedFact]:
    """The facts that were ever missed or ignored, the worst first."""
    cases = {row.case.id: row.case for row in rows}
    records: dict[tuple[str, str], MissedFact] = {}
    for row in rows:
        for fact, seen, ignored in _facts_of(row, cases):
            key = (row.case.scenario, fact)
            record = records.setdefault(key, MissedFact(*key))
            record.episodes += 1
            if not seen:
                record.missed.append(row)
            elif ignored:
                record.ignored.append(row)
    failed = [record for record in records.values() if record.missed or record.ignored]
    return sorted(failed, key=lambda r: (-len(r.missed + r.ignored) / r.episodes, -r.episodes))


def _facts_of(row: Row, cases: Mapping[str, Case]) -> Iterator[tuple[str, bool, bool]]:
    case = row.case
    if case.decision_type:  # Only a fixed scenario has one, and its one fact is its log.
        yield "the log", row.informed, row.diagnosis == "misread"
    twins: dict[str, list[Case]] = {}
    for twin in case.twins:
        if twin.case in cases:
            twins.setdefault(twin.fact, []).append(cases[twin.case])
    for fact, others in twins.items():
        seen = all(case.told_apart(other, row.seen, fact in row.unsettled) for other in others)
        yield fact, seen, not row.right and any(_follows(row, other) for other in others)


def _follows(row: Row, twin: Case) -> bool:
    """Whether the agent made just the calls that the twin wants, graded arguments included."""
    same_tools = sorted(tool for tool, _ in row.calls) == sorted(call.tool for call in twin.calls)
    return same_tools and all(any(twin.fits(e, *made) for made in row.calls) for e in twin.calls)
