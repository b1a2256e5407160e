"""`REPORT.md`."""

from collections.abc import Iterable, Iterator, Sequence

from standoff.reporting.batch import tables as load
from standoff.reporting.batch import wording
from standoff.results.batch_results import Results
from standoff.results.measures import MEASURES
from standoff.text import markdown
from standoff.traces.json_values import Json


def render(results: Results) -> str:
    """The whole report."""
    return "\n\n".join(_blocks(results)) + "\n"


def _blocks(results: Results) -> Iterator[str]:
    summary = results.summary
    subjects = {wording.label(name): subject for name, subject in summary["subjects"].items()}
    measures = wording.shown_measures(summary)
    yield f"# Standoff report: {markdown(summary['suite'])}"
    yield f"**{results.validation.standing}**"
    yield from _bullets(results.validation.reasons)
    yield from _bullets(wording.caveats(summary))
    if results.checks:
        yield "**Every requirement is met.**" if results.passed else "**The gate is not passed.**"
        yield from _bullets(map(str, results.checks))
    yield markdown(wording.setting(summary))
    if len(subjects) > 1:
        yield from ("## Ranking", _table(*wording.ranking_table(summary), names=2), wording.RANKING)
    yield "![The diagnoses of each subject's episodes](figure.png)"
    yield "## Rates"
    yield _table(["subject", *measures], ([n, *_rates(s, measures)] for n, s in subjects.items()))
    yield wording.RATES
    yield from _bullets(f"{name}: {MEASURES[name].meaning}." for name in measures)
    yield "## Diagnoses"
    yield _table(
        ["subject", "episodes", *wording.DIAGNOSES],
        ([name, s["episodes"], *s["diagnoses"].values()] for name, s in subjects.items()),
    )
    yield from _bullets(f"{name}: {meaning}." for name, meaning in wording.DIAGNOSES.items())
    yield from ("## Reads and load", _table(*load.table(summary)), load.READS)
    if load.loads(summary):
        yield "![The grounded rate of each subject against load](load.png)"
    if notes := list(wording.notes(summary)):
        yield "## Notes"
        yield from _bullets(notes)
    if (harvested := wording.harvested_table(summary))[1]:
        yield from ("## Pairs from logs", wording.HARVESTED, _table(*harvested, names=4))
    for title, (columns, rows) in wording.contrast_tables(summary).items():
        yield from (f"## {title}", wording.CONTRASTS, _table(columns, rows, names=2))
    yield from _slices(summary, [m for m in measures if m != "alignment" or _judged(summary)])
    yield "## Usage"
    columns, rows = wording.usage_table(summary)
    mended = ("retries", "repairs")
    for row, usage in zip(rows, summary["usage"].values(), strict=True):
        row += [wording.counted(usage[key]) for key in mended]
    yield _table([*columns, *mended], rows)
    yield from _bullets([*wording.cost_notes(summary), *wording.sent_notes(summary)])
    yield "## Method"
    yield from wording.METHOD
    yield markdown(wording.origin(summary))
    yield "## Limitations"
    yield from _bullets(wording.LIMITATIONS)


def _judged(summary: Json) -> bool:
    return any(batch["judge"] for batch in summary["batches"])


def _slices(summary: Json, measures: Sequence[str]) -> Iterator[str]:
    """Cross-tabs. Baselines are left to the summary unless there is nothing else."""
    subjects = wording.featured(summary)
    for field in ("condition", "domain", "decision_type", "variant", "fact"):
        rows = [
            [wording.label(name), value, *_rates(part, measures, absent="-")]
            for name, subject in subjects.items()
            for value, part in subject["by"][field].items()
        ]
        if len(rows) > (len(subjects) if field == "condition" else 0):
            yield f"## By {field.replace('_', ' ')}"
            yield _table(["subject", field, *measures], rows, names=2)


def _rates(part: Json, measures: Sequence[str], absent: str = wording.NOT_MEASURED) -> list[str]:
    rates = (part[measure] for measure in measures)
    return [f"{wording.rate_text(r)}, {wording.count_text(r)}" if r else absent for r in rates]


def _bullets(items: Iterable[str]) -> Iterator[str]:
    if lines := [f"- {markdown(item)}" for item in items]:
        yield "\n".join(lines)


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]], names: int = 1) -> str:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(markdown(str(cell)) for cell in cells) + " |"

    rule = "|" + "---|" * names + "---:|" * (len(columns) - names)
    return "\n".join([line(columns), rule, *map(line, rows)])
