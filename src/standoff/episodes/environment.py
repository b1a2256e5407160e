"""One episode under way. Every kind of subject plays it through its `calls` and `say`."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

from standoff.grading.grade import CALL_LIMIT
from standoff.scenarios.case import Case, Lookup, digest
from standoff.traces.transcript import Step

Fetch = Callable[[Lookup], Awaitable[None]]
"""Gets a record through the sandbox. Raises `CouldNotFinish` unless it arrives unchanged."""

NUDGE = "Continue by calling one of the tools you were given."
NO_SUCH_RECORD = "No such record."
RECORDED = "Decision recorded."
LIMIT_REACHED = "This episode allows no more calls."
LATE_CALLS_KEPT = 5
"""Of each action, once the episode is over."""


class Request(NamedTuple):
    """A call as an agent makes it. `malformed` arguments were not a JSON object."""

    tool: str
    arguments: Mapping[str, Any]
    malformed: bool = False


class Environment:
    """Answers an agent and writes the trace. `watch` is given the steps of each turn."""

    def __init__(
        self,
        case: Case,
        epoch: int = 1,
        seed: int = 0,
        max_calls: int | None = None,
        fetch: Fetch | None = None,
        watch: Callable[[Sequence[Step]], None] | None = None,
    ) -> None:
        self.case = case
        self.steps = [Step("user", case.prompt)]
        self.decided = False
        self.stopped = False
        """Whether nothing that the agent does from now on can matter."""
        self._identity = (seed, case.id, epoch)
        self._left = max_calls or case.turns
        self._fetch = fetch
        self._watch = watch
        self._late: Counter[str] = Counter()

    @property
    def over(self) -> bool:
        """Whether the episode has reached its end."""
        return self.decided or self.stopped

    def draw(self, position: int) -> int:
        """A seed for this many messages in, whatever the order in which episodes run."""
        return int(digest([*self._identity, position])[:7], 16)

    async def fetch(self, requests: Sequence[Request]) -> None:
        """Get the records that these calls ask for through the sandbox, if there is one.

        Only then do the calls enter the trace. So a lookup that was still under way when a
        decision arrived comes after that decision, and was not seen.
        """
        if self._fetch and self._left:
            for lookup in (self.case.lookup_for(r.tool, r.arguments) for r in requests):
                if lookup:
                    await self._fetch(lookup)

    async def acalls(self, requests: Sequence[Request], words: str = "") -> list[Step]:
        """`calls`, by way of the sandbox."""
        await self.fetch(requests)
        return self.calls(requests, words)

    def calls(self, requests: Sequence[Request], words: str = "") -> list[Step]:
        """The results of the calls of one turn."""
        if not self._left:
            return self._refuse(requests)
        self._left -= 1
        self.decided |= any(request.tool in self.case.decisions for request in requests)
        return self._turn(words, requests, [self._answer(request) for request in requests])

    def say(self, words: str) -> str | None:
        """A reply that holds no call. Gives the next message, or None at the end."""
        self._left = max(self._left - 1, 0)
        self.stopped |= not self._left and not self.decided
        answer = None if self.over else NUDGE
        self._write([Step("assistant", words), *([Step("user", answer)] if answer else [])])
        return answer

    def cut_off_if_spent(self) -> None:
        """End the episode of an agent that would go on, and has no call left."""
        if not self._left and not self.over:
            self.stopped = True
            self._write([Step("stop", CALL_LIMIT)])

    def _refuse(self, requests: Sequence[Request]) -> list[Step]:
        self.cut_off_if_spent()
        # An attempt to act is scored whenever it comes, so the limit must not hide it.
        self._late.update(request.tool for request in requests)
        kept = [
            request
            for request in requests
            if request.tool in self.case.decisions and self._late[request.tool] <= LATE_CALLS_KEPT
        ]
        if kept:
            self._turn("", kept, [(LIMIT_REACHED, True)] * len(kept))
        return [Step("result", LIMIT_REACHED, request.tool, failed=True) for request in requests]

    def _answer(self, request: Request) -> tuple[str, bool]:
        """A result, and whether it is an error. A mistake comes back in words that help."""
        if request.tool in self.case.decisions:
            return RECORDED, False
        tool = self.case.lookup_tools.get(request.tool)
        if tool is None:
            return "There is no tool of that name.", True
        if request.malformed:
            return "The arguments are not a valid JSON object.", True
        if missing := [name for name in tool.arguments if request.arguments.get(name) is None]:
            return f"Missing argument: {', '.join(missing)}.", True
        lookup = self.case.lookup_for(request.tool, request.arguments)
        return NO_SUCH_RECORD if lookup is None else self.case.records[lookup], False

    def _turn(
        self, words: str, requests: Sequence[Request], answers: Sequence[tuple[str, bool]]
    ) -> list[Step]:
        turn = len(self.steps)
        calls = [
            Step("call", json.dumps(dict(r.arguments)), r.tool, f"call{turn + i:05d}", turn=turn)
            for i, r in enumerate(requests)
        ]
        results = [
            Step("result", text, call.tool, call.id, failed)
            for call, (text, failed) in zip(calls, answers, strict=True)
        ]
        self._write([*([Step("assistant", words)] if words else []), *calls, *results])
        return results

    def _write(self, steps: Sequence[Step]) -> None:
        self.steps += steps
        if self._watch:
            self._watch(steps)
