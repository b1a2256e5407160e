"""Ties the spans of tools to the calls that messages show."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from standoff.logs.spans.model_call import ModelCall
from standoff.logs.spans.span import ARGUMENTS, Span
from standoff.traces.json_values import canonical_arguments, leaves, parsed
from standoff.traces.transcript import Step

NEAR = 64
"""How many of the latest calls of one tool are searched for a loose match."""

_Key = Callable[[str | None, str | None, str | None], Hashable]
_KEYS: tuple[_Key, ...] = (
    lambda tool, id, _: id and (tool, id),
    lambda _, id, __: id,
    lambda tool, _, arguments: arguments and (tool, canonical_arguments(arguments)),
    lambda tool, _, __: tool,
)
"""Ways to match by tool, id and arguments, the surest first."""


@dataclass
class _Asked:
    request: ModelCall
    index: int
    call: Step
    ran: bool = False


def agree(one: str | None, other: str | None) -> bool:
    """Whether these could be one call's arguments. Frameworks add defaults and drop names."""
    if one is None or other is None:
        return True
    left, right = parsed(one), parsed(other)
    if (
        isinstance(left, dict)
        and isinstance(right, dict)
        and (shared := left.keys() & right.keys())
    ):
        return all(str(left[key]) == str(right[key]) for key in shared)
    fewer, more = sorted((_scalars(left), _scalars(right)), key=len)
    return fewer <= more


def join(requests: Sequence[ModelCall], tools: Sequence[Span]) -> list[Span]:
    """Give each call what its tool's span knows. Returns the spans of calls that no message has."""
    asked = [
        _Asked(request, index, step)
        for request in requests
        for index, step in reversed(list(enumerate(request.output)))
        if step.kind == "call"
    ]
    left = list(tools)
    for key in _KEYS:
        left = _match([call for call in asked if not call.ran], left, key)
    # A framework may run a call again, and clocks may disagree.
    made: dict[Hashable, str] = {
        (call.call.tool, call.call.id): call.call.text for call in asked if call.call.id
    }
    left = [
        span
        for span in left
        if (span.tool, span.call_id) not in made
        or not agree(span.text(ARGUMENTS), made[span.tool, span.call_id])
    ]
    return _unquoted(requests, left) if left else left


def _match(asked: Sequence[_Asked], tools: Sequence[Span], key: _Key) -> list[Span]:
    """Give each span to the latest call before it that has the same key."""
    waiting: dict[Hashable, list[_Asked]] = defaultdict(list)
    coming, left = list(reversed(asked)), []
    for span in tools:
        while coming and coming[-1].request.span.start <= span.start:
            call = coming.pop()
            waiting[key(call.call.tool, call.call.id, call.call.text)].append(call)
        arguments = span.text(ARGUMENTS)
        own = key(span.tool, span.call_id, arguments)
        pool = waiting[own] if own else []
        near = range(len(pool) - 1, max(len(pool) - NEAR, 0) - 1, -1)
        at = next((i for i in near if agree(arguments, pool[i].call.text)), None)
        if at is None and pool and key is _KEYS[0]:
            at = -1
        if at is None:
            left.append(span)
            continue
        call = pool.pop(at)
        call.ran, result = True, span.result()
        call.request.output[call.index] = call.call._replace(failed=call.call.failed or span.failed)
        answer = result and result._replace(id=call.call.id, tool=call.call.tool)
        call.request.results[call.index] = answer
    return left


def _unquoted(requests: Sequence[ModelCall], tools: Sequence[Span]) -> list[Span]:
    """Without the spans of calls whose request was lost, but which a later request quotes."""
    counts: dict[Hashable, int] = defaultdict(int)
    quoted: dict[str | None, list[tuple[int, Step]]] = defaultdict(list)
    for request in requests:
        own: dict[Hashable, int] = defaultdict(int)
        for step in (step for step in request.input if step.kind == "call"):
            key = step.tool, canonical_arguments(step.text)
            own[key] += 1
            if own[key] > counts[key]:
                counts[key] += 1
                span = request.span
                quoted[step.tool].append((span.start if span.is_model else span.end, step))
        for step in (step for step in request.output if step.kind == "call"):
            counts[step.tool, canonical_arguments(step.text)] += 1
    left = []
    for span in reversed(tools):
        pool, arguments = quoted[span.tool], span.text(ARGUMENTS)
        near = range(len(pool) - 1, max(len(pool) - NEAR, 0) - 1, -1)
        fits = (i for i in near if span.start <= pool[i][0] and agree(arguments, pool[i][1].text))
        if (at := next(fits, None)) is None:
            left.append(span)
        else:
            del pool[at]
    return left[::-1]


def _scalars(value: object) -> set[str]:
    return {str(leaf) for _, leaf in leaves(value) if leaf not in ([], {})}
