"""Writes `report.html`."""

from collections import Counter
from itertools import chain
from pathlib import Path

from markupsafe import Markup

from standoff.reporting import number_text
from standoff.reporting.batch import explanations, notes, tables
from standoff.reporting.batch.charts import load_chart_svg
from standoff.reporting.batch.conclusion import (
    best_subject,
    conclusion_of,
    describe_subjects,
    top_rates,
    twins_note,
)
from standoff.reporting.batch.costs import cost_notes
from standoff.reporting.batch.episode_list import episode_list
from standoff.reporting.html_page import write_page
from standoff.results.batch_results import Results
from standoff.results.episode_rates import MEASURES
from standoff.results.episode_rows import rated_rows
from standoff.results.missed_facts import missed_facts
from standoff.traces.json_values import without

FACTS_SHOWN = 8


def write_html(results: Results, path: Path) -> None:
    """Write the page. Its tables need no script; its list of episodes does."""
    summary = results.summary
    featured, loads = tables.featured(summary), tables.loads(summary)
    plain = {name: rated_rows(rows) for name, rows in results.logs.rows_by_subject().items()}
    facts = {name: missed_facts(plain[name]) for name in featured}
    data, bulk = episode_list(results.logs, chain.from_iterable(facts.values()))
    measures = tables.shown_measures(summary)
    errors = [measure for measure in measures if not MEASURES[measure].higher_is_better]
    by_scenario = (subject["by"]["scenario"] for subject in summary["subjects"].values())
    write_page(
        "report.html",
        path,
        title=f"Standoff report: {summary['suite']}",
        data=data,
        bulk=bulk,
        formats=number_text,
        explanations=explanations,
        notes=notes,
        tables=tables,
        cost_notes=cost_notes(summary),
        summary=summary,
        validation=results.validation,
        conclusion=conclusion_of(results),
        descriptions=describe_subjects(results),
        top_rates=top_rates(results),
        best=best_subject(summary),
        twins_note=twins_note(summary),
        loads=loads,
        load_chart=Markup(load_chart_svg(featured, loads)) if len(loads) > 1 else None,
        meanings={name: MEASURES[name].meaning for name in measures},
        rates=[measure for measure in measures if measure not in errors],
        errors=errors,
        baselines=without(summary["trivial_baselines"], *summary["subjects"]),
        diagnoses={name: Counter(row.diagnosis for row in rows) for name, rows in plain.items()},
        scenarios=sorted({scenario for scenarios in by_scenario for scenario in scenarios}),
        facts=[
            (name, record) for name, records in facts.items() for record in records[:FACTS_SHOWN]
        ],
        facts_shown=FACTS_SHOWN,
        facts_left_out=sum(len(records[FACTS_SHOWN:]) for records in facts.values()),
        episodes=len(data["episodes"]),
        transcripts=len(bulk["transcripts"]),
    )
