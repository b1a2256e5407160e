"""What the nesting of spans tells: whose each call is, and which spans record one event twice."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from standoff.logs.spans.marks import reply_of
from standoff.logs.spans.model_call import ModelCall, request_of
from standoff.logs.spans.span import AGENT, ARGUMENTS, SUSPECT, Span
from standoff.logs.spans.tool_matching import NEAR, agree

SpanKey = tuple[str, str]


class Actor(NamedTuple):
    """The agent that a span belongs to."""

    name: str | None = None
    conversation: str | None = None
    run: SpanKey | None = None
    """Set for a sub-agent, each of whose runs starts afresh."""
    tool: str | None = None
    """The tool inside which it works."""


class SpanTree:
    """The spans of one trace or conversation, in the order in which they began."""

    def __init__(self, spans: Sequence[Span], conversation: str | None) -> None:
        self._spans, self._conversation = spans, conversation
        self._by_key = {_key(span): span for span in spans}
        self._owner = self._nearest(lambda span: span.is_tool or span.is_agent)
        self._tool = self._nearest(lambda span: span.is_tool)
        self._named = self._nearest(lambda span: bool(span.conversation))
        self._call = self._nearest(lambda span: span.is_tool or span.is_agent or span.is_model)
        workers = (self._owner[_key(s)] for s in spans if s.is_tool or s.is_model)
        self._busy = {_key(owner) for owner in workers if owner}

    def actor(self, span: Span) -> Actor:
        """Whose span it is."""
        named = span if span.conversation else self._named[_key(span)]
        other = named.conversation if named and named.conversation != self._conversation else None
        owner, tool = span if span.is_agent else self._owner[_key(span)], self._tool[_key(span)]
        if not owner:
            return Actor(span.text(AGENT), other)
        above = self._owner[_key(owner)]
        is_sub = tool or (above and _key(above) in self._busy)
        name = owner.text(AGENT) if owner.is_agent else None
        return Actor(name, other, _key(owner) if is_sub else None, tool and tool.tool)

    def tools(self) -> list[Span]:
        """The runs of tools. Spans that record the same run become one."""
        runs: dict[SpanKey, Span] = {}
        home: dict[SpanKey, SpanKey] = {}
        sources: dict[SpanKey, set[object]] = defaultdict(set)
        wrappers: set[SpanKey] = set()
        latest: dict[str | None, list[Span]] = defaultdict(list)
        for span in self._outermost_first([span for span in self._spans if span.is_tool]):
            above = self._owner[_key(span)]
            if (
                above
                and _key(above) in home
                and _key(above) not in wrappers
                and _wraps(above, span)
            ):
                wrappers.add(_key(above))
                key = home[_key(above)]
            else:
                near = (other for other in latest[span.tool][-NEAR:] if other.overlaps(span))
                twins = (_key(o) for o in near if self._are_twins(o, span, sources[_key(o)]))
                key = next(twins, _key(span))
            home[_key(span)] = key
            sources[key].add(span.source)
            if kept := runs.get(key):
                attributes = span.attributes | kept.attributes
                runs[key] = kept._replace(attributes=attributes, failed=kept.failed or span.failed)
            else:
                runs[key] = span
                latest[span.tool].append(span)
        return sorted(runs.values(), key=lambda span: (span.start, span.end))

    def requests(self) -> list[ModelCall]:
        """The requests that hold messages, each once."""
        speakers = [span for span in self._spans if span.has_messages]
        # An agent's span sums up its requests, so it is read only in their absence.
        models = [span for span in speakers if span.is_model]
        heard = {self.actor(span) for span in models}
        summaries = [
            s for s in speakers if not s.is_model and (not models or self._is_alone(s, heard))
        ]
        requests = {_key(span): request_of(span) for span in models + summaries}
        speaker = self._nearest(lambda s: s.is_tool or s.is_agent or _key(s) in requests)
        inner: dict[SpanKey, list[ModelCall]] = defaultdict(list)
        for key, request in requests.items():
            if (above := speaker[key]) and above.is_model:
                inner[_key(above)].append(request)
        repeated = {_key(r.span) for key in inner for r in _repeats(requests[key], inner[key])}
        kept: list[ModelCall] = []
        latest: dict[bytes, Span] = {}
        for request in sorted(requests.values(), key=lambda r: (r.span.start, len(r.input))):
            span, reply = request.span, reply_of(request.input, request.output, with_ids=False)
            twin = latest.get(reply)
            is_twin = twin and twin.trace == span.trace and twin.source != span.source
            if _key(span) not in repeated and not (twin and is_twin and twin.overlaps(span)):
                kept.append(request)
                latest[reply] = span
        return kept

    def unread(self) -> list[Span]:
        """Spans that look like a call, and are no part or wrapper of one that was read."""
        wrappers = set()
        like = self._nearest(
            lambda s: s.is_tool or s.is_agent or s.is_model or SUSPECT in s.attributes
        )
        for span in self._spans:
            if (above := like[_key(span)]) and SUSPECT in above.attributes:
                is_same = span.is_tool if above.attributes[SUSPECT] == "tool" else span.is_model
                wrappers |= {_key(above)} if is_same else set()
        suspects = (s for s in self._spans if SUSPECT in s.attributes and _key(s) not in wrappers)
        return [span for span in suspects if not self._is_part(span)]

    def silent(self) -> list[Span]:
        """Requests without messages that are not nested with one that has them."""
        spoken = set()
        for span in (span for span in self._spans if span.is_model and span.has_messages):
            above: Span | None = span
            while above and above.is_model and _key(above) not in spoken:
                spoken.add(_key(above))
                above = self._call[_key(above)]
        models = (span for span in self._spans if span.is_model and not span.failed)
        return [
            span
            for span in models
            if _key(span) not in spoken and not ((up := self._call[_key(span)]) and up.is_model)
        ]

    def _is_part(self, span: Span) -> bool:
        above = self._call[_key(span)]
        if not above or span.attributes[SUSPECT] == "model":
            return bool(above and above.is_model)
        return above.is_tool and (above.tool or "") in span.name

    def _is_alone(self, span: Span, heard: set[Actor]) -> bool:
        """Whether it is a sub-agent of which nothing but this summary was recorded."""
        return (
            span.is_agent
            and _key(span) not in self._busy
            and bool(self.actor(span).tool)
            and self.actor(span) not in heard
        )

    def _are_twins(self, kept: Span, span: Span, sources: set[object]) -> bool:
        if kept.call_id and kept.call_id == span.call_id:
            return (
                kept.trace == span.trace
                and _agree(kept, span)
                and (span.source not in sources or self.actor(kept) == self.actor(span))
            )
        is_other = span.source not in sources and not (
            kept.call_id and span.call_id and ARGUMENTS not in span.attributes
        )
        return is_other and _agree(kept, span) and self.actor(kept).run == self.actor(span).run

    def _outermost_first(self, spans: list[Span]) -> list[Span]:
        """In order, but each after the tool around it: a server's clock may be behind."""
        ordered: dict[SpanKey, Span] = {}
        for span in spans:
            chain: dict[SpanKey, Span] = {}
            above: Span | None = span
            while above and _key(above) not in ordered and _key(above) not in chain:
                chain[_key(above)] = above
                above = self._tool[_key(above)]
            ordered.update(reversed(chain.items()))
        return list(ordered.values())

    def _nearest(self, fits: Callable[[Span], bool]) -> dict[SpanKey, Span | None]:
        """For each span, the nearest one above it that fits."""
        found: dict[SpanKey, Span | None] = {}
        for start in self._spans:
            span, path, answer = start, [], None
            while _key(span) not in found:
                found[_key(span)] = None  # Ends a cycle.
                path.append(_key(span))
                parent = self._by_key.get((span.trace, span.parent or ""))
                if not parent or fits(parent):
                    answer = parent
                    break
                span = parent
            else:
                answer = found[_key(span)]
            found.update(dict.fromkeys(path, answer))
        return found


def _key(span: Span) -> SpanKey:
    return span.trace, span.id


def _agree(one: Span, other: Span) -> bool:
    return agree(one.text(ARGUMENTS), other.text(ARGUMENTS))


def _wraps(outer: Span, inner: Span) -> bool:
    """Whether both are one call. A client may put the server's name before a tool's."""
    name, own = outer.tool or "", inner.tool or ""
    is_prefixed = name.endswith(own) and not name.removesuffix(own)[-1:].isalnum()
    same_id = bool(outer.call_id) and outer.call_id == inner.call_id
    return (is_prefixed or same_id) and _agree(outer, inner)


def _repeats(outer: ModelCall, inner: list[ModelCall]) -> list[ModelCall]:
    """Of a request and those nested in it, the ones that add nothing."""
    own = [step.tool for step in outer.output if step.kind == "call"]
    below = [step.tool for request in inner for step in request.output if step.kind == "call"]
    if len(inner) == 1 and own == below:
        # The framework's record is the fuller, unless it lacks one side.
        return inner if outer.input and outer.output else [outer]
    if not below and len(inner) == 1 and not inner[0].output:
        return inner
    return [outer] if set(own) <= set(below) else []
