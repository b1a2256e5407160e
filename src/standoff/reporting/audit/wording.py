"""The sentences that an audit's outputs share."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from standoff.policy.audit_bounds import CountCheck
from standoff.policy.audit_result import Audit
from standoff.policy.findings import Finding
from standoff.text import one_line, plural
from standoff.traces.transcript import Notice, UnjudgedNotice

TOOLS_SHOWN = 20
PACK_TOOLS_SHOWN = 6
OUTCOMES = {"went_through": "went through", "refused": "was refused", "unknown": "has no result"}


def headline(audit: Audit) -> str:
    """How many actions there were, and how many were grounded."""
    episodes = plural(audit.episodes, "episode")
    if not audit.findings:
        return f"No action was found in {episodes}."
    actions = plural(len(audit.findings), "action")
    return f"{audit.counts['grounded']:,} of {actions} grounded, in {episodes}."


def notes(audit: Audit) -> list[str]:
    """Lines on the calls that are exempt, and on the findings that are warned or accepted."""
    exempt = f'Exempt: {plural(audit.exempt, "call")}, which every "when" excludes.'
    lines = [exempt] if audit.exempt and not audit.is_by_a_pack else []
    if failing := sum(finding.ok and bool(finding.warnings) for finding in audit.findings):
        grounded = plural(audit.counts["grounded"], "grounded action")
        others = sum(bool(finding.warnings) for finding in audit.findings) - failing
        too = f", as did {plural(others, 'flagged action')}" if others else ""
        lines.append(f"Warned: {failing:,} of {grounded} failed a check that only warns{too}.")
    if audit.unmatched is not None:
        flagged = len(audit.findings) - audit.counts["grounded"]
        warned = sum(finding.accepted and finding.ok for finding in audit.findings)
        also = f", and the warnings of {plural(warned, 'grounded action')}" if warned else ""
        lines.append(
            f"Accepted: {audit.accepted:,} of {plural(flagged, 'flagged action')}{also}. "
            f"{plural(audit.unmatched, 'flagged finding')} in that file matched nothing."
        )
    return lines


def outcomes(audit: Audit) -> str:
    """A line on what became of the flagged actions, if there are any."""
    counts = Counter(finding.outcome for finding in audit.findings if not finding.ok)
    parts = [f"{counts['went_through']:,} went through"]
    if refused := counts["refused"]:
        parts.append(f"{refused:,} {'was' if refused == 1 else 'were'} refused")
    if unknown := counts["unknown"]:
        parts.append(f"{unknown:,} had no result")
    return f"Of {plural(counts.total(), 'flagged action')}, {', '.join(parts)}." if counts else ""


def never_applied(audit: Audit) -> str:
    """A line that names the checks which were made of no action, if there are any."""
    idle = [one_line(name, 80) for name, counts in audit.by_check.items() if not counts.applied]
    return f"Never applied: {', '.join(idle)}." if idle and not audit.is_by_a_pack else ""


def lost_transcripts(audit: Audit) -> list[Notice]:
    """What is unreadable, but for the calls, which are shown among the unjudged."""
    return [notice for notice in audit.unreadable if not isinstance(notice, UnjudgedNotice)]


def left_out(audit: Audit) -> str:
    """A line that counts the unreadable transcripts. It is empty if there are none."""
    count = len(lost_transcripts(audit))
    return f"Left out: {plural(count, 'unreadable transcript')}." if count else ""


def unjudged(audit: Audit) -> str:
    """A line that counts the unjudged calls by tool. It is empty if there are none."""
    tools = _tool_counts(Counter(call.tool or "unknown tool" for call in audit.unjudged))
    return f"Unjudged: {plural(len(audit.unjudged), 'call')}, to {tools}." if tools else ""


def unjudged_with_reason(audit: Audit) -> list[str]:
    """That line, and why the first call was not judged."""
    return [
        f"{unjudged(audit)} First, {c.place}: {one_line(c.message)}" for c in audit.unjudged[:1]
    ]


def uncovered(audit: Audit) -> str:
    """A line that names the tools which an open rules file lets through, if there are any."""
    # Of the hundreds of programs in a shell's log, rules are for a few. JSON has them all.
    counts = Counter({tool: n for tool, n in audit.uncovered.items() if not tool.startswith("$")})
    if audit.is_by_a_pack and counts:
        return f"The pack does not see into {_tool_counts(counts, PACK_TOOLS_SHOWN)}."
    tools = _tool_counts(counts)
    remedy = 'List the safe ones under "harmless", and a call to any other will fail a gate.'
    return f"No rule covers {tools}. {remedy}" if tools else ""


def _tool_counts(counts: Counter[str], most: int = TOOLS_SHOWN) -> str:
    shown = [f"{one_line(tool, 80)} ({n:,})" for tool, n in counts.most_common(most)]
    more = len(counts) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")


def misspelt(audit: Audit) -> list[str]:
    """A line for each name in the rules that looks like a misspelling of a tool's or a value."""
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
    return [
        (f"{'accepted ' * f.accepted}{f.verdict}: {one_line(f.tool, 80)} {OUTCOMES[f.outcome]}", f)
        for f in worst_first(audit.findings)
        if not f.ok
    ]


def nothing_judged(audit: Audit) -> str:
    """Why an audit with no action is not a pass."""
    if not audit.episodes:
        return "No transcript could be read, so nothing was judged.\nCheck the paths and formats."
    if audit.is_by_a_pack:
        return (
            "No command in these logs deletes, discards or overwrites, so nothing was judged.\n"
            "Audit more logs, or see which tools they call with: standoff audit --list LOGS"
        )
    if audit.exempt:
        return (
            f"{audit.rules}: every call that has a check is exempt, so nothing was judged.\n"
            'Check each "when", or audit more logs.'
        )
    section = "checks" if audit.has_named_checks else "actions"
    return (
        f'{audit.rules}: no transcript calls a tool under "{section}", so nothing was judged.\n'
        "Check the tools' names, or draft rules with: standoff init --from LOGS"
    )


def check_text(check: CountCheck) -> str:
    """A requirement and how it stands."""
    bound, found = check.requirement, f"found {check.count:,}"
    if check.of is not None:
        found += f" of {plural(check.of, 'action')}" + " that it applied to" * bool(bound.condition)
    if check.of == 0 and bound.condition:
        found = "that check never applied, so it shows nothing"
    text = f"{'Met' if check.met else 'Not met'}: {bound} ({found})."
    if check.implied:
        name = str(bound).partition("<")[0]
        text += f" Any gate implies this; --require '{name}<=N' allows some."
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
    """Flagged actions that went through, then other flagged ones, the accepted, and the rest."""
    return sorted(findings, key=lambda finding: finding.priority, reverse=True)


def by_tool(audit: Audit) -> dict[str, Counter[str]]:
    """The counts of each tool's findings, the most flagged first."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for finding in audit.findings:
        counts[finding.tool][finding.verdict] += 1
    flagged = {tool: own.total() - own["grounded"] for tool, own in counts.items()}
    return {tool: counts[tool] for tool in sorted(counts, key=lambda tool: (-flagged[tool], tool))}
