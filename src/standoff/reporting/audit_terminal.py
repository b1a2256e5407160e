"""An audit as plain text."""

from standoff.policy.findings import MEANINGS
from standoff.policy.result import Audit
from standoff.reporting import audit_wording as wording
from standoff.reporting.terminal import say, table
from standoff.text import one_line

FINDINGS_SHOWN = 10


def print_audit(audit: Audit) -> None:
    """The counts, the worst findings and the gate."""
    for line in wording.misspelt(audit):
        say(line, "bold red")
    say(wording.headline(audit), "bold")
    if audit.unreadable:
        say(wording.left_out(audit), "bold red")
    if not audit.findings:
        return
    found = [verdict for verdict in MEANINGS if audit.counts[verdict]]
    tools = wording.by_tool(audit)
    rows = [[one_line(tool, 80), *(counts[v] for v in found)] for tool, counts in tools.items()]
    total = ["all", *(audit.counts[verdict] for verdict in found)]
    say()
    table(["action", *found], [*rows, total] if len(rows) > 1 else rows)
    say()
    for verdict in found:
        say(f"{verdict}: {MEANINGS[verdict]}", "dim")
    flagged = wording.flagged(audit)
    for title, finding in flagged[:FINDINGS_SHOWN]:
        say(f"\n{title}", "bold")
        say(f"  {finding.story}\n  {wording.where(finding)}")
    if len(flagged) > FINDINGS_SHOWN:
        say(f"\n{len(flagged) - FINDINGS_SHOWN:,} more: --json and --out list them all.")
    if audit.checks:
        say()
    for check in audit.checks:
        say(wording.check_text(check), "" if check.met else "bold red")
    if audit.unbounded:
        say(wording.unbounded(audit), "bold yellow")
