"""Chooses the failed cases whose stories a report shows, and gives each a title."""

from collections.abc import Iterable, Sequence

from standoff.reporting.batch.tables import featured
from standoff.reporting.number_text import label
from standoff.reporting.pr_comment import TitledStory
from standoff.results.batch_results import Results
from standoff.results.episode_rates import MEASURES
from standoff.results.episode_rows import Row, rated_rows
from standoff.results.failed_cases import failed_cases
from standoff.results.harvested_pairs import source_of
from standoff.results.requirements import RequirementCheck, is_doubtful
from standoff.text import one_line, plural


def batch_failures(results: Results) -> list[TitledStory]:
    """The failures of the featured subjects and of any that missed a requirement, worst first."""
    subjects = {*featured(results.summary)}
    subjects |= {check.subject for check in results.checks if not (check.met or check.provisional)}
    arms = (log for log in results.logs.arms if log.subject in subjects)
    return _titled((row for log in arms for row in log.rows), results)


def check_failures(results: Results, check: RequirementCheck) -> list[TitledStory]:
    """The failures behind a missed requirement, worst first."""
    if check.met or check.provisional:
        return []
    rows = rated_rows(results.logs.rows_by_subject()[check.subject], check.condition)
    rows = [row for row in rows if check.load in (None, row.case.load)]
    if not MEASURES[check.rate].higher_is_better:
        rows = [row for row in rows if row.outcome(check.rate) or is_doubtful(row, check.rate)]
    return _titled(rows, results)


def failure_lines(failures: Sequence[TitledStory], most: int) -> list[str]:
    """The first failures as plain text, and how many more there are."""
    lines = [f"{title}\n    {one_line(story, 2000)}" for title, story in failures[:most]]
    if len(failures) > most:
        lines.append(f"And {plural(len(failures) - most, 'more failing case')} in report.html.")
    return lines


def _titled(rows: Iterable[Row], results: Results) -> list[TitledStory]:
    epochs = {log.subject: log.epochs for log in results.logs.arms}
    return [
        (
            f"{label(row.subject)}, {row.case.id}: {failed.kind} in {failed.times} of "
            f"{plural(epochs[row.subject], 'epoch')}{source and f', from {source}'}",
            row.story,
        )
        for failed in failed_cases(rows)
        for row, source in [(failed.example, source_of(failed.example.case))]
    ]
