"""A batch's results as plain text."""

from standoff.reporting.batch import explanations, notes, tables
from standoff.reporting.batch.costs import cost_notes
from standoff.reporting.batch.failure_stories import batch_failures, failure_lines
from standoff.reporting.number_text import label, rate_text
from standoff.reporting.terminal import console, say, table
from standoff.results.batch_results import Results
from standoff.traces.json_values import Json

STORIES_SHOWN = 5


def print_results(results: Results) -> None:
    """Print whether a batch is valid, its caveats, its tables, its worst failures and its gate."""
    summary = results.summary
    say(results.validation.standing, "bold" if results.validation.valid else "bold red")
    for reason in results.validation.reasons:
        say(f"  - {reason}")
    for caveat in notes.caveats(summary):
        say(caveat, "bold")
    say(notes.setup(summary) + "\n")
    _print_tables(summary)
    for note in (*notes.footnotes(summary), *notes.sent_settings(summary), *cost_notes(summary)):
        say(note)
    if failures := failure_lines(batch_failures(results), STORIES_SHOWN):
        say("\nThe worst failures:", "bold")
        say("\n".join(failures))
    if results.checks:
        say()
    for check in results.checks:
        say(str(check), "" if check.met else "bold red")


def _print_tables(summary: Json) -> None:
    subjects = {label(name): subject for name, subject in summary["subjects"].items()}
    measures = tables.shown_measures(summary)
    if len(subjects) > 1:
        table(*tables.ranking_table(summary), names=2)
        say()
    # As many rates side by side as leave the names readable.
    fit = max(2, (console().width - min(max(map(len, subjects)), 42)) // 15)
    for start in range(0, len(measures), fit):
        shown = measures[start : start + fit]
        rows = ([name, *(rate_text(s[m]) for m in shown)] for name, s in subjects.items())
        table(["subject", *shown], rows)
        say()
    table(*tables.load_table(summary))
    say()
    rows = ([name, *subject["diagnoses"].values()] for name, subject in subjects.items())
    table(["episodes", *explanations.DIAGNOSES], rows)
    say("\nIn brackets: 95% intervals over scenarios. Lucky is right without the evidence.")
    say(explanations.READS)
    if "pairs" in measures:
        say(explanations.TWINS)
    if tables.loads(summary):
        say(explanations.LOAD)
