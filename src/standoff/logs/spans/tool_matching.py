"""Matches the spans of tools with the calls that messages show."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from standoff.logs.spans.model_call import ModelCall
from standoff.logs.spans.span import ARGUMENTS, Span
from standoff.traces.json_values import arguments_agree, canonical_arguments
from standoff.traces.transcript import Step

SEARCH_LIMIT = 64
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
class _MadeCall:
    request: ModelCall
    index: int
    call: Step
    is_matched: bool = False


def match_tool_spans(requests: Sequence[ModelCall], tools: Sequence[Span]) -> list[Span]:
    """Give each call what its tool's span knows. Returns the spans of calls that no message has."""
    calls = [
        _MadeCall(request, index, step)
        for request in requests
        for index, step in reversed(list(enumerate(request.output)))
        if step.kind == "call"
    ]
    unmatched = list(tools)
    for key in _KEYS:
        unmatched = _match([call for call in calls if not call.is_matched], unmatched, key)
    # A framework may run a call again after it failed, and clocks may disagree.
    successes = Counter((span.tool, span.call_id) for span in tools if not span.failed)
    asked = Counter((c.call.tool, c.call.id) for c in calls)
    by_id: dict[Hashable, str] = {(c.call.tool, c.call.id): c.call.text for c in calls if c.call.id}

    def is_rerun(span: Span) -> bool:
        made = by_id.get(key := (span.tool, span.call_id))
        is_extra = not span.failed and successes[key] > asked[key]
        return made is not None and not is_extra and arguments_agree(span.text(ARGUMENTS), made)

    unmatched = [span for span in unmatched if not is_rerun(span)]
    return _without_quoted(requests, unmatched) if unmatched else unmatched


def _match(calls: Sequence[_MadeCall], tools: Sequence[Span], key: _Key) -> list[Span]:
    """Give each span to the latest call before it that has the same key."""
    waiting: dict[Hashable, list[_MadeCall]] = defaultdict(list)
    coming, unmatched = list(reversed(calls)), []
    for span in tools:
        while coming and coming[-1].request.span.start <= span.start:
            call = coming.pop()
            waiting[key(call.call.tool, call.call.id, call.call.text)].append(call)
        arguments = span.text(ARGUMENTS)
        own = key(span.tool, span.call_id, arguments)
        pool = waiting[own] if own else []
        at = next((i for i in _latest(pool) if arguments_agree(arguments, pool[i].call.text)), None)
        if at is None and pool and key is _KEYS[0]:
            at = -1
        if at is None:
            unmatched.append(span)
            continue
        call = pool.pop(at)
        call.is_matched, result = True, span.result()
        call.request.output[call.index] = span.with_failure(call.call)
        answer = result and result._replace(id=call.call.id, tool=call.call.tool)
        call.request.results[call.index] = answer
    return unmatched


def _without_quoted(requests: Sequence[ModelCall], tools: Sequence[Span]) -> list[Span]:
    """Without the spans of calls whose request was lost, but which a later request quotes."""
    counts: Counter[Hashable] = Counter()
    quoted: dict[str | None, list[tuple[int, Step]]] = defaultdict(list)
    for request in requests:
        own: Counter[Hashable] = Counter()
        for step in (step for step in request.input if step.kind == "call"):
            key = step.tool, canonical_arguments(step.text)
            own[key] += 1
            if own[key] > counts[key]:
                counts[key] += 1
                span = request.span
                quoted[step.tool].append((span.start if span.is_model else span.end, step))
        for step in (step for step in request.output if step.kind == "call"):
            counts[step.tool, canonical_arguments(step.text)] += 1
    unmatched = []
    for span in reversed(tools):
        pool, arguments = quoted[span.tool], span.text(ARGUMENTS)
        later = (i for i in _latest(pool) if span.start <= pool[i][0])
        fits = (i for i in later if arguments_agree(arguments, pool[i][1].text))
        if (at := next(fits, None)) is None:
            unmatched.append(span)
        else:
            del pool[at]
    return unmatched[::-1]


def _latest(pool: Sequence[object]) -> range:
    return range(len(pool))[: -SEARCH_LIMIT - 1 : -1]
