"""A trace: steps, with each result paired to its call even where ids are reused or missing."""

import json
import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import takewhile
from types import MappingProxyType
from typing import Any

from standoff.traces.json_values import from_json, parsed
from standoff.traces.tool_results import Result, read_result
from standoff.traces.transcript import BORDER, USER, Step

MAX_DEPTH = 100
_NONE: Mapping[str, str] = MappingProxyType({})


@dataclass(eq=False)
class Call:
    """A call, and the index of its step."""

    index: int
    step: Step
    number: int = 0
    """That of its step as people count, from 1. Where commands are calls, indexes are wider."""

    def __post_init__(self) -> None:
        self.number = self.number or self.index + 1
        self.unresolved: Mapping[str, str] = _NONE
        """For a command, each argument whose value cannot be told, and the text that hides it."""

    @property
    def chain(self) -> Sequence["Reply"]:
        """For a command, the results of those that must have succeeded for it to run."""
        return ()

    @property
    def words(self) -> Mapping[str, Any] | str:
        """Its arguments as a story tells them."""
        return self.step.text if self.arguments is None else self.arguments

    @property
    def reported(self) -> dict[str, Any] | str:
        """Its arguments as a finding holds them."""
        return self.step.text if self.arguments is None else self.arguments

    def precedes(self, other: "Call | None") -> bool:
        """Whether it was over before another of its turn began, as only a command surely is."""
        return False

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
    asked: str = ""
    """For a message from the user, the agent's words that it answers, if any."""
    number: int = 0

    def __post_init__(self) -> None:
        self.number = self.number or self.index + 1

    @property
    def source(self) -> str:
        """The tool's name, or `user`."""
        return self.call.tool if self.call else USER

    @property
    def text_with_error(self) -> str:
        """Its text, and the message with which its call failed if the text lacks that."""
        text, error = self.step.text, self.call and self.call.step.error
        return ": ".join(filter(None, [text, error])) if error and error not in text else text

    @cached_property
    def result(self) -> Result:
        """What it says. The user's words are only ever text."""
        return read_result(self.step.text) if self.call else Result(self.step.text)

    @cached_property
    def values(self) -> dict[str, Any]:
        """`args`, `result` and the user's `asked`, as expressions read them."""
        if not self.call:
            return {"args": {}, "result": self.result.value, "asked": self.asked}
        return {"args": self.call.arguments or {}, "result": self.result.value}


@dataclass(eq=False)
class Gap:
    """A place where the agent may have seen something that the log does not let us identify."""

    index: int
    tool: str | None
    why: str
    is_result: bool = False
    lacks_call: bool = False
    """Whether it is a result that can answer no call in the log."""
    is_border: bool = False
    number: int = 0

    def __post_init__(self) -> None:
        self.number = self.number or self.index + 1


class Trace:
    """The calls, replies and gaps of a conversation so far, each in order. It only ever grows."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.calls: list[Call] = []
        self.replies: list[Reply] = []
        self.gaps: list[Gap] = []
        self.answers: dict[Call, Reply] = {}
        """The last result of each call that has one."""
        self._waiting = _WaitingCalls()
        self._unpaired: list[tuple[int, Step]] = []
        self._last_said = ""
        self._digests = [b""]
        """Of the first so many steps, as far as they have been asked for."""
        self._paired_early = False

    @property
    def end(self) -> int:
        """The index that the next step will have."""
        return len(self.steps)

    def add(self, step: Step) -> None:
        """Take the next step. Results are paired together, once a step of another kind follows."""
        index = len(self.steps)
        self.steps.append(step)
        if step.kind == "result":
            self._unpaired.append((index, step))
            return
        if self._unpaired:
            self.pair_results()
        self._paired_early = False
        if step.kind == "call":
            self.calls.append(Call(index, step))
            self._waiting.add(self.calls[-1])
        elif step.kind == "user":
            self.replies.append(Reply(index, step, None, self._last_said))
            self._last_said = ""  # It has been answered.
        elif step.kind == "assistant":
            goes_on = index and self.steps[index - 1].kind == "assistant"
            self._last_said = f"{self._last_said}\n{step.text}" if goes_on else step.text
        elif step.kind in ("gap", "unread"):
            self.gaps.append(Gap(index, step.tool, step.text, is_border=step.id == BORDER))

    def digest_before(self, call: Call) -> bytes:
        """It depends on what was said and done up to the call, and not on the ids of calls."""
        self.digest_steps(call.index)
        return self._digests[call.index]

    def digest_steps(self, count: int) -> None:
        """Do the work that the id of a call after so many steps needs."""
        for step in self.steps[len(self._digests) - 1 : count]:
            self._digests.append(_digest(self._digests[-1], step, step.text))

    def calls_with_id(self, id: str | None) -> Sequence[Call]:
        return self._waiting.ever_by_id.get(id, ())

    def can_take(self, steps: Sequence[Step]) -> bool:
        """False if results that were paired early might have been paired otherwise beside these."""
        if not (self._paired_early and steps and steps[0].kind == "result"):
            return True
        runs = (takewhile(lambda s: s.kind == "result", s) for s in (reversed(self.steps), steps))
        ids = [step.id for run in runs for step in run]
        return all(ids) and len(set(ids)) == len(ids) and not self.calls_with_id(None)

    def pair_results(self) -> None:
        """Give the latest results to their calls. One whose call is not certain becomes a gap."""
        if not self._unpaired:
            return
        self._paired_early = True
        for paired in self._waiting.answer(self._unpaired):
            if isinstance(paired, Gap):
                self.gaps.append(paired)
            else:
                assert paired.call
                self.replies.append(paired)
                self.answers[paired.call] = paired
        self._unpaired.clear()


def id_of(call: Call, digest_before: bytes) -> str:
    """The id of the finding on a call."""
    text = call.step.text if call.arguments is None else json.dumps(call.arguments)
    return _digest(digest_before, call.step, text).hex()[:16]


def _digest(before: bytes, step: Step, text: str) -> bytes:
    tool = step.tool if step.kind == "call" else ""
    written = f"{step.kind} {tool!r} {text}".encode(errors="surrogatepass")
    return blake2b(before + written, digest_size=16).digest()


def pair(steps: Iterable[Step]) -> Trace:
    """The trace of a whole conversation."""
    trace = Trace()
    for step in steps:
        trace.add(step)
    trace.pair_results()
    return trace


def step_index(event: Call | Reply | Gap) -> int:
    """The key by which a trace's lists are in order."""
    return event.index


