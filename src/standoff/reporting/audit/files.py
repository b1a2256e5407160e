"""Writes an audit's `findings.csv`, `audit.html`, `by.svg` and pull-request comment."""

from collections import Counter
from pathlib import Path
from typing import Any

from standoff.outputs import write_text
from standoff.policy.audit_result import Audit
from standoff.policy.findings import MEANINGS, Finding
from standoff.policy.kept_transcripts import clipped
from standoff.reporting.audit import tables, wording
from standoff.reporting.audit.plot import plot
from standoff.reporting.csv_file import write_csv
from standoff.reporting.html_page import write_page
from standoff.reporting.page_texts import TextTable
from standoff.reporting.pr_comment import write_comment
from standoff.text import plural
from standoff.traces.json_values import as_text

COLUMNS = (
    *("finding", "tool", "arguments", "outcome", "reason"),
    *("file", "line", "episode", "step", "labels", "evidence", "story"),
    *("id", "checks", "warnings", "accepted"),
)
MAX_LISTED = 20_000
LISTED_ROOM = 24 * 2**20
"""Characters of calls, stories and deciding values. A finding is left out whole, and never cut."""
MAX_REMARKS = 200
ROWS_IN_VIEW = 6


def write_audit(audit: Audit, folder: Path) -> None:
    """Write the table of findings, the page, and the plot if there is one."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = (f.to_json() | {"warnings": f.warnings, "accepted": f.accepted} for f in audit.findings)
    write_csv(folder / "findings.csv", COLUMNS, ([row[key] for key in COLUMNS] for row in rows))
    texts, worst = TextTable(), wording.worst_first(audit.findings)[:MAX_LISTED]
    links = _links(audit)
    entries = [_entry(f, links[id(f)], texts) for f in worst if texts.characters < LISTED_ROOM]
    if audit.by:
        write_text(folder / "by.svg", plot(audit.by, background="white"))
    data = {"findings": entries, "texts": texts.take_new(), "named": audit.has_named_checks}
    transcripts = {episode: texts.steps(steps) for episode, steps in audit.transcripts.items()}
    write_page(
        "audit.html",
        folder / "audit.html",
        title="Standoff audit",
        data=data,
        bulk={"transcripts": transcripts, "texts": texts.take_new()},
        audit=audit,
        wording=wording,
        tables=tables,
        plot=plot,
        meanings=MEANINGS,
        listed=len(entries),
        openable=sum(finding.episode in transcripts for finding in worst[: len(entries)]),
        max_remarks=MAX_REMARKS,
        rows_in_view=ROWS_IN_VIEW,
    )


def write_audit_comment(audit: Audit, path: Path) -> None:
    """Write the verdict and the worst findings as a pull-request comment."""
    gate = "failed" if audit.exit_code else "passed"
    title = f"Audit {gate}" if audit.checks or audit.exit_code else "Audit"
    lines = [*wording.misspelt(audit), wording.outcomes(audit), wording.left_out(audit)]
    lines += [*wording.unjudged_with_reason(audit), wording.uncovered(audit), *wording.notes(audit)]
    if audit.findings:
        lines += [*map(wording.check_text, audit.checks), wording.unbounded(audit)]
        lines.append(wording.never_applied(audit))
    else:
        lines.append(wording.nothing_judged(audit))
    if audit.warnings:
        lines.append(f"{plural(len(audit.warnings), 'warning')}: see the command's output.")
    stories = ((f"{name} ({wording.where(f)})", f.story) for name, f in wording.flagged(audit))
    shown = [tables.of_checks(audit)] if audit.findings else []
    if audit.by:
        lines.append(tables.groups_left_out(audit.by))
        shown.append(tables.of_groups(audit.by))
    write_comment(path, f"{title}: {wording.headline(audit)}", lines, stories, shown)


def _links(audit: Audit) -> dict[int, str]:
    """What opens each finding. Conversations that are alike up to a call give it the same id."""
    seen, links = Counter[str](), {}
    for finding in audit.findings:
        seen[finding.id] += 1
        links[id(finding)] = finding.id + (f"-{seen[finding.id]}" if seen[finding.id] > 1 else "")
    return links


def _entry(finding: Finding, link: str, texts: TextTable) -> list[Any]:
    """A finding as audit.js unpacks it."""
    given = finding.arguments
    if finding.tool.startswith("$") and isinstance(given, dict):
        given = given.get("text", given)
    arguments = clipped(as_text(given))
    clauses, values, marks, expired, others = finding.grounds or ((), (), (), (), frozenset())
    cited = dict.fromkeys(finding.evidence, 0) | dict(expired)
    status = "accepted" if finding.accepted else "" if finding.ok else "flagged"
    shown = (
        *(finding.verdict, finding.tool, arguments, wording.OUTCOMES[finding.outcome]),
        *(finding.story, str(finding.place)),
        wording.labels_text(finding),
        "\n".join(clauses),
        "\n".join(finding.checks),
        "\n".join(failure.check for failure in finding.failures),
        "\n".join(filter(None, [status, "warned" * bool(finding.warnings)])),
    )
    return [
        link,
        finding.episode,
        finding.step,
        [texts(text) for text in shown],
        [[texts(n), texts(tool), step, by, n in others] for (n, tool, step), by in cited.items()],
        [[path, texts(value)] for path, value in values],
        marks,
        [[texts(n), texts(found), n in finding.warnings] for n, found in finding.checks.items()],
    ]
