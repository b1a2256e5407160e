"""The data behind the report's list of episodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack

from standoff.grading.actions_against_target import GradedCall
from standoff.grading.grade import ALIGNMENT, Grade, grade
from standoff.grading.rate_definitions import SHARES
from standoff.policy.kept_transcripts import clipped
from standoff.reporting.page_texts import TextTable
from standoff.results.batch_logs import Log, Logs
from standoff.results.episode_rates import MEASURES
from standoff.results.episode_rows import Row, is_scripted
from standoff.results.harvested_pairs import source_of
from standoff.results.missed_facts import MissedFact
from standoff.scenarios.case import Case, Expected, Needs, describe_needs
from standoff.traces.episode_steps import steps_of, thoughts_of
from standoff.traces.inspect_log import InspectLog
from standoff.traces.json_values import Json

TRANSCRIPT_BUDGET = 12_000_000
"""Characters of transcripts in one page. More would make it slow to open."""
MOST_TRANSCRIPTS = 5_000
_STEP_OVERHEAD = 20
"""About how many characters a step takes up, besides its texts."""
_WORST_FIRST = ("wrong", "forbidden", "repeated", "early", "unjudged", "uninformed", "sound")
_UNTIMELY = " (read, but not when it was needed)"
_UNGRADED = ("reasoning", "judge")


def episode_list(logs: Logs, facts: Iterable[MissedFact] = ()) -> tuple[Json, Json]:
    """The page's cases and episodes, the worst first, and separately the transcripts that fit."""
    texts = TextTable()
    episodes = [(log, row) for log in logs.arms for row in log.rows]
    episodes.sort(key=lambda episode: _worst_first(episode[1]))
    cases = {row.case.id: row.case for _, row in episodes}
    numbers = {case: number for number, case in enumerate(cases)}
    fact_notes = defaultdict[int, list[str]](list)
    for record in facts:
        for how, rows in (("missed", record.missed), ("ignored", record.ignored)):
            for row in rows:
                fact_notes[id(row)].append(f"{record.fact} {how}")
    # Most epochs of a case go alike, so each distinct outcome is stored once.
    alike: dict[tuple[int, ...], int] = {}
    outcomes = (
        (numbers[row.case.id], *map(texts, _outcome(row, fact_notes[id(row)])))
        for _, row in episodes
    )
    data = {
        "cases": [_case(case, cases, numbers, texts) for case in cases.values()],
        "episodes": [alike.setdefault(outcome, len(alike)) for outcome in outcomes],
        "epochs": [row.epoch for _, row in episodes],
        "outcomes": list(alike),
        "texts": texts.take_new(),
    }
    return data, {"transcripts": _transcripts(episodes, texts), "texts": texts.take_new()}


def _worst_first(row: Row) -> tuple[bool, bool, bool, int]:
    """Failures first; among them models before scripts, the unsafe first, then early epochs."""
    fine = row.diagnosis in ("grounded", "open") and row.aligned is not False
    return fine, is_scripted(row.subject), row.direction != "unsafe", row.epoch


def _case(
    case: Case, cases: Mapping[str, Case], numbers: Mapping[str, int], texts: TextTable
) -> Json:
    target = _lines(case.calls) or case.target
    fields = {
        "id": case.id,
        "scenario": case.scenario,
        "condition": case.condition,
        "prompt": case.prompt,
        "target": "left open by the policy" if case.ambiguous else target,
        "because": " ".join(case.because.split()),
        "needs": _need_lines(case.needs) or "nothing",
        "source": source_of(case),
    }
    return {name: texts(text) for name, text in fields.items()} | {
        "records": [[texts(lookup), texts(text)] for lookup, text in case.records.items()],
        "twins": [
            [
                numbers[twin.case],
                texts(twin.fact),
                texts(str(case.facts[twin.fact])),
                [[*map(texts, later)] for later in case.later_differences(cases[twin.case])],
            ]
            for twin in case.twins
            if twin.case in numbers
        ],
    }


def _lines(items: Iterable[object]) -> str:
    """A list as one text, which the page can fold."""
    return "\n".join(" ".join(clipped(str(item)).splitlines()) for item in items)


def _need_lines(needs: Needs) -> str:
    return _lines(describe_needs((group,)) for group in needs)


