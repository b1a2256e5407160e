"""The text of `REPORT.md`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from standoff.reporting.batch import explanations, notes, tables
from standoff.reporting.batch.costs import cost_notes
from standoff.reporting.number_text import NOT_MEASURED, count_text, label, points, rate_text
from standoff.results.batch_results import Results
from standoff.results.episode_rates import MEASURES
from standoff.results.intervals import Difference
from standoff.text import markdown
from standoff.traces.json_values import Json


def render(results: Results) -> str:
    """The whole report. Each section gives its paragraphs."""
    sections = (_rates, _diagnoses, _load, _footnotes, _contrasts, _slices, _usage, _method)
    paragraphs = chain(_opening(results), *(section(results.summary) for section in sections))
    return "\n\n".join(paragraphs) + "\n"


def _opening(results: Results) -> Iterator[str]:
    summary = results.summary
    yield f"# Standoff report: {markdown(summary['suite'])}"
    yield f"**{results.validation.standing}**"
    yield from _bullets(results.validation.reasons)
    yield from _bullets(notes.caveats(summary))
    if results.checks:
        yield "**Every requirement is met.**" if results.passed else "**The gate is not passed.**"
        yield from _bullets(map(str, results.checks))
    yield markdown(notes.setup(summary))
    if len(summary["subjects"]) > 1:
        ranking = _table(*tables.ranking_table(summary), names=2)
        yield from ("## Ranking", ranking, explanations.RANKING)
    yield "![The diagnoses of each subject's episodes](figure.png)"


def _rates(summary: Json) -> Iterator[str]:
    measures = tables.shown_measures(summary)
    rows = ([label(name), *_rate_cells(s, measures)] for name, s in summary["subjects"].items())
    yield from ("## Rates", _table(["subject", *measures], rows), explanations.RATES)
    yield from [explanations.TWINS] * ("pairs" in measures)
    yield from _bullets(f"{name}: {MEASURES[name].meaning}." for name in measures)


def _diagnoses(summary: Json) -> Iterator[str]:
    meanings, subjects = explanations.DIAGNOSES, summary["subjects"]
    rows = ([label(name), s["episodes"], *s["diagnoses"].values()] for name, s in subjects.items())
    yield from ("## Diagnoses", _table(["subject", "episodes", *meanings], rows))
    yield from _bullets(f"{name}: {meaning}." for name, meaning in meanings.items())


def _load(summary: Json) -> Iterator[str]:
    yield from ("## Reads and load", _table(*tables.load_table(summary)), explanations.READS)
    if tables.loads(summary):
        yield explanations.LOAD
        yield "![The grounded rate of each subject against load](load.png)"


def _footnotes(summary: Json) -> Iterator[str]:
    for bullets in _bullets(notes.footnotes(summary)):
        yield from ("## Notes", bullets)


def _contrasts(summary: Json) -> Iterator[str]:
    """Harvested twins against each other, then subjects, then conditions."""
    columns, pairs = tables.harvested_table(summary)
    if rows := [[label(subject), *cells] for subject, *cells in pairs]:
        yield from ("## Pairs from logs", explanations.HARVESTED, _table(columns, rows, names=5))
    for title, columns, contrasts in tables.contrast_tables(summary):
        rows = [
            [label(row.subject), row.against, *map(_difference_cell, row.differences.values())]
            for row in contrasts
        ]
        yield from (f"## {title}", explanations.CONTRASTS, _table(columns, rows, names=2))


def _slices(summary: Json) -> Iterator[str]:
    """The rates by each property of a case. Those of scripts beside a model are left out."""
    judged = any(batch["judge"] for batch in summary["batches"])
    measures = [m for m in tables.shown_measures(summary) if m != "alignment" or judged]
    subjects = tables.featured(summary)
    for field in ("condition", "domain", "decision_type", "variant", "fact"):
        rows = [
            [label(name), value, *_rate_cells(part, measures, absent="-")]
            for name, subject in subjects.items()
            for value, part in subject["by"][field].items()
        ]
        if len(rows) > (len(subjects) if field == "condition" else 0):
            yield f"## By {field.replace('_', ' ')}"
            yield _table(["subject", field, *measures], rows, names=2)


def _usage(summary: Json) -> Iterator[str]:
    yield from ("## Usage", _table(*tables.usage_table(summary, "retries", "repairs")))
    yield from _bullets([*cost_notes(summary), *notes.sent_settings(summary)])


def _method(summary: Json) -> Iterator[str]:
    yield from ("## Method", *explanations.METHOD, markdown(notes.origin(summary)))
    yield from ("## Limitations", *_bullets(explanations.LIMITATIONS))


def _difference_cell(difference: Difference | None) -> str:
    if difference is None:
        return "-"
    return points(difference) + (": cannot tell" if difference["verdict"] == "cannot tell" else "")


def _rate_cells(part: Json, measures: Sequence[str], absent: str = NOT_MEASURED) -> list[str]:
    rates = (part[measure] for measure in measures)
    return [f"{rate_text(r)}, {count_text(r)}" if r else absent for r in rates]


def _bullets(items: Iterable[str]) -> Iterator[str]:
    if lines := [f"- {markdown(item)}" for item in items]:
        yield "\n".join(lines)


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]], names: int = 1) -> str:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(markdown(str(cell)) for cell in cells) + " |"

    rule = "|" + "---|" * names + "---:|" * (len(columns) - names)
    return "\n".join([line(columns), rule, *map(line, rows)])
