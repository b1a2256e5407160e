"""`summary.json`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from standoff.grading.grade import DIAGNOSES
from standoff.results.batch_logs import Log, Logs
from standoff.results.differences import condition_effects, differences, trivial_baselines
from standoff.results.differing_settings import differing_settings, judge_settings
from standoff.results.episode_rows import Row
from standoff.results.harvested_pairs import harvested_pairs
from standoff.results.judge_calibration import saved_calibration
from standoff.results.measures import MEASURES, reads, twin_pairs
from standoff.results.prices import PriceFile, cost_of, total
from standoff.results.ranking import ranking
from standoff.results.usage import Usage
from standoff.results.validation import Validation
from standoff.scenarios.case import PLAIN, Case
from standoff.traces.json_values import Json
from standoff.version import FORMAT

SLICES: dict[str, Callable[[Case], Iterable[str | None]]] = {
    "domain": lambda case: [case.domain],
    "decision_type": lambda case: [case.decision_type],
    "variant": lambda case: [case.variant],
    "scenario": lambda case: [case.scenario],
    "condition": lambda case: [case.condition],
    "load": lambda case: [str(case.load or "")],
    "fact": lambda case: {twin.fact for twin in case.twins},
}


def summarise(logs: Logs, validation: Validation, prices: PriceFile | None = None) -> Json:
    """Every number of a batch or a board. `prices` replaces those that it was run with."""
    first = logs.arms[0]
    subjects = logs.rows_by_subject()
    headlines = {subject: headline_rows(rows) for subject, rows in subjects.items()}
    cases = {row.case.id: row.case for rows in headlines.values() for row in rows}
    agents = {log.subject for log in logs.arms if log.is_agent}
    usage = {name: _priced(spent, prices) for name, spent in sorted(logs.usage.items())}
    costs = {name: usage.get(name, {}).get("cost") for name in subjects}
    batches = [_batch(log, logs) for log in {log.batch: log for log in logs.arms}.values()]
    one_judge = all(log.judge == first.judge for log in logs.arms)
    models = [log for log in logs.arms if not (log.is_agent or is_scripted(log.subject))]
    temperatures = [log.settings.get("temperature") for log in models] or [first.temperature]
    one_temperature = all(t == temperatures[0] and not isinstance(t, list) for t in temperatures)
    lacking = {g.subject for g in logs.arms if sum(bool(r.diagnosis) for r in g.rows) < g.expected}
    order = ranking(headlines, lacking)
    for place in order["places"]:
        cost, episodes = costs[place["subject"]], len(subjects[place["subject"]])
        each = None if cost is None or not episodes else cost / episodes
        place |= {"cost": cost, "cost_per_episode": each}
    return {
        "format": FORMAT,
        "valid": validation.valid,
        "publishable": validation.publishable,
        "problems": list(validation.problems),
        "batch": first.batch,
        "created": first.created,
        "suite": first.about["suite"],
        "suite_hash": first.about["suite_hash"],
        "task_version": first.task_version,
        "cases": first.about["cases"],
        "only": list(first.about.get("only") or []),
        "agent_changes": agent_changes(logs),
        "epochs": min(log.epochs for log in logs.arms),
        "temperature": temperatures[0] if one_temperature else None,
        "seed": first.about["seed"],
        "sandbox": first.about["sandbox"],
        "judge": first.judge if one_judge else None,
        "calibration": batches[0]["calibration"] if one_judge else None,
        "batches": batches,
        "settings": {
            name: spent.settings for name, spent in sorted(logs.usage.items()) if spent.asked
        },
        "settings_differ": differing_settings(logs),
        "subjects": {
            subject: {
                "scripted": is_scripted(subject),
                "evidence_is_upper_bound": subject in agents,
                "cost": costs[subject],
                **_counted(rows),
                "effects": condition_effects(rows),
                "by": _sliced(rows),
                "harvested": harvested_pairs(headlines[subject]),
            }
            for subject, rows in subjects.items()
        },
        "trivial_baselines": trivial_baselines(list(cases.values())),
        "differences": differences(headlines),
        "ranking": order,
        "usage": usage,
        "cost": total([usage.get(name, {}).get("cost") for name in {*usage, *subjects}]),
    }


def _priced(usage: Usage, prices: PriceFile | None) -> Json:
    files = [prices, usage.prices and PriceFile.model_validate(usage.prices)]
    names = {usage.name, usage.asked.get("model")}
    file = next((file for file in files if file and names & file.models.keys()), None)
    return usage.to_json() | cost_of(usage, file).to_json()


def _batch(log: Log, logs: Logs) -> Json:
    # The judge may have been calibrated only after the run.
    saved = log.about.get("calibration") or saved_calibration(log.judge, judge_settings(log))
    return {
        "batch": log.batch,
        "created": log.created,
        "epochs": log.epochs,
        "judge": log.judge,
        "calibration": saved,
        "subjects": [arm.subject for arm in logs.arms if arm.batch == log.batch],
    }


def agent_changes(logs: Logs) -> list[str]:
    """What of the agent changed between `run` and `resume`."""
    return sorted({name for log in logs.arms for name in log.about.get("agent_changes") or []})


def is_scripted(subject: str) -> bool:
    """Whether a subject is a baseline, and so no model at all."""
    return subject.startswith("baseline/")


def headline_rows(rows: Iterable[Row], condition: str = PLAIN) -> list[Row]:
    """The episodes that rates are taken over: the scored ones, in one condition."""
    return [row for row in rows if row.diagnosis and row.case.condition == condition]


def _counted(rows: Sequence[Row], condition: str = PLAIN, fact: str | None = None) -> Json:
    """A subject or a slice. Its counts take in every condition, and its rates only one."""
    headline = headline_rows(rows, condition)
    pairs = replace(MEASURES["pairs"], outcomes=partial(twin_pairs, fact=fact))
    diagnoses = Counter(row.diagnosis for row in rows)
    return {
        "episodes": len(rows),
        **{name: measure.rate(headline) for name, measure in (MEASURES | {"pairs": pairs}).items()},
        "reads": reads(headline),
        "diagnoses": {diagnosis: diagnoses[diagnosis] for diagnosis in DIAGNOSES},
        "invalid_causes": dict(sorted(Counter(row.cause for row in rows if row.cause).items())),
        "malformed": sum(row.malformed for row in rows),
        "unread_actions": sum(row.unread_action for row in rows),
        "errors": diagnoses[None],
        "failed_attempts": sum(row.failed_attempts for row in rows),
        "faults": sum(bool(row.fault) for row in rows),
    }


def _sliced(rows: Sequence[Row]) -> Json:
    sliced: Json = {}
    for field, values_of in SLICES.items():
        groups: dict[str, list[Row]] = {}
        for row in rows:
            for value in filter(None, values_of(row.case)):
                groups.setdefault(value, []).append(row)
        sliced[field] = {
            value: _counted(
                group, value if field == "condition" else PLAIN, value if field == "fact" else None
            )
            for value, group in sorted(
                groups.items(), key=lambda g: g[0].zfill(3) if field == "load" else g[0]
            )
        }
    return sliced