def seen_before(replies: Sequence[Reply], call: Call) -> Sequence[Reply]:
    """Those of these replies that had reached the agent when it made a call."""
    # A turn's results come after all of its calls, so order alone says what was seen.
    return replies[: bisect(replies, call.index, key=step_index)]


class _WaitingCalls:
    """The calls that have no result yet."""

    def __init__(self) -> None:
        self._all: dict[Call, None] = {}
        self._by_id: dict[str | None, dict[Call, None]] = defaultdict(dict)
        self.ever_by_id: dict[str | None, list[Call]] = defaultdict(list)

    def add(self, call: Call) -> None:
        self.ever_by_id[call.step.id].append(call)
        self._all[call] = self._by_id[call.step.id][call] = None

    def answer(self, results: Sequence[tuple[int, Step]]) -> list[Reply | Gap]:
        """What each result answers, in their order."""
        if len(results) == 1 and (call := self._only_call_for(results[0][1])):
            self._close(call)
            return [Reply(*results[0], call)]
        return sorted(self._answer_together(results), key=step_index)

    def _answer_together(self, results: Sequence[tuple[int, Step]]) -> Iterator[Reply | Gap]:
        """Results with the same id and tool go, in order, to as many calls that fit them."""
        alike: dict[tuple[str | None, str | None], list[tuple[int, Step]]] = defaultdict(list)
        for index, step in results:
            alike[step.id, step.tool].append((index, step))
        # Those that say most about their call choose first.
        for id, tool in sorted(alike, key=lambda key: (key[0] is None, key[1] is None)):
            group = alike[id, tool]
            calls = self._fitting(id, tool, len(group))
            if len({(call.tool, call.step.text) for call in calls}) == 1:
                calls = (calls + calls[-1:] * len(group))[: len(group)]
            if len(calls) == len(group):
                yield from (Reply(*result, call) for result, call in zip(group, calls, strict=True))
            else:
                why = "could answer any of several calls" if calls else "answers no call in the log"
                yield from (Gap(i, tool, f"a result {why}", True, not calls) for i, _ in group)
            for call in calls:
                self._close(call)

    def _only_call_for(self, result: Step) -> Call | None:
        """The usual case, which is worth a short cut."""
        calls = self._by_id[result.id]
        call = next(iter(calls)) if result.id and len(calls) == 1 else None
        return call if call and result.tool in (None, call.step.tool) else None

    def _close(self, call: Call) -> None:
        self._all.pop(call, None)
        self._by_id[call.step.id].pop(call, None)

    def _fitting(self, id: str | None, tool: str | None, wanted: int) -> list[Call]:
        """The calls that fit, from as few of the latest turns as give `wanted` of them."""
        pool = (self._by_id[id] or self._by_id[None]) if id else self._all
        found: list[Call] = []
        for call in reversed(pool):
            if len(found) >= wanted and call.step.turn != found[-1].step.turn:
                break
            if tool in (None, call.tool):
                found.append(call)
        if id and not found and len(self.ever_by_id[id]) == 1:
            # An id that is used once outweighs a name spelt another way, or an earlier result.
            return self.ever_by_id[id]
        return found[::-1]


def plain_arguments(text: str) -> dict[str, Any] | None:
    """The arguments that this text spells, if it is a JSON object that can be written out again."""
    try:
        value = from_json(text)  # It is faster than `parsed`, and takes less.
    except (ValueError, TypeError):
        value = parsed(text.strip() or "{}")
    return value if isinstance(value, dict) and _is_plain(value) else None


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Whether it can be written out as JSON again."""
    if not isinstance(value, (dict, list)):
        return not isinstance(value, float) or math.isfinite(value)
    if depth >= MAX_DEPTH:
        return False
    for part in value.values() if isinstance(value, dict) else value:
        if type(part) is not str and not _is_plain(part, depth + 1):
            return False
    return True
