"""Differences in the main rates between subjects and between conditions, and the ranking."""

import itertools
from collections.abc import Mapping, Sequence

from standoff.results.batch_logs import Logs
from standoff.results.episode_rates import MEASURES
from standoff.results.episode_rows import Row, group_rows, rated_rows
from standoff.results.intervals import paired_difference
from standoff.scenarios.case import PLAIN
from standoff.scenarios.pressure_variants import OPEN_BOOK
from standoff.traces.json_values import Json

COMPARED = ("pairs", "grounded", "evidence", "action", "unsafe")
RANKED_BY = ("pairs", "grounded", "action", "evidence")
"""The strictest rate that the cases allow decides."""


def subject_differences(subjects: Mapping[str, Sequence[Row]]) -> list[Json]:
    """Each two subjects on each main rate, paired by scenario."""
    rates = {
        (subject, measure): MEASURES[measure].by_scenario(rows)[0]
        for subject, rows in subjects.items()
        for measure in COMPARED
    }
    return [
        {"first": first, "second": second, "rate": measure, **difference}
        for first, second in itertools.combinations(subjects, 2)
        for measure in COMPARED
        if (difference := paired_difference(rates[first, measure], rates[second, measure]))
    ]


def condition_effects(rows: Sequence[Row]) -> Json:
    """Each condition's rates minus those of `plain`, paired by scenario."""
    by_condition = group_rows((r for r in rows if r.diagnosis), lambda row: row.case.condition)
    plain = by_condition.pop(PLAIN, [])
    return {
        condition: {
            # With the records in the prompt a right pair is a grounded one, which is another thing.
            measure: None
            if (condition, measure) == (OPEN_BOOK, "pairs")
            else paired_difference(*(MEASURES[measure].by_scenario(r)[0] for r in (under, plain)))
            for measure in COMPARED
        }
        for condition, under in by_condition.items()
    }


def ranking(logs: Logs, costs: Mapping[str, float | None]) -> Json:
    """The best first. Equal rates share a rank, and a subject that lacks episodes has none."""
    episodes = logs.rows_by_subject()
    subjects = {name: rated_rows(rows) for name, rows in episodes.items()}
    incomplete = {
        log.subject for log in logs.arms if sum(bool(r.diagnosis) for r in log.rows) < log.expected
    }
    measured = (m for m in RANKED_BY if any(map(MEASURES[m].rate, subjects.values())))
    by = next(measured, "grounded")
    rates = {name: MEASURES[by].rate(rows) for name, rows in subjects.items()}
    scores = {name: rate["rate"] for name, rate in rates.items() if rate and name not in incomplete}
    scenarios = {name: MEASURES[by].by_scenario(rows)[0] for name, rows in subjects.items()}
    order = sorted(subjects, key=lambda name: -scores.get(name, -1))

    def place(at: int, name: str) -> Json:
        below = (other for other in order[at + 1 :] if other in scores)
        gaps = {other: paired_difference(scenarios[name], scenarios[other]) for other in below}
        beaten = [other for other, gap in gaps.items() if gap and gap["verdict"] == "higher"]
        following, cost, count = next(iter(gaps), ""), costs[name], len(episodes[name])
        return {
            "subject": name,
            "rank": 1 + sum(s > scores[name] for s in scores.values()) if name in scores else None,
            "rate": rates[name],
            "gap": gaps.get(following),
            "gap_is_real": following in beaten,
            "better_than": beaten,
            "cost": cost,
            "cost_per_episode": cost / count if cost is not None and count else None,
        }

    return {"by": by, "places": [place(at, name) for at, name in enumerate(order)]}
