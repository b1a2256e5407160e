"""Accuracy and standard error, as the log's header and `inspect view` show them."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable

from inspect_ai.scorer import CORRECT, INCORRECT, Metric, SampleScore, Score, metric

Scored = tuple[str, bool | None]
"""An episode's scenario, and whether it passed: None if it does not count."""


def scored(score: Score) -> Scored:
    """Read a score. NOANSWER, unscored episodes and cases without needs do not count."""
    value, about = score.value, score.metadata or {}
    counts = value in (CORRECT, INCORRECT) and about.get("counts", True)
    return about.get("scenario", ""), value == CORRECT if counts else None


def scenario_rates(episodes: Iterable[Scored]) -> list[float]:
    """Each scenario's pass rate."""
    passes: dict[str, list[bool]] = defaultdict(list)
    for scenario, passed in episodes:
        if passed is not None:
            passes[scenario].append(passed)
    return [statistics.fmean(results) for results in passes.values()]


def mean(rates: list[float]) -> float:
    """The mean of scenario rates; NaN if there are none."""
    return statistics.fmean(rates) if rates else math.nan


def standard_error(rates: list[float]) -> float:
    """Across scenarios, since epochs of one scenario are not independent; NaN under two."""
    return statistics.stdev(rates) / math.sqrt(len(rates)) if len(rates) > 1 else math.nan


# Reduced scores would already have turned NOANSWER into 0.
@metric(scores="unreduced")
def accuracy() -> Metric:
    """The mean of scenario rates."""
    return _over_scenarios(mean)


@metric(scores="unreduced")
def stderr() -> Metric:
    """The standard error of `accuracy`."""
    return _over_scenarios(standard_error)


def _over_scenarios(statistic: Callable[[list[float]], float]) -> Metric:
    def compute(scores: list[SampleScore]) -> float:
        return statistic(scenario_rates(scored(sample.score) for sample in scores))

    return compute
