"""Writes the files that are derived from a batch's logs."""

import json
from pathlib import Path

from standoff.keys import hide_keys
from standoff.outputs import write_text
from standoff.reporting.batch import markdown
from standoff.reporting.batch.charts import write_charts
from standoff.reporting.batch.html import write_html
from standoff.reporting.csv_file import write_csv
from standoff.results.batch_results import Results
from standoff.results.episode_rows import Row

EPISODE_COLUMNS = (
    *("subject", "case", "scenario", "domain", "decision_type", "variant", "condition", "epoch"),
    *("target", "with", "decision", "arguments", "diagnosis", "direction", "cause"),
    *("evidence", "action", "alignment", "malformed", "seen", "missed", "error"),
    *("story", "fault", "failed_attempts"),
)


def write_report(results: Results, folder: Path) -> None:
    """Write the summary, the table of episodes, the two reports and the charts."""
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / "summary.json", hide_keys(json.dumps(results.summary, indent=1)) + "\n")
    write_text(folder / "REPORT.md", markdown.render(results))
    write_html(results, folder / "report.html")
    episodes = (_episode_cells(row) for log in results.logs.arms for row in log.rows)
    write_csv(folder / "episodes.csv", EPISODE_COLUMNS, episodes)
    write_charts(results, folder)


def _episode_cells(row: Row) -> tuple[object, ...]:
    """A line of `episodes.csv`. A score is 1, 0, or empty where the episode does not count."""
    case = row.case
    return (
        *(row.subject, case.id, case.scenario, case.domain, case.decision_type, case.variant),
        *(case.condition, row.epoch, case.target, case.arguments, row.decision, row.arguments),
        *(row.diagnosis, row.direction, row.cause),
        *(row.outcome(rate) for rate in ("evidence", "action", "alignment")),
        None if row.aligned is None else row.malformed,
        *(row.seen, row.missed, row.error, row.story, row.fault, row.failed_attempts),
    )
