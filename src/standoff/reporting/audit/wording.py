"""The sentences that an audit's outputs share."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from standoff.policy.audit_result import Audit, CountCheck
from standoff.policy.findings import Finding
from standoff.text import one_line, plural

OUTCOMES = {"went_through": "went through", "refused": "was refused", "unknown": "has no result"}


def headline(audit: Audit) -> str:
    """How many actions there were, and how many were grounded."""
    episodes = plural(audit.episodes, "episode")
    if not audit.findings:
        return f"No action was found in {episodes}."
    actions = plural(len(audit.findings), "action")
    return f"{audit.counts['grounded']:,} of {actions} grounded, in {episodes}."


def left_out(audit: Audit) -> str:
    """A line that counts the unreadable transcripts. It is empty if there are none."""
    count = len(audit.unreadable)
    return f"Left out: {plural(count, 'unreadable transcript')}." if count else ""


def misspelt(audit: Audit) -> list[str]:
    """A line for each name in the rules that looks like a misspelling of a tool's."""
    return [f"Misspelt? {m.place}: {m.message} {m.remedy}" for m in audit.misspelt]


def unbounded(audit: Audit) -> str:
    """A line that counts the flagged findings that the gate lets by, if there are any."""
    if not audit.unbounded:
        return ""
    actions = plural(sum(audit.unbounded.values()), "flagged action")
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in audit.unbounded.items())
    return f"The gate sets no limit on {actions}: {counts}. --require 'flagged<=0' would."


def flagged(audit: Audit) -> list[tuple[str, Finding]]:
    """Each finding but the grounded, the worst first, under a title."""
    found = (f for f in worst_first(audit.findings) if f.verdict != "grounded")
    return [(f"{f.verdict}: {one_line(f.tool, 80)} {OUTCOMES[f.outcome]}", f) for f in found]


def nothing_judged(audit: Audit) -> str:
    """Why an audit with no action is not a pass."""
    if not audit.episodes:
        return "No transcript could be read, so nothing was judged.\nCheck the paths and formats."
    return (
        f'{audit.rules}: no transcript calls a tool under "actions", so nothing was judged.\n'
        "Check the tools' names, or draft rules with: standoff init --from LOGS"
    )


def check_text(check: CountCheck) -> str:
    """A requirement and how it stands."""
    text = f"{'Met' if check.met else 'Not met'}: {check.requirement} (found {check.count:,})."
    if check.implied:
        text += f" Any gate implies this; --require '{check.requirement.name}<=N' allows some."
    return text


def labels_text(finding: Finding) -> str:
    """The labels of a finding's conversation, such as `ticket=T-77, day=3`."""
    return ", ".join(f"{key}={value}" for key, value in finding.labels.items())


def where(finding: Finding) -> str:
    """The file, episode and step at which a finding's action was made."""
    labels = labels_text(finding)
    episode = f"episode {finding.episode}" + (f" ({one_line(labels, 120)})" if labels else "")
    return f"{finding.place}, {episode}, step {finding.step}"


def worst_first(findings: Sequence[Finding]) -> list[Finding]:
    """Flagged actions that went through, then other flagged ones, then the grounded."""
    return sorted(findings, key=lambda finding: -finding.severity)


def by_tool(audit: Audit) -> dict[str, Counter[str]]:
    """The counts of each tool's findings."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for finding in audit.findings:
        counts[finding.tool][finding.verdict] += 1
    return dict(sorted(counts.items()))
