"""When a request may leave: the limits that the user set, and those learned from the server."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

MARGIN = 1.04
"""Requests do not arrive as evenly as they leave, so `--rpm` is undershot by this factor."""

SLOW_DOWN = 1.25
SPEED_UP = 1.015
"""Together these settle where about 6% of requests meet a limit that the server does not state."""

_MEMORY = 120.0
_WIDEST_GAP = 6.0
_LONGEST_PAUSE = 15.0


class Share(NamedTuple):
    """Which of how many workers this process is."""

    number: int
    workers: int

    def of(self, total: int) -> int:
        """This worker's part of a total, and at least 1."""
        return max(1, len(range(self.number, total, self.workers)))


WHOLE = Share(0, 1)


class Spacer:
    """Hands out turns at least `gap` seconds apart."""

    def __init__(self, gap: float = 0) -> None:
        self.gap = gap
        self.not_before = 0.0
        self._queue = asyncio.Lock()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """The next turn is counted from when this block ends."""
        async with self._queue:
            while (wait := self.not_before - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            yield
            # Make up for a sleep that ran a little over, but never with a burst.
            earliest = time.monotonic() - min(0.005, self.gap / 2)
            self.not_before = max(self.not_before, earliest) + self.gap


class InterleavedSpacer(Spacer):
    """Every n-th turn by the wall clock, so that n workers interleave without talking."""

    def __init__(self, gap: float, share: Share) -> None:
        super().__init__(gap * share.workers)
        self._step = gap
        self._offset = gap * share.number
        self._last = time.monotonic()  # The preflight may just have used a turn.

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self._queue:
            wait = (self._offset - time.time()) % self.gap
            if time.monotonic() + wait < self._last + self._step:
                wait += self.gap
            await asyncio.sleep(wait)
            yield
            self._last = time.monotonic()


class Limiter:
    """`--max-connections` and `--rpm`, shared by every model on one key."""

    def __init__(self, connections: int, rpm: float | None = None, share: Share = WHOLE) -> None:
        self.last_success = 0.0
        self._slots = asyncio.Semaphore(connections)
        gap = MARGIN * 60 / rpm if rpm else 0
        self._spacer = InterleavedSpacer(gap, share) if gap and share != WHOLE else Spacer(gap)

    async def acquire(self) -> None:
        """Wait for a connection and a turn."""
        await self._slots.acquire()
        try:
            async with self._spacer.turn():
                pass
        except BaseException:
            self._slots.release()
            raise

    def release(self) -> None:
        self._slots.release()


class Throttle:
    """Slows one model down when it meets 429s.

    It is not shared across the key, or one model's lock-out would stall all the others.
    """

    def __init__(self, limiter: Limiter) -> None:
        self._limiter = limiter
        self._spacer = Spacer()
        self._slowed_at = 0.0
        self._refusals_in_a_row = self._answers_in_a_row = 0
        self._not_refused: deque[float] = deque()

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[float]:
        """Wait until a request may leave, and give that time."""
        async with self._spacer.turn():
            await self._limiter.acquire()
        try:
            now = time.monotonic()
            self._not_refused.append(now)
            while self._not_refused[0] < now - _MEMORY:
                self._not_refused.popleft()
            yield now
        finally:
            self._limiter.release()

    def answered(self) -> None:
        """A request went through: edge back to full speed, more boldly the longer that works."""
        self._limiter.last_success = time.monotonic()
        self._refusals_in_a_row = 0
        self._answers_in_a_row += 1
        self._spacer.gap /= SPEED_UP ** min(1 + self._answers_in_a_row // 20, 10)

    def refused(self, sent: float, retry_after: float) -> None:
        """A request sent at this time met a 429: pause, then go on more slowly."""
        now, spacer, pause = time.monotonic(), self._spacer, retry_after
        if sent in self._not_refused:
            self._not_refused.remove(sent)
        # Requests that were already under way when we last slowed down are no news.
        if sent >= self._slowed_at:
            pause = retry_after or min(0.25 * 2**self._refusals_in_a_row, _LONGEST_PAUSE)
            self._slowed_at = now
            self._answers_in_a_row = 0
            self._refusals_in_a_row = min(self._refusals_in_a_row + 1, 10)
            self._slow_down(now)
        spacer.not_before = max(spacer.not_before, now + pause)

    def _slow_down(self, now: float) -> None:
        taken = self._not_refused
        if len(taken) < 3:
            return  # Too few to say anything of the rate: pausing has to do.
        sustained = len(taken) / max(now - taken[0], 1)
        latest = sum(moment > now - 1 for moment in taken)
        gap = SLOW_DOWN * max(self._spacer.gap, 1 / max(latest, sustained))
        # Stray 429s must not drive the rate far below what the server has been taking.
        self._spacer.gap = min(gap, 2 / sustained, _WIDEST_GAP)
