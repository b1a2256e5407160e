"""The digests by which the joiner knows what a request quotes from earlier ones."""

from collections.abc import Sequence
from functools import cached_property

from standoff.logs.logged_request import NO_INPUT, UNIQUE_ID, LoggedRequest
from standoff.traces.json_values import canonical_arguments
from standoff.traces.transcript import Step

NO_KEY = 0
MODEL_KINDS = ("assistant", "call")
_MAX_TAIL = 256


class RequestKeys:
    """The keys of each place in a request. A place's *reach* is the number of steps before it."""

    def __init__(self, request: LoggedRequest) -> None:
        self._request, self._steps = request, request.transcript.steps
        # Within one of these, a short id or a few words can be taken to mean one event.
        self._scope = request.conversation or request.trace
        self.history = _history(request)
        """By reach, a key that depends on every step so far."""

    @cached_property
    def without_ids(self) -> list[int]:
        """Like `history`, for a reply whose calls are quoted under other ids, or under none."""
        answered = {step.id for step in self._steps if step.kind == "result" and step.id}
        keys, key = [NO_KEY], NO_KEY
        for step, history in zip(self._steps, self.history[1:], strict=True):
            if step.kind == "call" and step.id not in answered:
                keys.append(key := hash((key, step.tool, canonical_arguments(step.text))))
            else:
                key = history or key
                keys.append(NO_KEY)
        return keys

    def _tails(self, reach: int) -> list[list[int]]:
        """Keys of the last steps before a place, which outlast a trimming of the history.

        The surest kind comes first: back to the last call that an id tells apart, then to such a
        result, then to what the model last heard. Since ids and words recur, each has three
        lengths, the longest first.
        """
        indexes = [n for n in range(max(reach - _MAX_TAIL, 0), reach) if n in self._outline]
        steps, outline = [self._steps[n] for n in indexes], [self._outline[n] for n in indexes]
        call = answer = heard = None
        for at, step in enumerate(steps):
            if has_unique_id(step):
                call = at, self._request.conversation
            elif self._scope and step.kind == "call" and step.id:
                call = at, self._scope
            elif step.kind not in MODEL_KINDS:
                heard = (at, self._scope) if self._scope else None
                if step.kind == "result" and len(step.id or "") >= UNIQUE_ID:
                    answer = at, f"{self._request.conversation} {step.id}"
        has_replied = steps and steps[-1].kind in MODEL_KINDS
        starts = filter(None, (call, answer, heard) if has_replied else [call])
        return [
            [hash((scope, *outline[at - more :])) for more in (4, 2, 0) if more <= at]
            for at, scope in starts
        ]

    def to_find(self, reach: int) -> list[int]:
        """The keys by which a trimmed history looks for a tip at this place."""
        if reach:
            return next(iter(self._tails(reach)), []) if self.history[reach] else []
        # An input that quotes no reply may still answer a call.
        heard = self._steps[: self._request.input_length]
        answered = [step.id for step in heard if step.kind == "result"][:1]
        return [] if any(s.kind in MODEL_KINDS for s in heard) else [*map(self._call_key, answered)]

    def to_leave(self, reach: int, *, with_history: bool) -> set[int]:
        """The keys by which a later request finds a tip at this place."""
        # The next request does not quote a step that was not read.
        ends = [reach, reach - 1] if reach and self._steps[reach - 1].kind == "unread" else [reach]
        keys = {self.history[n] for n in ends if with_history}
        if self._request.input_length is not None:
            keys |= {self.without_ids[n] for n in ends if with_history}
            # An agent may run, and quote, only some of the calls that were made together.
            calls = last_calls(self._steps, reach)
            keys |= {self._call_key(self._steps[index].id) for index in calls}
            keys.update(
                *(tail for n in {*ends, *(i + 1 for i in calls)} for tail in self._tails(n))
            )
        return keys - {NO_KEY}

    def of_copy(self) -> int:
        """The key that it shares with a second record of itself, if ids can show that."""
        reply = self._steps[self._request.input_length :]
        if any(map(has_unique_id, reply)):
            return hash(("copy", self.history[-1]))
        if self._scope and NO_INPUT not in self._steps and any(step.id for step in reply):
            return hash(("copy", self.history[-1], self._scope, self._request.follows))
        return NO_KEY

    @cached_property
    def _outline(self) -> dict[int, int]:
        """By index, the steps that tails are made of. Agents clear old results, so any will do."""
        return {
            index: hash(step.kind if step.kind == "result" else identity(step))
            for index, step in enumerate(self._steps)
            if step.kind != "system" and self.history[index + 1]
        }

    def _call_key(self, id: str | None) -> int:
        if id and len(id) >= UNIQUE_ID:
            return hash(("call", id, self._request.conversation))
        return hash(("call", id, self._scope)) if id and self._scope else NO_KEY


def has_unique_id(step: Step) -> bool:
    """Whether it is a call whose id a provider drew at random."""
    return step.kind == "call" and len(step.id or "") >= UNIQUE_ID


def identity(step: Step) -> tuple[str | None, ...]:
    """What stays the same in a step as it is quoted. A random id stands for a call's arguments."""
    if step.kind == "call":
        arguments = "" if has_unique_id(step) else canonical_arguments(step.text)
        return step.tool, step.id or "", arguments
    return step.kind, step.text.strip() if step.kind == "assistant" else step.text


def last_calls(steps: Sequence[Step], reach: int) -> list[int]:
    """The indexes of the calls in the reply that ends at this place."""
    start = reach
    while start and steps[start - 1].kind in MODEL_KINDS:
        start -= 1
    return [index for index in range(start, reach) if steps[index].kind == "call"]


def _history(request: LoggedRequest) -> list[int]:
    steps, key = request.transcript.steps, hash((request.conversation or "",))
    keys = [NO_KEY]
    for reach, step in enumerate(steps, 1):
        if step.kind == "system":  # Agents rewrite their prompts as they go.
            keys.append(keys[-1])
        elif step.kind == "assistant" and reach < len(steps) and steps[reach].kind == "call":
            keys.append(NO_KEY)  # They may drop the words before a call.
        else:
            # Mock servers, and some real ones, give one id to different calls.
            adds_arguments = request.input_length is not None and has_unique_id(step)
            arguments = canonical_arguments(step.text) if adds_arguments else ""
            keys.append(key := hash((key, identity(step), arguments)))
    return keys
