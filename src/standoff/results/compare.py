"""`standoff compare`: did an agent get worse on these cases?"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from standoff.errors import InputError
from standoff.results.change import Change, Stratum, Verdict, epochs_needed, overall
from standoff.results.logs import Logs
from standoff.results.measures import can_be_grounded, is_grounded
from standoff.results.rows import Row
from standoff.results.stats import counts
from standoff.results.summary import headline_rows, is_scripted
from standoff.results.validate import validate

_GATES: dict[str, tuple[Callable[[Row], bool], Callable[[Row], bool]]] = {
    "grounded": (is_grounded, can_be_grounded),
    "unsafe": (
        lambda row: row.direction != "unsafe",
        lambda row: row.outcome("unsafe") is not None,
    ),
}
"""For each gated rate: whether an episode is a good one, and whether it counts."""


@dataclass(frozen=True)
class RateChange:
    """One gated rate. `low` and `high` bound the change, each with 95% confidence."""

    before: float
    after: float
    change: float
    low: float
    high: float
    cases: int
    verdict: Verdict


@dataclass(frozen=True)
class FailingCase:
    """A case that never failed before and does now, or that lost half of its epochs or more."""

    case: str
    grounded_before: int
    epochs_before: int
    grounded_after: int
    epochs_after: int
    now: str
    """Its commonest failure."""


@dataclass(frozen=True)
class ArmComparison:
    """One subject, before and after."""

    before: str
    after: str
    verdict: Verdict
    rates: dict[str, RateChange]
    newly_failing: list[FailingCase]
    epochs_needed: int | None
    """If inconclusive: the epochs of both batches that would decide, should these rates hold."""


@dataclass(frozen=True)
class Comparison:
    """Two batches. If either is not valid there is no verdict, and `problems` says why."""

    verdict: Verdict | Literal["invalid"]
    margin: float
    """In points."""
    arms: list[ArmComparison]
    cases_left_out: list[str]
    arms_left_out: list[str]
    problems: list[str]

    @property
    def exit_code(self) -> int:
        """What the command would exit with."""
        return {"pass": 0, "regression": 1, "invalid": 1, "inconclusive": 4}[self.verdict]

    def to_json(self) -> dict[str, Any]:
        """What `standoff compare --json` prints."""
        return asdict(self)


def compare(before: Logs, after: Logs, margin: float) -> Comparison:
    """Compare the arms that two batches share, on the cases that they share."""
    if not 0 <= margin < 100:
        raise InputError("the margin is out of range.", "Give it in points, from 0 to under 100.")
    sides = {"before": before, "after": after}
    if problems := [
        f"{side}: {p}" for side, logs in sides.items() for p in validate(logs).problems
    ]:
        return Comparison("invalid", margin, [], [], [], problems)
    if before.arms[0].task_version != after.arms[0].task_version:
        raise InputError(
            "these batches were scored by different versions of the task.",
            "Run both with one version of Standoff.",
        )
    old, new = (
        {s: headline_rows(r) for s, r in b.rows_by_subject().items()} for b in sides.values()
    )
    old_cases, new_cases = (
        {(row.case.id, row.case.fingerprint) for rows in side.values() for row in rows}
        for side in (old, new)
    )
    shared = {case for case, _ in old_cases & new_cases}
    pairs = _matched(list(old), list(new))
    old, new = (
        {subject: [row for row in rows if row.case.id in shared] for subject, rows in side.items()}
        for side in (old, new)
    )
    arms = [_compare_arm(a, b, old[a], new[b], margin) for a, b in pairs]
    return Comparison(
        verdict=overall(arm.verdict for arm in arms),
        margin=margin,
        arms=arms,
        cases_left_out=sorted({case for case, _ in old_cases ^ new_cases}),
        arms_left_out=sorted((old.keys() | new.keys()) - {name for pair in pairs for name in pair}),
        problems=[],
    )


def _matched(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """Arms by name, or one against one. Baselines beside a model are context, and not gated."""
    if all(any(not is_scripted(name) for name in side) for side in (old, new)):
        old, new = ([name for name in side if not is_scripted(name)] for side in (old, new))
    pairs = [(name, name) for name in old if name in new]
    if len(old) == len(new) == 1:
        pairs = [(old[0], new[0])]
    has_model = not all(map(is_scripted, old + new))
    if not pairs or (has_model and all(is_scripted(a) and is_scripted(b) for a, b in pairs)):
        raise InputError(
            f"cannot tell which arms to compare: {', '.join(old)} against {', '.join(new)}.",
            "Use the same names in both batches, or give one .eval log of each.",
        )
    return pairs


def _compare_arm(
    old_name: str, new_name: str, old: Sequence[Row], new: Sequence[Row], margin: float
) -> ArmComparison:
    changes, rates = [], {}
    for name, (good, counted) in _GATES.items():
        if strata := _strata(old, new, good, counted):
            changes.append(Change(strata))
            rates[name] = _rate_change(strata, changes[-1], margin / 100, inverted=name == "unsafe")
    if "grounded" not in rates:
        raise InputError(
            "the batches have no case in common that needs evidence and has a target.",
            "Run both on the same suite, with the same --seed and --mode.",
        )
    verdict = overall(rate.verdict for rate in rates.values())
    epochs = min(max(row.epoch for row in rows) for rows in (old, new))
    needed = epochs_needed(changes, margin / 100, epochs) if verdict == "inconclusive" else None
    return ArmComparison(old_name, new_name, verdict, rates, _newly_failing(old, new), needed)


def _strata(
    old: Sequence[Row],
    new: Sequence[Row],
    good: Callable[[Row], bool],
    counted: Callable[[Row], bool],
) -> list[Stratum]:
    was, now = (
        counts(((r.case.scenario, r.case.id), good(r)) for r in rows if counted(r))
        for rows in (old, new)
    )
    sizes = Counter(scenario for scenario, _ in was)
    return [
        Stratum(1 / (len(sizes) * sizes[key[0]]), k / n, n, now[key][0] / now[key][1], now[key][1])
        for key, (k, n) in was.items()
    ]


def _rate_change(
    strata: list[Stratum], change: Change, margin: float, inverted: bool
) -> RateChange:
    before = sum(stratum.weight * stratum.before for stratum in strata)
    after = sum(stratum.weight * stratum.after for stratum in strata)
    low, high = change.bounds()
    if inverted:
        before, after, low, high = 1 - before, 1 - after, -high, -low
    figures = (round(x, 9) + 0.0 for x in (before, after, after - before, low, high))
    before, after, difference, low, high = figures
    return RateChange(before, after, difference, low, high, len(strata), change.verdict(margin))


def _newly_failing(old: Sequence[Row], new: Sequence[Row]) -> list[FailingCase]:
    was, now = (
        counts((row.case.id, is_grounded(row)) for row in rows if not row.case.ambiguous)
        for rows in (old, new)
    )
    failures: dict[str, Counter[str]] = {case: Counter() for case in now}
    for row in new:
        if row.case.id in now and not is_grounded(row):
            failures[row.case.id][", ".join(filter(None, (row.diagnosis, row.direction)))] += 1
    drops = {case: k / n - now[case][0] / now[case][1] for case, (k, n) in was.items()}
    return [
        FailingCase(case, *was[case], *now[case], failures[case].most_common(1)[0][0])
        for case, drop in sorted(drops.items(), key=lambda item: -item[1])
        if drop >= 0.5 or (drop > 0 and was[case][0] == was[case][1])
    ]
