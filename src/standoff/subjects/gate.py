"""Paces all the requests that share a key."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

MARGIN = 1.04
"""Requests do not arrive as evenly as they leave, so `--rpm` is undershot by this factor."""

SLOW_DOWN = 1.25
SPEED_UP = 1.015
"""Together these settle where about 6% of requests meet a limit that the server does not state."""

_MEMORY = 60.0


class Gate:
    """Limits connections, spaces requests evenly, and slows down when the server says 429."""

    def __init__(self, connections: int, rpm: float | None = None) -> None:
        self._slots = asyncio.Semaphore(connections)
        self._turnstile = asyncio.Lock()
        self._least_gap = self._gap = MARGIN * 60 / rpm if rpm else 0.0
        self._next = self._slowed_at = 0.0
        self._refusals_in_a_row = 0
        self._opened = time.monotonic()
        self._not_refused: deque[float] = deque()

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[float]:
        """Wait for a connection and a turn. Gives the time at which the request may leave."""
        async with self._slots:
            async with self._turnstile:
                while (wait := self._next - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                now = time.monotonic()
                # Make up for a sleep that ran a little over, but never with a burst.
                self._next = max(self._next, now - min(0.005, self._gap / 2)) + self._gap
            self._not_refused.append(now)
            while self._not_refused[0] < now - _MEMORY:
                self._not_refused.popleft()
            yield now

    def answered(self) -> None:
        """A request went through: edge back towards full speed."""
        self._refusals_in_a_row = 0
        self._gap = max(self._least_gap, self._gap / SPEED_UP)

    def refused(self, sent: float, retry_after: float) -> None:
        """A request sent at this time met a 429: everyone pauses, then goes on more slowly."""
        now = time.monotonic()
        if sent in self._not_refused:
            self._not_refused.remove(sent)
        pause = retry_after
        # Requests that were already under way when we last slowed down are no news.
        if sent >= self._slowed_at:
            self._slowed_at = now
            pause = retry_after or min(0.25 * 2**self._refusals_in_a_row, 10)
            self._refusals_in_a_row = min(self._refusals_in_a_row + 1, 10)
            sustained = len(self._not_refused) / min(max(now - self._opened, 1), _MEMORY)
            latest = sum(moment > now - 1 for moment in self._not_refused)
            gap = max(self._gap, 1 / max(latest, sustained, 1) if self._gap < 0.001 else 0)
            # Stray 429s must not drive the rate far below what the server has been taking.
            slowest = 2 / max(sustained, 0.2)
            self._gap = max(self._least_gap, min(gap * SLOW_DOWN, slowest))
        self._next = max(self._next, now + pause)
