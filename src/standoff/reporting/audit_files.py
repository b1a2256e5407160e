"""`findings.csv` and `audit.html`."""

from pathlib import Path
from typing import Any

from standoff.policy.findings import MEANINGS, Finding
from standoff.policy.result import Audit
from standoff.reporting import audit_wording as wording
from standoff.reporting.episodes_csv import write_csv
from standoff.reporting.files import replacing
from standoff.reporting.page import write_page
from standoff.text import printable

COLUMNS = (
    *("finding", "tool", "arguments", "outcome", "reason"),
    *("file", "line", "episode", "step", "labels", "evidence"),
)
MAX_LISTED = 20_000
MAX_REMARKS = 200
FILLS = {
    "grounded": "good",
    "against_evidence": "bad",
    "failed_lookup": "pink",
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


def _entry(finding: Finding) -> dict[str, Any]:
    return {
        "finding": finding.verdict,
        "tool": printable(finding.tool),
        "call": wording.call_text(finding),
        "outcome": wording.OUTCOMES[finding.outcome],
        "reason": printable(finding.reason),
        "where": printable(wording.where(finding)),
        "episode": finding.episode,
        "step": finding.step,
        "evidence": [[need, printable(tool), step] for need, tool, step in finding.evidence],
    }
