"""The settings in which arms differ."""

from collections.abc import Sequence

from standoff.results.batch_logs import SENT, Log, Logs
from standoff.results.judge_calibration import verdict_settings
from standoff.scenarios.case import Case, digest
from standoff.traces.json_values import Json


def wording_of(cases: Sequence[Case]) -> dict[str, str]:
    """Digests of what a conversation's fingerprint leaves out."""
    by_id = sorted(cases, key=lambda case: case.id)
    return {
        "system prompt": digest([case.system for case in by_id])[:8],
        "tool descriptions": digest([[t.definition for t in case.tools] for case in by_id])[:8],
    }


def judge_settings(log: Log) -> Json:
    """The settings that an arm's judge was given."""
    return dict(log.about.get("models", {}).get(log.judge, {}))


def differing_settings(logs: Logs) -> Json:
    """For each setting that is not the same for all whom it bears on, each subject's value."""
    found: Json = {}
    for log in logs.arms:
        values = log.settings | {"epochs": log.epochs, "judge": log.judge}
        values |= (
            {"judge's settings": verdict_settings(judge_settings(log)) or None} if log.judge else {}
        )
        if log.subject.startswith("baseline/"):
            idle: Sequence[str] = SENT
        else:
            idle = [key for key in SENT if log.is_agent and key != "system"]
            values |= wording_of(list({r.case.id: r.case for r in log.rows}.values()))
        for key in values.keys() - idle:
            found.setdefault(key, {})[log.subject] = values[key]
    # An arm that is not whole has fewer cases, and so other digests.
    if len({log.batch for log in logs.arms}) == 1:
        found = {key: by for key, by in found.items() if key in SENT}
    return {
        key: by
        for key, by in sorted(found.items())
        if any(value != next(iter(by.values())) for value in by.values())
    }
