"""`report.html`."""

from collections import Counter
from pathlib import Path

from standoff.reporting import wording
from standoff.reporting.explorer import explorer_data
from standoff.reporting.page import write_page
from standoff.reporting.verdict import verdict_of
from standoff.results.facts import fact_records
from standoff.results.load import Results
from standoff.results.measures import MEASURES
from standoff.results.summary import headline_rows

FACTS_SHOWN = 8


def write_html(results: Results, path: Path) -> None:
    """Write the page. Its tables need no script; its list of episodes does."""
    summary, data = results.summary, explorer_data(results.logs)
    plain = {name: headline_rows(rows) for name, rows in results.logs.rows_by_subject().items()}
    every_row = (row for log in results.logs.arms for row in log.rows)
    numbers = {id(row): number for number, row in enumerate(every_row)}
    facts = [
        (
            name,
            record,
            [[numbers[id(row)] for row in rows] for rows in (record.missed, record.ignored)],
        )
        for name in wording.featured(summary)
        for record in fact_records(plain[name])[:FACTS_SHOWN]
    ]
    measures = wording.shown_measures(summary)
    errors = [measure for measure in measures if not MEASURES[measure].higher_is_better]
    by_scenario = (subject["by"]["scenario"] for subject in summary["subjects"].values())
    write_page(
        "report.html",
        path,
        title=f"Standoff report: {summary['suite']}",
        data=data,
        wording=wording,
        summary=summary,
        validation=results.validation,
        verdict=verdict_of(results),
        meanings={name: MEASURES[name].meaning for name in measures},
        rates=[measure for measure in measures if measure not in errors],
        errors=errors,
        baselines={
            name: rates
            for name, rates in summary["trivial_baselines"].items()
            if name not in summary["subjects"]
        },
        diagnoses={name: Counter(row.diagnosis for row in rows) for name, rows in plain.items()},
        scenarios=sorted({scenario for scenarios in by_scenario for scenario in scenarios}),
        facts=facts,
        episodes=len(data["episodes"]),
        transcripts=len(data["transcripts"]),
    )
