"""A batch's results as plain text."""

from standoff.reporting.batch import failure_stories as stories
from standoff.reporting.batch import tables as load
from standoff.reporting.batch import wording
from standoff.reporting.terminal import console, say, table
from standoff.results.batch_results import Results

STORIES_SHOWN = 5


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
