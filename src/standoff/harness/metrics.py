"""Accuracy and standard error, as the log's header and `inspect view` show them."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable

from inspect_ai.scorer import CORRECT, INCORRECT, Metric, SampleScore, Score, metric


def scenario_rates(scores: Iterable[Score]) -> list[float]:
    """Each scenario's pass rate. NOANSWER, unscored and cases without needs do not count."""
    passes: dict[str, list[bool]] = defaultdict(list)
    for score in scores:
        metadata = score.metadata or {}
        if score.value in (CORRECT, INCORRECT) and metadata.get("counts", True):
            passes[metadata.get("scenario", "")].append(score.value == CORRECT)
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

    def compute(scores: list[SampleScore]) -> float:
        return mean(scenario_rates(sample.score for sample in scores))

    return compute


@metric(scores="unreduced")
def stderr() -> Metric:
    """The standard error of `accuracy`."""

    def compute(scores: list[SampleScore]) -> float:
        return standard_error(scenario_rates(sample.score for sample in scores))

    return compute
