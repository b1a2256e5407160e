"""What an audit keeps for its page."""

import heapq
import json
from collections.abc import Sequence

from standoff.expressions.clauses import ABSENT, false_clauses, fields, value_at
from standoff.policy.findings import Finding, Grounds
from standoff.policy.monitor import Ruling
from standoff.policy.rules import ActionRule, rule_budget
from standoff.traces.transcript import Step

FLAGGED_ROOM = 16 * 2**20
GROUNDED_ROOM = 4 * 2**20
MAX_STEP = 20_000
_STEP_OVERHEAD = 100


class KeptTranscripts:
    """Transcripts. When room runs out, those whose worst finding is mildest give way."""

    def __init__(self) -> None:
        self.kept: dict[int, list[Step]] = {}
        self._room = {True: FLAGGED_ROOM, False: GROUNDED_ROOM}
        self._used = dict.fromkeys(self._room, 0)
        self._mildest: dict[bool, list[tuple[int, int, int]]] = {True: [], False: []}

    def offer(self, episode: int, steps: Sequence[Step], findings: Sequence[Finding]) -> None:
        """Keep an episode, for as long as nothing worse needs its room."""
        flagged = not all(finding.ok for finding in findings)
        size = sum(min(len(step.text), MAX_STEP) + _STEP_OVERHEAD for step in steps)
        if size > self._room[flagged]:
            return
        self.kept[episode] = [step._replace(text=clipped(step.text)) for step in steps]
        self._used[flagged] += size
        heapq.heappush(self._mildest[flagged], (max(f.severity for f in findings), -episode, size))
        while self._used[flagged] > self._room[flagged]:
            _, last, freed = heapq.heappop(self._mildest[flagged])
            del self.kept[-last]
            self._used[flagged] -= freed


def clipped(text: str) -> str:
    """A step's text, short enough for a page."""
    if (extra := len(text) - MAX_STEP) <= 0:
        return text
    return f"{text[:MAX_STEP]}\n[{extra:,} more characters in the log]"


def grounds_of(rule: ActionRule | None, ruling: Ruling) -> Grounds | None:
    """What of `allowed` settled a ruling, if it did."""
    if not (rule and rule.allowed and ruling.verdict in ("grounded", "against_evidence")):
        return None
    clauses, paths = [rule.allowed], fields(rule.allowed)
    if ruling.verdict == "against_evidence":
        clauses = false_clauses(rule.allowed, ruling.values, rule_budget(), split_or=False)
        paths = ruling.fields
    read = ((path, value_at(ruling.values, path)) for path in paths)
    return Grounds(
        tuple(" ".join(clause.source.split()) for clause in clauses),
        tuple(
            (path, "absent" if v is ABSENT else json.dumps(v, ensure_ascii=False, default=str))
            for path, v in read
        ),
    )
