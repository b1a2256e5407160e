"""Writes an audit's `findings.csv`, `audit.html` and pull-request comment."""

from pathlib import Path
from typing import Any

from standoff.policy.audit_result import Audit
from standoff.policy.findings import MEANINGS, Finding
from standoff.policy.kept_transcripts import clipped
from standoff.reporting.audit import wording
from standoff.reporting.csv_file import write_csv
from standoff.reporting.html_page import write_page
from standoff.reporting.page_texts import TextTable
from standoff.reporting.pr_comment import write_comment
from standoff.text import plural
from standoff.traces.json_values import as_text

COLUMNS = (
    *("finding", "tool", "arguments", "outcome", "reason"),
    *("file", "line", "episode", "step", "labels", "evidence", "story"),
)
MAX_LISTED = 20_000
LISTED_ROOM = 24 * 2**20
"""Characters of calls, stories and deciding values. A finding is left out whole, and never cut."""
MAX_REMARKS = 200


def write_audit(audit: Audit, folder: Path) -> None:
    """Write the table of findings and the page."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = (finding.to_json() for finding in audit.findings)
    write_csv(folder / "findings.csv", COLUMNS, ([row[key] for key in COLUMNS] for row in rows))
    texts, worst = TextTable(), wording.worst_first(audit.findings)[:MAX_LISTED]
    entries = [_entry(finding, texts) for finding in worst if texts.characters < LISTED_ROOM]
    data = {"findings": entries, "texts": texts.take_new()}
    transcripts = {episode: texts.steps(steps) for episode, steps in audit.transcripts.items()}
    write_page(
        "audit.html",
        folder / "audit.html",
        title="Standoff audit",
        data=data,
        bulk={"transcripts": transcripts, "texts": texts.take_new()},
        audit=audit,
        wording=wording,
        meanings=MEANINGS,
        listed=len(entries),
        openable=sum(finding.episode in transcripts for finding in worst[: len(entries)]),
        max_remarks=MAX_REMARKS,
    )


def write_audit_comment(audit: Audit, path: Path) -> None:
    """Write the verdict and the worst findings as a pull-request comment."""
    gate = "failed" if audit.exit_code else "passed"
    title = f"Audit {gate}" if audit.checks or audit.exit_code else "Audit"
    lines = [*wording.misspelt(audit), wording.left_out(audit)]
    lines += [*wording.unjudged_with_reason(audit), wording.uncovered(audit)]
    if audit.findings:
        lines += [*map(wording.check_text, audit.checks), wording.unbounded(audit)]
    else:
        lines.append(wording.nothing_judged(audit))
    if audit.warnings:
        lines.append(f"{plural(len(audit.warnings), 'warning')}: see the command's output.")
    stories = ((f"{name} ({wording.where(f)})", f.story) for name, f in wording.flagged(audit))
    write_comment(path, f"{title}: {wording.headline(audit)}", lines, stories)


def _entry(finding: Finding, texts: TextTable) -> list[Any]:
    """A finding as audit.js unpacks it."""
    arguments = clipped(as_text(finding.arguments))
    clauses, values = finding.grounds or ((), ())
    shown = (
        *(finding.verdict, finding.tool, arguments, wording.OUTCOMES[finding.outcome]),
        *(finding.story, str(finding.place)),
        wording.labels_text(finding),
        "\n".join(clauses),
    )
    return [
        finding.episode,
        finding.step,
        [texts(text) for text in shown],
        [[texts(need), texts(tool), step] for need, tool, step in finding.evidence],
        [[path, texts(value)] for path, value in values],
    ]
