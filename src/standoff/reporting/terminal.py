"""Results as plain text and tables. Nothing that is printed is read as markup."""

import os
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from standoff.reporting import load, stories, wording
from standoff.results.load import Results
from standoff.text import printable

STORIES_SHOWN = 5


def console() -> Console:
    """Standard output. When it is piped, tables are as wide as they need to be."""
    out = Console(markup=False, emoji=False, highlight=False)
    if not out.is_terminal and "COLUMNS" not in os.environ:
        out.width = 200
    return out


def say(text: str = "", style: str = "") -> None:
    """Print text as it is, leaving the terminal to wrap it."""
    console().print(Text(printable(text), style), soft_wrap=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], names: int = 1) -> None:
    """Print a table whose first `names` columns are text and the rest numbers."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for i, column in enumerate(columns):
        grid.add_column(
            Text(printable(column)), justify="left" if i < names else "right", overflow="fold"
        )
    for row in rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    console().print(grid)


def print_results(results: Results) -> None:
    """The standing of a batch, its rates, its diagnoses, and what to keep in mind."""
    summary = results.summary
    say(results.validation.standing, "bold" if results.validation.valid else "bold red")
    for reason in results.validation.reasons:
        say(f"  - {reason}")
    for caveat in wording.caveats(summary):
        say(caveat, "bold")
    say(wording.setting(summary) + "\n")
    subjects = {wording.label(name): subject for name, subject in summary["subjects"].items()}
    measures = wording.shown_measures(summary)
    if len(subjects) > 1:
        table(*wording.ranking_table(summary), names=2)
        say()
    # As many rates side by side as leave the names readable.
    fit = max(2, (console().width - min(max(map(len, subjects)), 42)) // 15)
    for start in range(0, len(measures), fit):
        shown = measures[start : start + fit]
        rows = ([n, *(wording.rate_text(s[m]) for m in shown)] for n, s in subjects.items())
        table(["subject", *shown], rows)
        say()
    table(*load.table(summary))
    say()
    table(
        ["episodes", *wording.DIAGNOSES],
        ([name, *subject["diagnoses"].values()] for name, subject in subjects.items()),
    )
    say("\nIn brackets: 95% intervals over scenarios. Lucky is right without the evidence.")
    say(load.READS)
    for note in wording.notes(summary):
        say(note)
    for note in (*wording.sent_notes(summary), *wording.cost_notes(summary)):
        say(note)
    if failures := stories.as_lines(stories.of_batch(results), STORIES_SHOWN):
        say("\nThe worst failures:", "bold")
        say("\n".join(failures))
    if results.checks:
        say()
    for check in results.checks:
        say(str(check), "" if check.met else "bold red")
