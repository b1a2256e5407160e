"""Writes the files that are derived from a batch's logs."""

import json
from pathlib import Path

from standoff.outputs import write_text
from standoff.reporting.batch import markdown
from standoff.reporting.batch.charts import write_charts
from standoff.reporting.batch.episodes_csv import write_episodes
from standoff.reporting.batch.html import write_html
from standoff.results.batch_results import Results


def write_report(results: Results, folder: Path) -> None:
    """Write the summary, the table of episodes, the two reports and the charts."""
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / "summary.json", json.dumps(results.summary, indent=1) + "\n")
    write_text(folder / "REPORT.md", markdown.render(results))
    write_html(results, folder / "report.html")
    write_episodes(results.logs, folder / "episodes.csv")
    write_charts(results, folder)
