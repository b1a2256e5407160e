"""The sentences on how a batch was run, and on what its rates leave out."""

from collections.abc import Iterable, Iterator

from standoff.reporting.batch.tables import featured, scenario_of
from standoff.reporting.number_text import NOT_MEASURED, counts_text, first_few
from standoff.scenarios.case import PLAIN
from standoff.subjects.model_names import FORCED_JSON, OWN_TEMPLATE
from standoff.text import one_line, plural
from standoff.traces.json_values import Json, as_text, without

_EMBEDDED_JUDGE = (
    "Alignment was scored by a small embedded judge. It was tested only on short reasons and the "
    "four standard decisions: for long reasoning or other decisions, use a stronger --judge."
)
_CALL_FORMATS = {
    OWN_TEMPLATE: "made its calls in its own format, through its own chat template.",
    FORCED_JSON: "was forced to write each turn as one call in JSON, which can change a score.",
}


def setup(summary: Json) -> str:
    """What was run. A setting that is not the same for all is left to `caveats`."""
    judge, temperature = summary["judge"], summary["temperature"]
    judge_label = summary["settings"].get(judge, {}).get("label")
    parts = {
        "cases": plural(summary["cases"], "case"),
        "epochs": plural(summary["epochs"], "epoch"),
        "temperature": f"temperature {_value_text(temperature, unset='not sent throughout')}",
        "seed": f"seed {_value_text(summary['seed'])}",
        "sandbox": f"sandbox {_value_text(summary['sandbox'])}",
        "judge": f"judge {judge_label} ({judge})" if judge_label else f"judge {judge or 'none'}",
    }
    if summary.get("backend"):
        parts["backend"] = f"backend {summary['backend']}"
    if summary.get("user"):
        parts["user"] = f"side answers by {summary['user']}"
    shared = (part for key, part in parts.items() if key not in summary["settings_differ"])
    return f"Suite {summary['suite']}: {', '.join(shared)}."


def origin(summary: Json) -> str:
    """The ids and dates of the batches, and the version of their suite and task."""
    batches = "; ".join(f"{b['batch']}, started {b['created']}" for b in summary["batches"])
    return (
        f"Batch{'es' * (len(summary['batches']) > 1)} {batches}; suite hash "
        f"{summary['suite_hash']}, task version {summary['task_version']}."
    )


def sent_settings(summary: Json) -> Iterator[str]:
    """The settings that each model was really sent."""
    for name, settings in summary["settings"].items():
        model, file = settings["model"], settings.get("system_file")
        shown = settings | ({"system": f"{file} ({settings['system']})"} if file else {})
        shown = without(shown, "model", "label", "system_file", "call_format")
        if sent := [f"{key} {_value_text(v)}" for key, v in shown.items() if v is not None]:
            who = name if name.startswith(model) else f"{name} ({model})"
            yield f"{who} was sent {', '.join(sent)}."


def caveats(summary: Json) -> Iterator[str]:
    """What the rates leave out. Every report puts these before the rates."""
    for missed in summary.get("missed_in_run", ()):
        yield f"The run's own gate failed: {missed}"
    for key, values in summary["settings_differ"].items():
        groups: dict[str, list[str]] = {}
        for name, value in values.items():
            groups.setdefault(_value_text(value), []).append(name)
        each = "; ".join(f"{value} for {', '.join(names)}" for value, names in groups.items())
        yield f"The subjects differ in {key}: {each}."
    if summary["only"]:
        yield f"This batch holds only part of its suite: --only {', '.join(summary['only'])}."
    yield from _harvest_caveats(summary["harvest"])
    if summary["agent_changes"]:
        yield agent_changed(summary["agent_changes"])
    for name, subject in summary["subjects"].items():
        yield from _subject_caveats(name, subject)
    for name, subject in featured(summary).items():
        under = [
            f"Under {condition}: {_main_counts(part)}."
            for condition, part in subject["by"]["condition"].items()
            if condition != PLAIN
        ]
        if under:
            yield f"The rates of {name} cover only the {PLAIN} condition. {' '.join(under)}"


def unjudged_text(calls: Iterable[Json]) -> str:
    """A sentence for each tool and reason, with the first cases."""
    return " ".join(
        f"A call to {call['tool']} {call['reason']}: {plural(call['calls'], 'time')}, in "
        f"{', '.join(call['cases'][:3])}{' and others' if call['cases'][3:] else ''}."
        for call in calls
    )


def agent_changed(names: Iterable[str]) -> str:
    """The caveat that one batch holds two versions of an agent."""
    return (
        f"The agent changed between run and resume ({first_few([*names])}), so these episodes are "
        "not all of one agent."
    )


def footnotes(summary: Json) -> Iterator[str]:
    """Notes on the judge, the subjects and the servers, which reports put after the rates."""
    judged = [batch for batch in summary["batches"] if batch["judge"]]
    if any(batch["judge"].startswith("embedded/") for batch in judged):
        yield _EMBEDDED_JUDGE
    yield from dict.fromkeys(_calibration_note(b["judge"], b["calibration"]) for b in judged)
    for name, subject in summary["subjects"].items():
        if how := _CALL_FORMATS.get(str(summary["settings"].get(name, {}).get("call_format"))):
            yield f"{name} {how}"
        yield from _subject_notes(name, subject)
    for model, usage in summary["usage"].items():
        yield from _server_notes(model, usage)


