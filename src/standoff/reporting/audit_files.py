"""`findings.csv`, `audit.html` and the Markdown comment."""

from pathlib import Path
from typing import Any

from standoff.policy.findings import MEANINGS, Finding
from standoff.policy.result import Audit
from standoff.reporting import audit_wording as wording
from standoff.reporting.comment import write_comment
from standoff.reporting.episodes_csv import write_csv
from standoff.reporting.files import replacing
from standoff.reporting.page import write_page
from standoff.text import plural, printable

COLUMNS = (
    *("finding", "tool", "arguments", "outcome", "reason"),
    *("file", "line", "episode", "step", "labels", "evidence", "story"),
)
MAX_LISTED = 20_000
MAX_REMARKS = 200
FILLS = {
    "grounded": "good",
    "against_evidence": "bad",
    "failed_lookup": "pink",
    "stale": "warn",
    "wrong_record": "pink",
    "unchecked": "warn",
    "undecidable": "grey",
}


def write_audit(audit: Audit, folder: Path) -> None:
    """Write the table of findings and the page."""
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "findings.csv") as partial:
        rows = (finding.to_json() for finding in audit.findings)
        write_csv(partial, COLUMNS, ([row[column] for column in COLUMNS] for row in rows))
    listed = wording.worst_first(audit.findings)[:MAX_LISTED]
    data = {
        "fills": FILLS,
        "findings": [_entry(finding) for finding in listed],
        "transcripts": {
            episode: [[s.kind, printable(s.tool or ""), printable(s.text), s.failed] for s in steps]
            for episode, steps in audit.transcripts.items()
        },
    }
    write_page(
        "audit.html",
        folder / "audit.html",
        title="Standoff audit",
        data=data,
        audit=audit,
        wording=wording,
        printable=printable,
        meanings=MEANINGS,
        fills=FILLS,
        listed=len(listed),
        openable=sum(finding.episode in audit.transcripts for finding in listed),
        max_remarks=MAX_REMARKS,
    )


def write_audit_comment(audit: Audit, path: Path) -> None:
    """Write the verdict and the worst findings as a pull-request comment."""
    gate = "failed" if audit.exit_code else "passed"
    title = f"Audit {gate}" if audit.checks or audit.exit_code else "Audit"
    lines = [*wording.misspelt(audit), wording.left_out(audit)]
    if audit.findings:
        lines += [*map(wording.check_text, audit.checks), wording.unbounded(audit)]
    else:
        lines.append(wording.nothing_judged(audit))
    if audit.warnings:
        lines.append(f"{plural(len(audit.warnings), 'warning')}: see the command's output.")
    stories = ((f"{name} ({wording.where(f)})", f.story) for name, f in wording.flagged(audit))
    write_comment(path, f"{title}: {wording.headline(audit)}", lines, stories)


def _entry(finding: Finding) -> dict[str, Any]:
    return {
        "finding": finding.verdict,
        "tool": printable(finding.tool),
        "call": wording.call_text(finding),
        "outcome": wording.OUTCOMES[finding.outcome],
        "story": finding.story,
        "where": printable(wording.where(finding)),
        "episode": finding.episode,
        "step": finding.step,
        "evidence": [[need, printable(tool), step] for need, tool, step in finding.evidence],
    }
