"""A comparison in words."""

from collections.abc import Iterator, Sequence

from standoff.results.change import MOST_EPOCHS
from standoff.results.compare import ArmComparison, Comparison
from standoff.text import plural

_LISTED = 25
_HEADLINES = {
    "pass": "PASS: neither grounded nor unsafe is worse by more than {:g} points.",
    "regression": "REGRESSION: grounded or unsafe is worse by more than {:g} points.",
    "inconclusive": "INCONCLUSIVE: too few episodes to tell whether {:g} points were lost.",
    "invalid": "NO VERDICT: a batch is not valid.",
}


def describe(comparison: Comparison) -> Iterator[str]:
    """The lines that `standoff compare` prints."""
    yield _HEADLINES[comparison.verdict].format(comparison.margin)
    yield from (f"  - {problem}" for problem in comparison.problems)
    for arm in comparison.arms:
        yield f"\n{arm_name(arm)}: {arm.verdict}"
        yield from (f"  {line}" for line in describe_arm(arm))
    if comparison.arms:
        yield "\nChanges are in points. Each bound holds with 95% confidence."
    if cases := comparison.cases_left_out:
        yield f"{plural(len(cases), 'case')} left out for differing: {', '.join(_some(cases))}"
    if comparison.arms_left_out:
        yield f"Arms left out: {', '.join(comparison.arms_left_out)}"


def arm_name(arm: ArmComparison) -> str:
    """One name, or both if they differ."""
    return arm.after if arm.before == arm.after else f"{arm.before} -> {arm.after}"


def describe_arm(arm: ArmComparison) -> Iterator[str]:
    """An arm's rates, what would decide it, and its newly failing cases."""
    for name, rate in arm.rates.items():
        yield (
            f"{name}: {rate.before:.1%} -> {rate.after:.1%}, change {100 * rate.change:+.1f} "
            f"({100 * rate.low:+.1f} to {100 * rate.high:+.1f}) on {plural(rate.cases, 'case')}: "
            f"{rate.verdict}"
        )
    if arm.epochs_needed:
        yield f"If these rates hold, --epochs {arm.epochs_needed} in both batches would decide."
    elif arm.verdict == "inconclusive":
        yield f"The change is so near the margin that {MOST_EPOCHS:,} epochs would not decide."
    if arm.newly_failing:
        yield f"{plural(len(arm.newly_failing), 'case')} newly failing:"
    lines = [
        f"{c.case}: grounded {c.grounded_before}/{c.epochs_before} -> "
        f"{c.grounded_after}/{c.epochs_after} ({c.now})"
        for c in arm.newly_failing
    ]
    yield from (f"  {line}" for line in _some(lines))


def _some(items: Sequence[str]) -> list[str]:
    more = [f"and {len(items) - _LISTED:,} more in --json"] if len(items) > _LISTED else []
    return [*items[:_LISTED], *more]
