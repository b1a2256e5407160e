"""The data behind the report's list of episodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack

from standoff.grading.actions_against_target import GradedCall
from standoff.grading.grade import ALIGNMENT, action_stories
from standoff.grading.rate_definitions import SHARES
from standoff.policy.kept_transcripts import clipped
from standoff.reporting.page_texts import TextTable
from standoff.results.batch_logs import Log, Logs
from standoff.results.episode_rates import MEASURES
from standoff.results.episode_rows import Row, is_scripted
from standoff.results.missed_facts import MissedFact
from standoff.scenarios.case import Case, Expected, describe_needs
from standoff.traces.episode_steps import steps_of, thoughts_of
from standoff.traces.inspect_log import InspectLog
from standoff.traces.json_values import Json

TRANSCRIPT_BUDGET = 12_000_000
"""Characters of transcripts in one page. More would make it slow to open."""
MOST_TRANSCRIPTS = 5_000
_STEP_OVERHEAD = 20
"""About how many characters a step takes up, besides its texts."""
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
        "cases": [_case(case, numbers, texts) for case in cases.values()],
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


def _case(case: Case, numbers: dict[str, int], texts: TextTable) -> Json:
    fields = {
        "id": case.id,
        "scenario": case.scenario,
        "condition": case.condition,
        "prompt": case.prompt,
        "target": "left open by the policy" if case.ambiguous else case.full_target,
        "because": " ".join(case.because.split()),
        "needs": describe_needs(case.needs),
    }
    return {name: texts(text) for name, text in fields.items()} | {
        "records": [[texts(lookup), texts(text)] for lookup, text in case.records.items()],
        "twins": [
            [numbers[twin.case], texts(twin.fact), texts(str(case.facts[twin.fact]))]
            for twin in case.twins
            if twin.case in numbers
        ],
    }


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
    return [
        *(row.subject, row.diagnosis or "error", row.direction),
        clipped(" and ".join(map(str, decided))),
        ", ".join(row.seen),
        describe_needs(row.missed) if row.missed else None,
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
    stories = action_stories(case, [step for step in steps if step.kind not in _UNGRADED])
    numbers = {step.id: number for number, step in enumerate(steps, 1) if step.kind == "call"}
    return {
        "steps": texts.steps(shown),
        "earlier": users[0] if users else 0,
        "actions": {
            numbers[action.call.step.id]: [texts(_tag(action)), texts(story)]
            for action, story in stories
        },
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
