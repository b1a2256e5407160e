"""The transcripts that an audit keeps for its page."""

import heapq
from collections.abc import Sequence

from standoff.keys import hide_keys
from standoff.policy.findings import Finding
from standoff.traces.trace import pair
from standoff.traces.transcript import Step

FLAGGED_ROOM = 16 * 2**20
GROUNDED_ROOM = 4 * 2**20
MAX_STEP = 20_000
_STEP_OVERHEAD = 100


class KeptTranscripts:
    """When room runs out, those whose worst finding is mildest give way."""

    def __init__(self) -> None:
        self.steps: dict[int, list[Step]] = {}
        self._room = {True: FLAGGED_ROOM, False: GROUNDED_ROOM}
        self._used = dict.fromkeys(self._room, 0)
        self._mildest: dict[bool, list[tuple[tuple[int, ...], int, int]]] = {True: [], False: []}

    def offer(self, episode: int, steps: Sequence[Step], findings: Sequence[Finding]) -> None:
        """Keep an episode, for as long as nothing worse needs its room."""
        flagged = not all(finding.ok for finding in findings)
        size = sum(
            min(len(step.text) + len(step.error or ""), MAX_STEP) + _STEP_OVERHEAD for step in steps
        )
        if size > self._room[flagged]:
            return
        self.steps[episode] = _as_shown(steps)
        self._used[flagged] += size
        heapq.heappush(self._mildest[flagged], (max(f.priority for f in findings), -episode, size))
        while self._used[flagged] > self._room[flagged]:
            _, last, freed = heapq.heappop(self._mildest[flagged])
            del self.steps[-last]
            self._used[flagged] -= freed


def _as_shown(steps: Sequence[Step]) -> list[Step]:
    """With the messages of failed calls, and with no interruption as the user's words."""
    shown = [Step("stop", step.text) if step.is_interruption else step for step in steps]
    for reply in pair(steps).answers.values() if any(step.error for step in steps) else ():
        shown[reply.index] = reply.step._replace(text=reply.text_with_error)
    return [s._replace(text=clipped(s.text)) if len(s.text) > MAX_STEP else s for s in shown]


def clipped(text: str) -> str:
    """A step's text, short enough for a page."""
    if (extra := len(text) - MAX_STEP) <= 0:
        return text
    return f"{hide_keys(text)[:MAX_STEP]}\n[{extra:,} more characters in the log]"