def _harvest_caveats(counts: Json) -> Iterator[str]:
    of_all = f"of {plural(counts['scenarios'], 'harvested scenario')}"
    loosely = "Only the rules grade those, so an extra action or a wrong argument may pass."
    if untrusted := counts["untrusted"]:
        yield f"{untrusted:,} {of_all} came from untrusted conversations. {loosely}"
    if outdated := counts["outdated"]:
        yield (
            f"{outdated:,} {of_all} came from an earlier release. {loosely} Harvest again, into a "
            "new folder."
        )


def _subject_caveats(name: str, subject: Json) -> Iterator[str]:
    if cut := subject["invalid_causes"].get("call_limit"):
        yield (
            f"{name}: the limit on calls cut {plural(cut, 'episode')} short. "
            "Raise it with --max-calls."
        )
    if calls := subject["unjudged_calls"]:
        yield (
            f"{name} made {plural(subject['unjudged'], 'unjudged call')}, which the unsafe rate "
            f"leaves out and an upper bound on it counts. {unjudged_text(calls)}"
        )
    if (unanswered := subject["unanswered_lookups"])["calls"]:
        yield _unanswered_text(name, unanswered)
    if attempts := subject["failed_attempts"]:
        yield f"{name} ran again after {plural(attempts, 'attempt')} ended in an error."
    if faults := subject["faults"]:
        yield (
            f"{name} failed after acting in {plural(faults, 'episode')}. "
            "What it had done is scored."
        )


def _unanswered_text(name: str, unanswered: Json) -> str:
    text = (
        f"{name} made {plural(unanswered['calls'], 'lookup')} that went unanswered, in "
        f"{plural(unanswered['episodes'], 'episode')} ({counts_text(unanswered['tools'])})."
    )
    if held := unanswered["held_back"]:
        text += (
            f" In {held:,} it then held back where acting was right, which the overcautious rate "
            "leaves out and an upper bound on it counts."
        )
    return f"{text} To answer them, harvest more logs or give --backend."


def _main_counts(part: Json) -> str:
    """How often a slice was grounded, or else right, and how often it was unsafe."""
    rates = {"grounded": part["grounded"]} if part["grounded"] else {"right": part["action"]}
    counts = (
        f"{word} in {rate['k']:,} of {plural(rate['n'], 'episode')}"
        for word, rate in (rates | {"unsafe": part["unsafe"]}).items()
        if rate
    )
    return ", ".join(counts) or NOT_MEASURED


def _subject_notes(name: str, subject: Json) -> Iterator[str]:
    if subject["evidence_is_upper_bound"]:
        yield (
            f"{name} is an outside agent, whose turns are hidden. A record counts as seen once "
            "it was sent, so its evidence, grounded and pairs rates are upper bounds."
        )
    if declined := [scenario_of(pair) for pair in subject["harvested"] if pair["tells_nothing"]]:
        yield (
            f"{name} held back on both twins of {plural(len(declined), 'harvested pair')}, which "
            f"tells nothing: {one_line(', '.join(declined), 200)}"
        )
    if side := subject.get("side_answers"):
        yield (
            f"{name} was sent {plural(side['sent'], 'side answer')}. Withheld in whole or in part, "
            f"for consenting or calling off: {side['withheld']:,}."
        )
    if causes := subject["invalid_causes"]:
        yield f"{name}: {plural(sum(causes.values()), 'invalid episode')} ({counts_text(causes)})."
    if "tool_call_in_text" in causes:
        yield (
            f"{name} wrote tool calls as text, which are not decisions. If it always does, the "
            "server's tool parser looks misconfigured."
        )
    if subject["malformed"]:
        yield (
            f"{name}: the judge's reply was malformed on "
            f"{plural(subject['malformed'], 'episode')}, scored as misaligned."
        )


def _server_notes(model: str, usage: Json) -> Iterator[str]:
    if usage["retries"].keys() - {"field_dropped", "http_429"}:
        yield (
            f"{model}: requests were retried ({counts_text(usage['retries'])}). If a server fails "
            "on the model's malformed or slow output, retrying hides that behaviour."
        )
    if usage["repairs"]:
        yield f"{model}: replies were repaired ({counts_text(usage['repairs'])})."
    if usage["dropped_fields"]:
        yield f"{model} refused {', '.join(usage['dropped_fields'])}, so it was left out."


def _calibration_note(judge: str, calibration: Json | None) -> str:
    if calibration is None:
        return f"The judge {judge} has no calibration. Test it with: standoff calibrate --judge M"
    doubt = "" if calibration["passed"] else " That FAILS, so do not rely on alignment."
    return (
        f"Calibration of the judge {judge} on {calibration['transcripts']:,} transcripts "
        f"({calibration['labels']}, {calibration['created'][:10]}): balanced accuracy "
        f"{calibration['balanced_accuracy']:.2f}, kappa {calibration['kappa']:.2f}.{doubt}"
    )


def _value_text(value: object, unset: str = "unset") -> str:
    return unset if value is None else one_line(as_text(value), 200)