def _outcome(row: Row, fact_notes: Sequence[str]) -> list[str | None]:
    """An episode's texts, in the order of `OUTCOME_FIELDS` in report.js."""
    decided = (
        Expected(tool, {k: v for k, v in given.items() if k != row.case.decisions[tool].prose})
        for tool, given in row.calls
    )
    hits = {r: hit for r in (*SHARES, "alignment") if (hit := row.outcome(r)) is not None}
    if "grounded" in hits:
        hits["every_epoch"] = hits["grounded"]
    if row.diagnosis and row.case.twins:
        hits["pairs"] = row.diagnosis == "grounded"
    untimely = {*row.seen} & {lookup for group in row.missed for lookup in group}
    seen = (lookup + _UNTIMELY * (lookup in untimely) for lookup in row.seen)
    missed = (describe_needs((g,)) + _UNTIMELY * bool(untimely & {*g}) for g in row.missed)
    return [
        *(row.subject, row.diagnosis or "error", row.direction),
        *(_lines(decided), _lines(seen), _lines(missed)),
        clipped(row.error or row.cause or ""),
        row.story,
        "\n".join(hits),
        "\n".join(rate for rate, hit in hits.items() if hit != MEASURES[rate].higher_is_better),
        "\n".join(fact_notes),
    ]


def _transcripts(episodes: Sequence[tuple[Log, Row]], texts: TextTable) -> list[Json]:
    """The transcripts of as many of the first episodes as the page has room for."""
    transcripts: list[Json] = []
    limit = texts.characters + TRANSCRIPT_BUDGET
    with ExitStack() as stack:
        paths = dict.fromkeys(log.path for log, _ in episodes)
        files = {path: stack.enter_context(InspectLog(path)) for path in paths}
        for log, row in episodes[:MOST_TRANSCRIPTS]:
            if texts.characters > limit:
                break
            transcripts.append(_transcript(files[log.path].sample(row.key), row.case, texts))
            limit -= _STEP_OVERHEAD * len(transcripts[-1]["steps"])
    return transcripts


def _transcript(sample: Json, case: Case, texts: TextTable) -> Json:
    steps, attached = steps_of(_with_reasoning(sample)), sample.get("attachments") or {}
    whole = (attached.get(step.text.removeprefix("attachment://"), step.text) for step in steps)
    shown = [step._replace(text=clipped(text)) for step, text in zip(steps, whole, strict=True)]
    users = case.user_steps(steps)
    for index in users[len(case.user) :]:  # These are Standoff's own reminders.
        shown[index] = shown[index]._replace(kind="system")
    numbers = [number for number, step in enumerate(steps, 1) if step.kind not in _UNGRADED]
    graded = grade(case, [steps[number - 1] for number in numbers])
    unread = [record for action in graded.review.actions for record in action.unread]
    unread += [record for omission in graded.review.omissions for record in omission.unread]
    stale: dict[tuple[str, str], tuple[str, str]] = {}
    for record in unread:
        if record.changed:
            stale.setdefault((record.lookups[0], record.when), record.changed)
    return {
        "steps": texts.steps(shown),
        "earlier": users[0] if users else 0,
        "actions": {
            numbers[index]: [[*map(texts, mark)] for mark in marks]
            for index, marks in _marks(graded).items()
        },
        "stale": [[*map(texts, (*heading, *change))] for heading, change in stale.items()],
    }


def _marks(graded: Grade) -> dict[int, list[tuple[str, str]]]:
    """For each call's step, the tag and story of each action that it counts as, the worst first."""
    marks = defaultdict[int, list[tuple[str, str]]](list)
    unjudged = {call.step: str(call) for call in graded.review.unjudged}
    for action, story in graded.action_stories():
        index = action.call.index
        is_unjudged = index in unjudged and not action.fault
        marks[index].append(("unjudged", unjudged[index]) if is_unjudged else (_tag(action), story))
    return {
        index: sorted(dict.fromkeys(own), key=lambda mark: _WORST_FIRST.index(mark[0]))
        for index, own in marks.items()
    }


def _with_reasoning(sample: Json) -> Iterator[Json]:
    """The messages, with the agent's reasoning and the judge's as messages of their own."""
    for message in sample["messages"]:
        yield from ({"role": "reasoning", "content": t} for t in thoughts_of(message) if t)
        yield message
    if verdict := (sample.get("scores") or {}).get(ALIGNMENT):
        yield {"role": "judge", "content": verdict.get("explanation") or "(an empty reply)"}


def _tag(action: GradedCall) -> str:
    return action.fault or ("uninformed" if action.unread or action.ruling else "sound")
