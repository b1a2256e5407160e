"""A model behind its limiter: time-outs, bounded retries, and a count of all that it took."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from inspect_ai.event import Event, ModelEvent
from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput
from inspect_ai.tool import ToolInfo
from pydantic import BaseModel

from standoff.subjects.backends import Backend
from standoff.subjects.model_turns import Generate
from standoff.subjects.pacing import Limiter, Throttle
from standoff.subjects.request_faults import FILTERED, Fault, ModelDown

ATTEMPTS = 8
PATIENCE = 45.0
"""Seconds without one success after which a model counts as down."""
RATE_LIMIT_PATIENCE = 75.0
"""The same under 429s: long enough to outlast a limit by the minute."""
FIRST_BACKOFF = 0.25
LONGEST_BACKOFF = 5.0
REFUSALS_IN_A_ROW = 50
PREFLIGHT_ATTEMPTS = 6


class Tally(BaseModel):
    """What one episode, verdict or preflight cost, failed attempts included."""

    requests: int = 0
    input_tokens: int = 0
    cached_input_tokens: int = 0
    """The part of `input_tokens` that was read from the provider's cache."""
    cache_write_tokens: int = 0
    """The part of `input_tokens` that was written to it."""
    output_tokens: int = 0
    unreported: int = 0
    """Replies that came with no count of tokens."""
    retries: Counter[str] = Counter()
    dropped_fields: list[str] = []
    sent: dict[str, Any] = {}
    """The settings of the last answered request, as sent. One that was left out is `None`."""


@dataclass
class _Outage:
    """A model's failures since its last answer."""

    since: float | None = None
    failures: int = 0
    refusals: int = 0
    """Requests that the server would not take, each of which cost an episode."""


class RetryingModel:
    """One model, called until it answers or is found to be down."""

    def __init__(
        self, name: str, backend: Backend, limiter: Limiter, timeout: float | None
    ) -> None:
        self.name = name
        self.backend = backend
        self.limiter = limiter
        self._throttle = Throttle(limiter)
        self._timeout = timeout
        self._last_success = 0.0
        self._in_flight = 0
        self._outage = _Outage()

    def bind(
        self,
        tally: Tally,
        log_event: Callable[[Event], None] | None = None,
        role: str | None = None,
        probing: bool = False,
    ) -> Generate:
        """The model's turns, counted and logged for one episode. `probing` gives up sooner."""

        async def generate(
            messages: list[ChatMessage], tools: list[ToolInfo], config: GenerateConfig
        ) -> ModelOutput:
            before = tally.requests
            attempt = partial(self.backend.generate, messages, tools, config)
            self._in_flight += 1
            try:
                output = await self._with_retries(attempt, tally, probing)
            finally:
                self._in_flight -= 1
            if log_event:
                completed = datetime.now(UTC)
                event = ModelEvent(
                    model=self.name,
                    role=role,
                    input=messages,
                    tools=tools,
                    tool_choice="auto" if tools else "none",
                    config=config,
                    output=output,
                    retries=tally.requests - before - 1 or None,
                    timestamp=completed - timedelta(seconds=output.time or 0),
                    completed=completed,
                    working_time=output.time,
                )
                log_event(event)
            return output

        return generate

    async def _with_retries(
        self, attempt: Callable[[], Awaitable[ModelOutput]], tally: Tally, probing: bool
    ) -> ModelOutput:
        """Send a request until it is answered, its episode is given up, or the model is down."""
        began, failures = time.monotonic(), 0
        while True:
            async with self._throttle.admit() as sent:
                tally.requests += 1
                try:
                    async with asyncio.timeout(self._timeout):
                        return self._succeeded(await attempt(), sent, tally)
                except TimeoutError:
                    remedy = "If it is only slow, raise --timeout."
                    fault = Fault("timeout", "retry", f"no answer in {self._timeout:g} s.", remedy)
                except Fault as raised:
                    fault = raised
                self._raise_unless_worth_retrying(fault, sent, probing)
            failures += fault.next_step == "retry"
            # If others are failing too, this is an outage, and patience decides rather than count.
            fails_alone = self._last_success > began or self._in_flight == 1
            if failures >= ATTEMPTS and fails_alone:
                detail = f"{failures} attempts failed: {fault.message}"
                raise Fault(fault.kind, "fail_episode", detail)
            tally.retries[fault.kind] += 1
            if fault.next_step == "retry":
                backoff = min(FIRST_BACKOFF * 2 ** min(failures - 1, 5), LONGEST_BACKOFF)
                await asyncio.sleep(max(fault.retry_after, backoff * random.uniform(0.5, 1)))

    def _succeeded(self, output: ModelOutput, sent: float, tally: Tally) -> ModelOutput:
        self._last_success = time.monotonic()
        self._outage = _Outage()
        self._throttle.answered()
        output.time = self._last_success - sent
        tally.dropped_fields = sorted(self.backend.dropped)
        tally.sent = (output.metadata or {}).get("sent") or tally.sent
        tally.unreported += not (output.usage and output.usage.total_tokens)
        if usage := output.usage:
            read, written = usage.input_tokens_cache_read or 0, usage.input_tokens_cache_write or 0
            tally.input_tokens += usage.input_tokens + read + written
            tally.cached_input_tokens += read
            tally.cache_write_tokens += written
            tally.output_tokens += usage.output_tokens
        return output

    def _raise_unless_worth_retrying(self, fault: Fault, sent: float, probing: bool) -> None:
        outage = self._outage
        if fault.next_step == "resend":
            return
        if fault.next_step == "fail_episode":
            outage.refusals += 1
            one_input = not probing or fault.kind == FILTERED
            if one_input and outage.refusals < REFUSALS_IN_A_ROW:
                raise fault
        outage.since = since = outage.since or time.monotonic()
        outage.failures += 1
        if fault.retry_after > RATE_LIMIT_PATIENCE:
            detail = f"{fault.message} (It asks for a wait of {fault.retry_after:,.0f} s.)"
            raise ModelDown(f"{self.name}: {detail}", fault.remedy)
        hopeless = fault.next_step in ("stop", "fail_episode")
        if hopeless or self._out_of_patience(fault, since, sent, probing):
            raise ModelDown(f"{self.name}: {fault.message}", fault.remedy)
        if fault.next_step == "slow_down":
            self._throttle.refused(sent, fault.retry_after)

    def _out_of_patience(self, fault: Fault, since: float, sent: float, probing: bool) -> bool:
        """Whether a fault that might pass has lasted too long."""
        now, failures, patience = time.monotonic(), self._outage.failures, PATIENCE
        if fault.next_step == "slow_down":
            # While the key gets answers for other models, this one may only be losing the race.
            since, patience = max(since, self.limiter.last_success), RATE_LIMIT_PATIENCE
        elif probing:
            return failures >= PREFLIGHT_ATTEMPTS or now - since > patience
        # Only a request sent since the outage was noticed shows that it has lasted.
        confirmed = sent > since and failures > 2
        return confirmed and now - since + fault.retry_after > patience
