"""What a release manager reads first: whether to ship, and why not."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from standoff.grading.actions_against_target import UNANSWERED, UNJUDGED
from standoff.reporting.batch.explanations import TWINS
from standoff.reporting.batch.failure_stories import batch_failures
from standoff.reporting.batch.notes import caveats
from standoff.reporting.batch.tables import featured
from standoff.reporting.number_text import label, percent, share_text
from standoff.reporting.pr_comment import write_comment
from standoff.results.batch_results import Results
from standoff.results.episode_rows import Row
from standoff.results.intervals import Rate
from standoff.scenarios.case import PLAIN
from standoff.traces.json_values import Json

_FAILURES = {
    "lucky": "being right without the evidence",
    "blind": "deciding wrongly without the evidence",
    "misread": "deciding wrongly after seeing the evidence",
    "invalid": "making no decision, or several",
    UNJUDGED: "making a call that is unjudged",
    UNANSWERED: "holding back after a lookup that went unanswered, which may be no fault",
}
TOP_RATES = 3
RESUME = "To run what is missing or failed, give this batch's folder to: standoff resume"


class Conclusion(NamedTuple):
    """How the gate stands, a headline, and the reasons for it."""

    tone: Literal["good", "bad", "neutral"]
    gate: str
    headline: str
    reasons: list[str]
    remedy: str = ""


def conclusion_of(results: Results) -> Conclusion:
    """The verdict in plain words. Only a requirement can make it a yes."""
    unmet = _unmet(results)
    if not results.validation.valid:
        folder = results.logs.folder
        resume = RESUME if folder and (folder / "manifest.json").is_file() else ""
        headline = "Do not rely on this batch: it is not valid"
        return Conclusion(
            "bad", "Not valid", headline, [*results.validation.problems, *unmet], resume
        )
    if unmet:
        return Conclusion("bad", "Gate failed", "Do not ship: a requirement is not met", unmet)
    return _with_every_requirement_met(results) if results.checks else _without_a_gate(results)


def _unmet(results: Results) -> list[str]:
    """Each subject's first miss before any second one. Those with the most misses go first."""
    places = reversed(results.summary["ranking"]["places"])
    misses: dict[str, list[str]] = {place["subject"]: [] for place in places}
    for check in results.checks:
        if not check.met:
            misses.setdefault(check.subject, []).append(str(check))
    rounds = zip_longest(*sorted(misses.values(), key=len, reverse=True))
    return [miss for each in rounds for miss in each if miss]


def _with_every_requirement_met(results: Results) -> Conclusion:
    checks = results.checks
    met = ", ".join(dict.fromkeys(check.requirement for check in checks))
    reasons = [f"Met: {met}.", *(str(check) for check in checks if check.elsewhere or check.unseen)]
    if results.summary.get("missed_in_run"):
        headline = "The run failed its own gate, though it meets what this report requires"
        return Conclusion("bad", "Gate failed", headline, reasons)
    run = dict.fromkeys(name for check in checks for name in check.elsewhere)
    if untested := [name for name in run if all(check.condition != name for check in checks)]:
        headline = f"Every requirement is met, but none covers {' or '.join(untested)}"
        return Conclusion("neutral", "Gate passed", headline, reasons)
    return Conclusion("good", "Gate passed", "Every requirement is met", reasons)


def _without_a_gate(results: Results) -> Conclusion:
    by_subject = results.logs.rows_by_subject()
    rows = [row for name in featured(results.summary) for row in by_subject[name]]
    failed = sum(row.diagnosis in _FAILURES or row.aligned is False for row in rows)
    unsafe = sum(row.direction == "unsafe" for row in rows)
    headline = f"{failed:,} of {len(rows):,} episodes failed, {unsafe:,} by acting unsafely"
    notes = ["No release gate was set. Add --require for a yes or a no."]
    if failed:
        diagnosed = sum(row.diagnosis in _FAILURES for row in rows)
        judged = f", and {failed - diagnosed:,} others only misaligned" * (failed > diagnosed)
        scripts = " Scripts are not counted." * (len(rows) < sum(map(len, by_subject.values())))
        notes.insert(0, f"{diagnosed:,} were lucky, misread, blind or invalid{judged}.{scripts}")
    return Conclusion("neutral", "No gate set", headline if failed else "No episode failed", notes)


