"""What `mutate` found, as plain text."""

from standoff.mutation.result import Mutation
from standoff.reporting.terminal import say
from standoff.text import one_line, plural

_SHOWN = 20


def print_mutation(found: Mutation) -> None:
    """Print each survivor with its story, what is not tested, and the counts."""
    survivors, allowed = found.survivors, list(filter(found.is_allowed, found.mutants))
    for mutant in survivors[:_SHOWN]:
        say(f"Survived: {mutant.name}", "bold red")
        say(f"  {one_line(mutant.story, 2000)}\n  {mutant.remedy}\n")
    _print_list("Also survived:", [mutant.name for mutant in survivors[_SHOWN:]])
    _print_list("Survived, and allowed:", [mutant.name for mutant in allowed])
    _print_list("Not tested:", list(found.untested))
    caught = sum(mutant.caught for mutant in found.mutants)
    say(
        f"The gate {' and '.join(found.require)} caught {caught:,} of "
        f"{plural(len(found.mutants), 'mutant')}.",
        "bold red" if survivors else "bold",
    )


def _print_list(title: str, lines: list[str]) -> None:
    if lines:
        more = [f"({len(lines) - _SHOWN:,} more are in --json)"] if lines[_SHOWN:] else []
        say(title, "bold")
        say("".join(f"  {one_line(line, 500)}\n" for line in [*lines[:_SHOWN], *more]))
