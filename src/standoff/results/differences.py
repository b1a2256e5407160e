"""Differences in the main rates: between subjects, and between conditions."""

import itertools
from collections.abc import Mapping, Sequence

from standoff.results.episode_rows import Row, group_rows
from standoff.results.intervals import paired_difference
from standoff.results.measures import MEASURES
from standoff.scenarios.case import PLAIN
from standoff.scenarios.conditions import OPEN_BOOK
from standoff.traces.json_values import Json

COMPARED = ("pairs", "grounded", "evidence", "action", "unsafe")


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
