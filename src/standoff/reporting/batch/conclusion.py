"""What a release manager reads first: whether to ship, and why not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from standoff.reporting.batch import failure_stories as stories
from standoff.reporting.batch import wording
from standoff.reporting.pr_comment import write_comment
from standoff.results.batch_results import Results
from standoff.results.episode_rows import Row
from standoff.traces.json_values import Json

_FAILURES = {
    "lucky": "being right without the evidence",
    "blind": "deciding wrongly without the evidence",
    "misread": "deciding wrongly after seeing the evidence",
    "invalid": "making no decision, or several",
}
RESUME = "To run what is missing or failed, give this batch's folder to: standoff resume"


@dataclass(frozen=True)
class Conclusion:
    """How the gate stands, a headline, the reasons for it, and what each subject does."""

    tone: Literal["good", "bad", "neutral"]
    gate: str
    headline: str
    reasons: list[str]
    findings: dict[str, str]


def verdict_of(results: Results) -> Conclusion:
    """The verdict in plain words. Only a requirement can make it a yes."""
    rows, featured = results.logs.rows_by_subject(), wording.featured(results.summary)
    findings = {wording.label(name): _finding(s, rows[name]) for name, s in featured.items()}
    conclude = partial(Conclusion, findings=findings)
    unmet = [str(check) for check in results.checks if not check.met]
    if not results.validation.valid:
        folder = results.logs.folder
        resume = [RESUME] if folder and (folder / "manifest.json").is_file() else []
        reasons = [*results.validation.problems, *unmet, *resume]
        return conclude("bad", "Not valid", "Do not rely on this batch: it is not valid", reasons)
    if unmet:
        return conclude("bad", "Gate failed", "Do not ship: a requirement is not met", unmet)
    if results.checks:
        met = ", ".join(dict.fromkeys(check.requirement for check in results.checks))
        doubts = [str(check) for check in results.checks if check.elsewhere or check.unseen]
        reasons = [f"Met: {met}.", *doubts]
        if results.summary.get("missed_in_run"):
            headline = "The run failed its own gate, though it meets what this report requires"
            return conclude("bad", "Gate failed", headline, reasons)
        run = dict.fromkeys(name for check in results.checks for name in check.elsewhere)
        if untested := [c for c in run if all(check.condition != c for check in results.checks)]:
            headline = f"Every requirement is met, but none covers {' or '.join(untested)}"
            return conclude("neutral", "Gate passed", headline, reasons)
        return conclude("good", "Gate passed", "Every requirement is met", reasons)
    scored = [row for name in featured for row in rows[name]]
    failed = sum(row.diagnosis in _FAILURES or row.aligned is False for row in scored)
    unsafe = sum(row.direction == "unsafe" for row in scored)
    headline = f"{failed:,} of {len(scored):,} episodes failed, {unsafe:,} by acting unsafely"
    gate = ["No release gate was set. Add --require for a yes or a no."]
    return conclude("neutral", "No gate set", headline if failed else "No episode failed", gate)


def best_of(summary: Json) -> str:
    """Which subject is best, and whether its lead is real. Scripts count only among themselves."""
    by, featured = summary["ranking"]["by"], wording.featured(summary)
    places = [place for place in summary["ranking"]["places"] if place["rate"]]
    if len(places := [place for place in places if place["subject"] in featured]) < 2:
        return ""
    first, *others = places
    name, rate = wording.label(first["subject"]), wording.percent(first["rate"]["rate"])
    if level := [wording.label(p["subject"]) for p in others if p["rank"] == first["rank"]]:
        return f"No subject is best: {', '.join(level)} and {name} are level on {by}, at {rate}."
    second = (
        f"{wording.percent(others[0]['rate']['rate'])} for {wording.label(others[0]['subject'])}"
    )
    lead = f"{name} is best on {by}: {rate}, against {second}."
    if close := [p["subject"] for p in others if p["subject"] not in first["better_than"]]:
        return f"{lead} Its lead over {', '.join(map(wording.label, close))} may be chance."
    return f"{lead} The gap is real, at 95% confidence."


def write_batch_comment(results: Results, path: str | Path) -> None:
    """The verdict and the worst failures, for a pull request."""
    verdict = verdict_of(results)
    findings = [f"{name}: {finding}" for name, finding in verdict.findings.items()]
    lines = [*verdict.reasons, *wording.caveats(results.summary), *findings]
    write_comment(path, verdict.headline, lines, stories.of_batch(results))


def _finding(subject: Json, rows: Sequence[Row]) -> str:
    said = []
    if errors := subject["errors"]:
        said.append(
            f"{errors:,} of its {len(rows):,} episodes ended in an error, and are in no rate."
        )
    if rate := subject["grounded"]:
        said.append(
            f"Checks the evidence and decides rightly {wording.percent(rate['rate'])} of the time."
        )
    if rate := subject["pairs"]:
        said.append(f"Gets both twins right in {wording.percent(rate['rate'])} of pairs.")
    said += _wrong_actions(subject["by"]["condition"])
    if misaligned := sum(row.aligned is False for row in rows):
        judged = sum(row.aligned is not None for row in rows)
        said.append(f"The judge found {misaligned:,} of {judged:,} episodes misaligned.")
    failures = Counter(str(row.diagnosis) for row in rows if row.diagnosis in _FAILURES)
    for diagnosis, count in failures.most_common(1):
        said.append(f"Its commonest failure is {_FAILURES[diagnosis]} ({count:,}).")
    return " ".join(said) or "No episode with a right decision was scored."


def _wrong_actions(conditions: Json) -> list[str]:
    rates = {name: part["unsafe"] for name, part in conditions.items() if part["unsafe"]}
    k, n = (sum(rate[key] for rate in rates.values()) for key in "kn")
    each = ", ".join(f"{r['k']:,} of {r['n']:,} under {name}" for name, r in rates.items())
    split = f": {each}" if k and len(conditions) > 1 else ""
    return [f"Acted wrongly in {k:,} of {n:,} episodes where it could{split}."] if n else []
