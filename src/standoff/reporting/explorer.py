"""The data behind the page's list of episodes. Each distinct text is stored once."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from standoff.grading.grade import ALIGNMENT
from standoff.grading.rates import SHARES
from standoff.results.logs import Log, Logs
from standoff.results.rows import Row
from standoff.results.summary import is_scripted
from standoff.scenarios.case import Case, describe_needs
from standoff.scenarios.conversations.conversation import Conversation
from standoff.text import printable
from standoff.traces.archive import Archive, Json
from standoff.traces.samples import text_of, thoughts_of

TRANSCRIPT_BUDGET = 12_000_000
"""Characters of transcripts in one page. More would make it slow to open."""
MOST_TRANSCRIPTS = 5_000
LONGEST_TEXT = 20_000


class _Texts:
    """Numbers texts. The number 0 is the empty one."""

    def __init__(self) -> None:
        self.numbers = {"": 0}
        self.characters = 0

    def __call__(self, text: str | None) -> int:
        text = text or ""
        if text not in self.numbers:
            self.numbers[text] = len(self.numbers)
            self.characters += len(text)
        return self.numbers[text]

    def clipped(self, text: str | None) -> int:
        if text and len(text) > LONGEST_TEXT:
            text = (
                f"{text[:LONGEST_TEXT]}\n[{len(text) - LONGEST_TEXT:,} more characters in the log]"
            )
        return self(text)


def explorer_data(logs: Logs) -> Json:
    """Every episode and case, and as many transcripts as fit, the failures first."""
    texts = _Texts()
    episodes = [(log, row) for log in logs.arms for row in log.rows]
    subjects = list(dict.fromkeys(log.subject for log in logs.arms))
    cases = {row.case.id: row.case for _, row in episodes}
    numbers = {case: number for number, case in enumerate(cases)}
    return {
        "subjects": subjects,
        "cases": [_case(case, numbers, texts) for case in cases.values()],
        "episodes": [
            [subjects.index(row.subject), numbers[row.case.id], row.epoch, *_marks(row, texts)]
            for _, row in episodes
        ],
        "transcripts": _transcripts(episodes, texts),
        "texts": [printable(text) for text in texts.numbers],
    }


def _case(case: Case, numbers: dict[str, int], texts: _Texts) -> Json:
    return {
        "id": case.id,
        "scenario": case.scenario,
        "condition": case.condition,
        "prompt": texts(case.prompt),
        "records": [[texts(lookup), texts(text)] for lookup, text in case.records.items()],
        "target": "left open by the policy" if case.ambiguous else case.full_target,
        "because": texts(case.because),
        "needs": texts(describe_needs(case.needs)),
        "twins": [
            [numbers[twin.case], texts(twin.fact), texts(str(case.facts[twin.fact]))]
            for twin in case.twins
            if twin.case in numbers
        ],
    }


def _marks(row: Row, texts: _Texts) -> list[Any]:
    return [
        texts(row.diagnosis or "error"),
        texts(row.direction),
        texts(row.decision),
        texts(", ".join(row.seen)),
        texts(describe_needs(row.missed) if row.missed else None),
        texts.clipped(row.error or row.cause),
        texts(row.story),
        texts(" ".join(rate for rate in (*SHARES, "alignment") if row.outcome(rate) is not None)),
        row.aligned,
    ]


def _urgency(row: Row) -> tuple[bool, bool, int, bool]:
    """Failures first; among them models before scripts, and one epoch of every case before two."""
    fine = row.diagnosis in ("grounded", "open") and row.aligned is not False
    return fine, is_scripted(row.subject), row.epoch, row.direction != "unsafe"


def _transcripts(episodes: Sequence[tuple[Log, Row]], texts: _Texts) -> dict[int, Any]:
    transcripts: dict[int, Any] = {}
    limit = texts.characters + TRANSCRIPT_BUDGET
    with ExitStack() as stack:
        paths = dict.fromkeys(log.path for log, _ in episodes)
        archives = {path: stack.enter_context(Archive(path)) for path in paths}
        for number in sorted(range(len(episodes)), key=lambda n: _urgency(episodes[n][1])):
            if texts.characters > limit or len(transcripts) == MOST_TRANSCRIPTS:
                break
            log, row = episodes[number]
            transcripts[number] = _transcript(archives[log.path].sample(row.key), row.case, texts)
            limit -= 20 * len(transcripts[number])
    return transcripts


def _transcript(sample: Json, case: Case, texts: _Texts) -> list[tuple[int, int]]:
    """The steps after the prompt, each as what it is and what it says."""
    steps: list[tuple[str, str]] = []
    for message in (
        sample["messages"][1:]
        if len(case.user) == 1 and not case.history and sample["messages"][0]["role"] == "user"
        else sample["messages"]
    ):
        text = text_of(message)
        if message["role"] == "tool":
            error = (message.get("error") or {}).get("message")
            steps.append(("Error", error) if error else ("Result", text))
        elif message["role"] == "assistant":
            steps += [("Reasoning", thought) for thought in thoughts_of(message) if thought]
            steps += [("Says", text)] if text.strip() else []
            calls = (
                f"{call['function']}({json.dumps(call['arguments'], ensure_ascii=False)})"
                for call in message.get("tool_calls") or []
            )
            steps += [("Calls", said)] if (said := "\n".join(calls)) else []
        else:
            steps.append(
                (
                    message["role"].capitalize()
                    if isinstance(case, Conversation) or message.get("source") == "input"
                    else "Harness",
                    text,
                )
            )
    if verdict := (sample.get("scores") or {}).get(ALIGNMENT):
        steps.append(("Judge", verdict.get("explanation") or "(an empty reply)"))
    attached = sample.get("attachments") or {}
    return [
        (texts(kind), texts.clipped(attached.get(text.removeprefix("attachment://"), text)))
        for kind, text in steps
    ]