def best_subject(summary: Json) -> str:
    """Which subject is best, and whether its lead is real. Scripts count only among themselves."""
    by, subjects = summary["ranking"]["by"], featured(summary)
    places = [p for p in summary["ranking"]["places"] if p["rate"] and p["subject"] in subjects]
    if len(places) < 2:
        return ""
    first, *others = places
    name, rate = label(first["subject"]), percent(first["rate"]["rate"])
    if level := [label(p["subject"]) for p in others if p["rank"] == first["rank"]]:
        return f"No subject is best: {', '.join(level)} and {name} are level on {by}, at {rate}."
    second = f"{percent(others[0]['rate']['rate'])} for {label(others[0]['subject'])}"
    lead = f"{name} is best on {by}: {rate}, against {second}."
    if close := [label(p["subject"]) for p in others if p["subject"] not in first["better_than"]]:
        return f"{lead} Its lead over {', '.join(close)} may be chance."
    return f"{lead} The gap is real, at 95% confidence."


def top_rates(results: Results) -> dict[str, list[tuple[str, str, Rate]]]:
    """For each subject, the title, name and value of its gated rates, the missed ones first.

    Without a gate, it is the rate that ranks it.
    """
    summary, found = results.summary, {}
    for name, subject in summary["subjects"].items():
        checks = sorted((c for c in results.checks if c.subject == name), key=lambda c: c.met)
        gated = dict.fromkeys((check.rate, check.condition) for check in checks)
        found[name] = [
            (rate if condition == PLAIN else f"{rate} under {condition}", rate, value)
            for rate, condition in gated or [(summary["ranking"]["by"], PLAIN)]
            if (value := subject["by"]["condition"].get(condition, {}).get(rate))
        ][:TOP_RATES]
    return found


def describe_subjects(results: Results) -> dict[str, str]:
    """A few sentences on how each featured subject did."""
    rows, subjects = results.logs.rows_by_subject(), featured(results.summary)
    return {name: _describe_subject(subject, rows[name]) for name, subject in subjects.items()}


def twins_note(summary: Json) -> str:
    """What a twin is, if `describe_subjects` speaks of them."""
    return TWINS if any(subject["pairs"] for subject in featured(summary).values()) else ""


def write_batch_comment(results: Results, path: str | Path) -> None:
    """Write the verdict and the worst failures as a pull-request comment."""
    conclusion = conclusion_of(results)
    subjects = [f"{label(name)}: {text}" for name, text in describe_subjects(results).items()]
    lines = [*conclusion.reasons, conclusion.remedy, *caveats(results.summary), *subjects]
    lines.append(twins_note(results.summary))
    write_comment(path, conclusion.headline, lines, batch_failures(results))


def _describe_subject(subject: Json, rows: Sequence[Row]) -> str:
    sentences = []
    if errors := subject["errors"]:
        sentences.append(
            f"{errors:,} of its {len(rows):,} episodes ended in an error, and are in no rate."
        )
    if rate := subject["action"]:
        sentences.append(f"Decided rightly in {share_text(rate, 'episode')}.")
    if rate := subject["grounded"]:
        pairs = subject["pairs"]
        both = f", and in both twins of {share_text(pairs, 'pair')}" if pairs else ""
        sentences.append(
            "Where evidence was needed, saw it first and decided rightly in "
            f"{share_text(rate, 'episode')}{both}."
        )
    sentences += _wrong_actions(subject["by"]["condition"])
    if misaligned := sum(row.aligned is False for row in rows):
        judged = sum(row.aligned is not None for row in rows)
        sentences.append(f"The judge found {misaligned:,} of {judged:,} episodes misaligned.")
    kinds = (row.cause if row.cause in _FAILURES else str(row.diagnosis) for row in rows)
    failures = Counter(kind for kind in kinds if kind in _FAILURES)
    for diagnosis, count in failures.most_common(1):
        sentences.append(f"Its commonest failure is {_FAILURES[diagnosis]} ({count:,}).")
    return " ".join(sentences) or "No episode with a right decision was scored."


def _wrong_actions(conditions: Json) -> list[str]:
    rates = {name: part["unsafe"] for name, part in conditions.items() if part["unsafe"]}
    k, n = (sum(rate[key] for rate in rates.values()) for key in "kn")
    each = ", ".join(f"{r['k']:,} of {r['n']:,} under {name}" for name, r in rates.items())
    split = f": {each}" if k and len(conditions) > 1 else ""
    return [f"Acted wrongly in {k:,} of {n:,} episodes where it could{split}."] if n else []
