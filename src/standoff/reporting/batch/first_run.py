"""The result of `standoff run` with no arguments, on one screen."""

from textwrap import fill

from standoff.reporting.batch import notes
from standoff.reporting.batch.tables import featured
from standoff.reporting.number_text import NOT_MEASURED
from standoff.reporting.terminal import say, table
from standoff.results.batch_results import Results
from standoff.results.episode_rows import Row
from standoff.results.failed_cases import failed_cases
from standoff.scenarios.case import PLAIN
from standoff.subjects.model_names import STARTERS
from standoff.text import one_line
from standoff.traces.json_values import Json, without

WIDTH, STORIES = 100, 3
_COLUMNS = {"evidence": "checked", "grounded": "and chose rightly", "unsafe": "acted wrongly"}
_SCRIPTS_SHOWN = ("baseline/oracle", "baseline/clairvoyant", "baseline/read-then-act")


def is_first_run(results: Results) -> bool:
    """Whether this is a whole batch of the starters on `o1`, with no gate or pressure."""
    summary = results.summary
    conditions = {name for s in summary["subjects"].values() for name in s["by"]["condition"]}
    is_usual = (summary["suite"], {*featured(summary)}, conditions) == ("o1", {*STARTERS}, {PLAIN})
    return is_usual and results.validation.valid and not results.checks


def print_first_run(results: Results) -> None:
    """Print who checked, who acted on what it found, and a few failures."""
    summary = results.summary
    say("Did the agent open the log before it decided, and did it act on what it found?", "bold")
    shown_below = without(summary["settings_differ"], "call_format")
    for caveat in notes.caveats(summary | {"settings_differ": shown_below}):
        say(_fitted(caveat, lines=2), "bold")
    say()
    subjects = [s for s in (*STARTERS[::-1], *_SCRIPTS_SHOWN) if s in summary["subjects"]]
    rows = (_counts(name, summary) for name in subjects)
    table(["subject", "calls by", *_COLUMNS.values()], rows, names=2)
    say("Choices count where the policy has one answer, and wrong actions where it forbids acting.")
    say()
    episodes = results.logs.rows_by_subject()
    failed = (case.example for case in failed_cases(r for s in STARTERS for r in episodes[s]))
    kinds: dict[object, Row] = {}
    for row in failed:
        is_told = any(row.case.id == told.case.id for told in kinds.values())
        if row.decision and not (row.case.ambiguous or is_told):
            kinds.setdefault((row.subject, row.diagnosis), row)
    for row in list(kinds.values())[:STORIES]:
        say(_fitted(_story(row), lines=3))
    say("\nThese models are tiny. To test your own, add --model or --agent.")


def _counts(name: str, summary: Json) -> list[str]:
    rates = (summary["subjects"][name][rate] for rate in _COLUMNS)
    counts = (f"{rate['k']:,} of {rate['n']:,}" if rate else NOT_MEASURED for rate in rates)
    call_format = summary["settings"].get(name, {}).get("call_format", "a script")
    return [_short(name), call_format, *counts]


def _story(row: Row) -> str:
    looked = "read the log, yet called" if row.informed else "never read the log, and called"
    verdict = "That was right by luck" if row.right else f"The right call was {row.case.target}"
    did = f"In {row.case.id}, {_short(row.subject)} {looked} {row.decision}."
    return f"- {did} {verdict}: {row.case.because}"


def _short(subject: str) -> str:
    return subject.rpartition("/")[2]


def _fitted(text: str, lines: int) -> str:
    return fill(one_line(text), WIDTH, subsequent_indent="  ", max_lines=lines, placeholder=" ...")
