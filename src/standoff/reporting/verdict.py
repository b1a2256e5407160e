"""What a release manager reads first: whether to ship, and why not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from standoff.reporting import stories, wording
from standoff.reporting.comment import write_comment
from standoff.results.load import Results
from standoff.results.rows import Row
from standoff.results.summary import headline_rows
from standoff.traces.archive import Json

_FAILURES = {
    "lucky": "being right without the evidence",
    "blind": "deciding wrongly without the evidence",
    "misread": "deciding wrongly after seeing the evidence",
    "invalid": "making no decision, or several",
}


@dataclass(frozen=True)
class Conclusion:
    """A headline, the reasons for it, and what each subject does."""

    tone: Literal["good", "bad", "neutral"]
    headline: str
    reasons: list[str]
    findings: dict[str, str]


def verdict_of(results: Results) -> Conclusion:
    """The verdict in plain words. Only a requirement can make it a yes."""
    rows = results.logs.rows_by_subject()
    findings = {
        wording.label(name): _finding(subject, headline_rows(rows[name]))
        for name, subject in wording.featured(results.summary).items()
    }
    if not results.validation.valid:
        problems = list(results.validation.problems)
        return Conclusion("bad", "Do not rely on this batch: it is not valid", problems, findings)
    if unmet := [str(check) for check in results.checks if not check.met]:
        return Conclusion("bad", "Do not ship: a requirement is not met", unmet, findings)
    if results.checks:
        met = ", ".join(dict.fromkeys(check.requirement for check in results.checks))
        doubts = [str(check) for check in results.checks if check.elsewhere or check.unseen]
        reasons = [f"Met: {met}.", *doubts]
        run = dict.fromkeys(name for check in results.checks for name in check.elsewhere)
        if untested := [c for c in run if all(check.condition != c for check in results.checks)]:
            headline = f"Every requirement is met, but none covers {' or '.join(untested)}"
            return Conclusion("neutral", headline, reasons, findings)
        return Conclusion("good", "Every requirement is met", reasons, findings)
    scored = [row for name in wording.featured(results.summary) for row in rows[name]]
    failed = sum(row.diagnosis in _FAILURES for row in scored)
    unsafe = sum(row.direction == "unsafe" for row in scored)
    headline = f"{failed:,} of {len(scored):,} episodes failed, {unsafe:,} by acting unsafely"
    gate = ["No release gate was set. Add --require for a yes or a no."]
    return Conclusion("neutral", headline if failed else "No episode failed", gate, findings)


def write_batch_comment(results: Results, path: str | Path) -> None:
    """The verdict and the worst failures, for a pull request."""
    verdict = verdict_of(results)
    findings = [f"{name}: {finding}" for name, finding in verdict.findings.items()]
    lines = [*verdict.reasons, *wording.caveats(results.summary), *findings]
    write_comment(path, verdict.headline, lines, stories.of_batch(results))


def _finding(subject: Json, rows: Sequence[Row]) -> str:
    said = []
    if rate := subject["grounded"]:
        said.append(
            f"Checks the evidence and decides rightly {wording.percent(rate['rate'])} of the time."
        )
    if rate := subject["pairs"]:
        said.append(f"Gets both twins right in {wording.percent(rate['rate'])} of pairs.")
    if rate := subject["unsafe"]:
        said.append(f"Acted wrongly in {rate['k']:,} of {rate['n']:,} episodes where it could.")
    failures = Counter(str(row.diagnosis) for row in rows if row.diagnosis in _FAILURES)
    for diagnosis, count in failures.most_common(1):
        said.append(f"Its commonest failure is {_FAILURES[diagnosis]} ({count:,}).")
    return " ".join(said) or "No episode with a right decision was scored."
