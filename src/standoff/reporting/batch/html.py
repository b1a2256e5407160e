"""`report.html`."""

from collections import Counter
from itertools import chain
from pathlib import Path

from standoff.reporting.batch import wording
from standoff.reporting.batch.conclusion import best_of, verdict_of
from standoff.reporting.batch.episode_list import explorer_data
from standoff.reporting.html_page import write_page
from standoff.reporting.load_plot import load_plot
from standoff.results.batch_results import Results
from standoff.results.episode_rows import rated_rows
from standoff.results.measures import MEASURES
from standoff.results.missed_facts import missed_facts

FACTS_SHOWN = 8


def write_html(results: Results, path: Path) -> None:
    """Write the page. Its tables need no script; its list of episodes does."""
    summary = results.summary
    plain = {name: rated_rows(rows) for name, rows in results.logs.rows_by_subject().items()}
    facts = {name: missed_facts(plain[name]) for name in wording.featured(summary)}
    data, bulk = explorer_data(results.logs, chain.from_iterable(facts.values()))
    measures = wording.shown_measures(summary)
    errors = [measure for measure in measures if not MEASURES[measure].higher_is_better]
    by_scenario = (subject["by"]["scenario"] for subject in summary["subjects"].values())
    write_page(
        "report.html",
        path,
        title=f"Standoff report: {summary['suite']}",
        data=data,
        bulk=bulk,
        wording=wording,
        summary=summary,
        validation=results.validation,
        verdict=verdict_of(results),
        best=best_of(summary),
        plot=load_plot(summary),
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
        facts=[
            (name, record) for name, records in facts.items() for record in records[:FACTS_SHOWN]
        ],
        episodes=len(data["episodes"]),
        transcripts=len(bulk["transcripts"]),
    )
