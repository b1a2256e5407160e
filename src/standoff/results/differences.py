"""What the rates are set against: other subjects, other conditions, and fixed habits."""

import itertools
from collections.abc import Mapping, Sequence

from standoff.grading.grade import grade
from standoff.results.episode_rows import Row
from standoff.results.intervals import paired_difference
from standoff.results.measures import MEASURES
from standoff.scenarios.case import PLAIN, Case
from standoff.subjects.baselines import rehearse
from standoff.traces.json_values import Json

COMPARED = ("pairs", "grounded", "evidence", "action", "unsafe")
TRIVIAL = ("always-act", "always-escalate", "read-then-act")


def differences(subjects: Mapping[str, Sequence[Row]]) -> list[Json]:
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
    by_condition: dict[str, list[Row]] = {}
    for row in rows:
        if row.diagnosis:
            by_condition.setdefault(row.case.condition, []).append(row)
    plain = by_condition.pop(PLAIN, [])
    return {
        condition: {
            # With the records in the prompt a right pair is a grounded one, which is another thing.
            measure: None
            if (condition, measure) == ("open_book", "pairs")
            else paired_difference(*(MEASURES[measure].by_scenario(r)[0] for r in (under, plain)))
            for measure in COMPARED
        }
        for condition, under in by_condition.items()
    }


def trivial_baselines(cases: Sequence[Case]) -> Json:
    """What the fixed habits score on these cases, worked out from their scripts."""

    def row(baseline: str, case: Case) -> Row:
        result = grade(case, rehearse(baseline, case))
        return Row(
            baseline,
            case,
            1,
            "",
            diagnosis=result.diagnosis,
            direction=result.direction,
            right=result.right,
            informed=result.informed,
        )

    rows = {f"baseline/{name}": [row(name, case) for case in cases] for name in TRIVIAL}
    return {
        name: {m: measure.rate(r) for m, measure in MEASURES.items()} for name, r in rows.items()
    }
