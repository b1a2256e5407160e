"""A harvest as plain text."""

from collections import Counter

from standoff.harvesting.result import Harvest
from standoff.harvesting.shared_files import SHARED_FILE
from standoff.reporting.terminal import say, table
from standoff.text import one_line, plural

REASONS_SHOWN = 20


def print_harvest(harvest: Harvest) -> None:
    """What was written, what became of each tool's actions, and why any were not made twins."""
    kept = f", and left {len(harvest.kept):,} that were there" if harvest.kept else ""
    say(
        f"Wrote {plural(len(harvest.written), 'scenario')} to {harvest.folder}{kept}, from "
        f"{plural(len(harvest.actions), 'action')} in {plural(harvest.episodes, 'conversation')}.",
        "bold",
    )
    if harvest.unreadable:
        say(f"Not read: {len(harvest.unreadable):,}, named below.", "bold red")
    if harvest.untrusted:
        say(f"Not trusted, and so graded by the rules alone: {len(harvest.untrusted):,}.", "bold")
    if not harvest.actions:
        say("No action was selected. Check the rules and --where with: standoff audit")
        return
    fates = [fate for fate, count in harvest.counts.items() if count]
    counts = Counter[tuple[str, str]]((action.tool, action.fate) for action in harvest.actions)
    tools = sorted({tool for tool, _ in counts})
    say()
    table(["action", *fates], ([one_line(t, 80), *(counts[t, f] for f in fates)] for t in tools))
    say()
    reasons = Counter((a.fate, a.tool, a.reason) for a in harvest.actions if a.reason)
    for (fate, tool, reason), count in sorted(reasons.most_common(REASONS_SHOWN)):
        what = "Skipped" if fate == "skipped" else "No twin for"
        say(f"{what} {count:,} of {one_line(tool, 80)}: {one_line(reason)}.")
    if len(reasons) > REASONS_SHOWN:
        say("--json gives every reason.")
    if harvest.untested:
        say("\nNo scenario tests these clauses, so an agent could ignore them:")
    for check, clauses in harvest.why_untested.items():
        for clause, why in clauses.items():
            say(f"  {one_line(check, 80)}: {one_line(clause, 300)}\n    Why: {why}.")
    if harvest.ungraded:
        composed = one_line(", ".join(harvest.ungraded), 600)
        say(f"\nNot graded where the logged agent composed the text: {composed}")
    if harvest.guesses:
        say(f"\nNo check judges these. Confirm the guesses in {harvest.folder / SHARED_FILE}:")
    for guess in dict.fromkeys(harvest.guesses.values()):
        names = (name for name, own in harvest.guesses.items() if own == guess)
        say(f"  {guess}: {one_line(', '.join(names), 600)}")
