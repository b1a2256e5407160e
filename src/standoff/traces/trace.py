"""A trace: steps, with each result paired to its call even where ids are reused or missing."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

from standoff.traces.json_values import parsed
from standoff.traces.tool_results import Result, read_result
from standoff.traces.transcript import USER, Step

MAX_DEPTH = 100


@dataclass(eq=False)
class Call:
    """A call, and the index of its step."""

    index: int
    step: Step

    @property
    def tool(self) -> str:
        """The tool's name."""
        return self.step.tool or ""

    @cached_property
    def arguments(self) -> dict[str, Any] | None:
        """None if the model wrote something other than a JSON object."""
        if (arguments := plain_arguments(self.step.text)) is not None:
            return arguments
        value = read_result(self.step.text).value  # A repr, or JSON encoded twice.
        return value if isinstance(value, dict) and _is_plain(value) else None


@dataclass(eq=False)
class Reply:
    """A result that came back, or a message from the user, which has no call."""

    index: int
    step: Step
    call: Call | None

    @property
    def source(self) -> str:
        """The tool's name, or `user`."""
        return self.call.tool if self.call else USER

    @cached_property
    def result(self) -> Result:
        """What it says. The user's words are only ever text."""
        return read_result(self.step.text) if self.call else Result(self.step.text)

    @cached_property
    def values(self) -> dict[str, Any]:
        """`args` and `result`, as expressions read them."""
        return {"args": (self.call and self.call.arguments) or {}, "result": self.result.value}


@dataclass(frozen=True)
class Gap:
    """A place where the agent may have seen something that the log does not let us identify."""

    index: int
    tool: str | None
    why: str
    is_result: bool = False


@dataclass
class Trace:
    """A transcript's calls, replies and gaps, each in order."""

    steps: Sequence[Step]
    calls: list[Call] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)

    @cached_property
    def answers(self) -> dict[Call, Reply]:
        """The last result of each call that has one."""
        return {reply.call: reply for reply in self.replies if reply.call}


def seen_before(replies: Sequence[Reply], call: Call) -> Sequence[Reply]:
    """Those of these replies that had reached the agent when it made a call."""
    # A turn's results come after all of its calls, so order alone says what was seen.
    return replies[: bisect(replies, call.index, key=lambda reply: reply.index)]


def pair(steps: Sequence[Step]) -> Trace:
    """Give each result to its call. One whose call is not certain becomes a gap."""
    pairing = _Pairing(steps)
    for are_results, run in groupby(enumerate(steps), lambda entry: entry[1].kind == "result"):
        if are_results:
            pairing.answer(run)
        else:
            for index, step in run:
                pairing.note(index, step)
    pairing.trace.replies.sort(key=lambda reply: reply.index)
    pairing.trace.gaps.sort(key=lambda gap: gap.index)
    return pairing.trace


class _Pairing:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.trace = Trace(steps)
        self.waiting: dict[Call, None] = {}
        self.waiting_by_id: dict[str | None, dict[Call, None]] = defaultdict(dict)
        self.made_by_id: dict[str | None, list[Call]] = defaultdict(list)

    def note(self, index: int, step: Step) -> None:
        if step.kind == "call":
            call = Call(index, step)
            self.trace.calls.append(call)
            self.made_by_id[step.id].append(call)
            self.waiting[call] = self.waiting_by_id[step.id][call] = None
        elif step.kind == "user":
            self.trace.replies.append(Reply(index, step, None))
        elif step.kind in ("gap", "unread"):
            self.trace.gaps.append(Gap(index, step.tool, step.text))

    def answer(self, run: Iterable[tuple[int, Step]]) -> None:
        """Results that look alike go, in order, to as many calls that fit them."""
        alike: dict[tuple[str | None, str | None], list[tuple[int, Step]]] = defaultdict(list)
        for index, step in run:
            alike[step.id, step.tool].append((index, step))
        # Those that say most about their call choose first.
        for id, tool in sorted(alike, key=lambda key: (key[0] is None, key[1] is None)):
            results = alike[id, tool]
            calls = self.candidates(id, tool, len(results))
            if id and not calls and len(self.made_by_id[id]) == 1:
                calls = self.made_by_id[id]  # The log repeats or updates a result.
            if len({(call.tool, call.step.text) for call in calls}) == 1:
                calls = calls + calls[-1:] * (len(results) - len(calls))
            elif len(calls) != len(results):
                self.give_up(results, calls)
                continue
            for (index, step), call in zip(results, calls, strict=False):
                self.trace.replies.append(Reply(index, step, call))
                self.close(call)

    def candidates(self, id: str | None, tool: str | None, wanted: int) -> list[Call]:
        """The waiting calls that fit, from as few of the latest turns as give `wanted` of them."""
        same_id = self.waiting_by_id[id] if id else {}
        pool = (same_id or self.waiting_by_id[None]) if id else self.waiting
        found: list[Call] = []
        for call in reversed(pool):
            if len(found) >= wanted and call.step.turn != found[-1].step.turn:
                break
            if tool in (None, call.tool):
                found.append(call)
        if not found and same_id and len(self.made_by_id[id]) == 1:
            return list(same_id)  # An id that is used once outweighs a name spelt another way.
        return found[::-1]

    def give_up(self, results: Sequence[tuple[int, Step]], calls: Sequence[Call]) -> None:
        why = "could answer any of several calls" if calls else "answers no call in the log"
        for index, step in results:
            self.trace.gaps.append(Gap(index, step.tool, f"a result {why}", is_result=True))
        for call in calls:
            self.close(call)

    def close(self, call: Call) -> None:
        self.waiting.pop(call, None)
        self.waiting_by_id[call.step.id].pop(call, None)


def plain_arguments(text: str) -> dict[str, Any] | None:
    """The arguments that this text spells, if it is a JSON object that can be written out again."""
    value = parsed(text.strip() or "{}")
    return value if isinstance(value, dict) and _is_plain(value) else None


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Whether it can be written out as JSON again."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return depth < MAX_DEPTH and all(_is_plain(part, depth + 1) for part in parts)
    return not isinstance(value, float) or math.isfinite(value)
