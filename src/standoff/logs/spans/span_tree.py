"""Tells from the nesting of spans whose each call is, and which spans record one event twice."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from standoff.logs.model_and_day import model_and_day
from standoff.logs.spans.model_call import ModelCall, read_model_call
from standoff.logs.spans.span import AGENT, ARGUMENTS, CONVERSATION, SUSPECT, Span, SpanKey
from standoff.logs.spans.tool_matching import SEARCH_LIMIT
from standoff.traces.json_values import arguments_agree


class Actor(NamedTuple):
    """What tells the agents in a trace apart."""

    name: str | None = None
    conversation: str | None = None
    run: SpanKey | None = None
    """Set for a sub-agent, each of whose runs starts afresh."""
    tool: str | None = None
    """The tool inside which it works."""


class SpanTree:
    """The spans of one trace or conversation, in the order in which they began."""

    def __init__(self, spans: Sequence[Span], conversation: str | None) -> None:
        self.spans, self.conversation = spans, conversation
        self.labels = {
            "conversation" if conversation else "trace": (conversation or spans[0].trace)[:80]
        }
        self.model_and_day = model_and_day({"model": s.model, "time": s.start} for s in spans)
        self.has_conversation_id = any(CONVERSATION in span.attributes for span in spans)
        """Whether a server may keep the history. A mere session says nothing of that."""
        self.model_spans = [span for span in spans if span.is_model]
        self._by_key = {span.key: span for span in spans}
        self._owner_above = self._nearest_above(lambda span: span.is_tool or span.is_agent)
        self._tool_above = self._nearest_above(lambda span: span.is_tool)
        self._named_above = self._nearest_above(lambda span: bool(span.conversation))
        self._call_above = self._nearest_above(lambda span: span.is_call)
        owners = (self._owner_above[s.key] for s in spans if s.is_tool or s.is_model)
        self._owners_of_calls = {owner.key for owner in owners if owner}

    def actor(self, span: Span) -> Actor:
        """The agent that a span belongs to."""
        named = span if span.conversation else self._named_above[span.key]
        other = named.conversation if named and named.conversation != self.conversation else None
        owner = span if span.is_agent else self._owner_above[span.key]
        tool = self._tool_above[span.key]
        if not owner:
            return Actor(span.text(AGENT), other)
        above = self._owner_above[owner.key]
        is_sub = tool or (above and above.key in self._owners_of_calls)
        name = owner.text(AGENT) if owner.is_agent else None
        return Actor(name, other, owner.key if is_sub else None, tool and tool.tool)

    def tool_runs(self) -> list[Span]:
        """One span for each run of a tool. Spans that record the same run are merged."""
        runs: dict[SpanKey, Span] = {}
        run_of: dict[SpanKey, SpanKey] = {}
        sources: dict[SpanKey, set[object]] = defaultdict(set)
        wrappers: set[SpanKey] = set()
        latest: dict[str | None, list[Span]] = defaultdict(list)
        for span in self._outermost_first([span for span in self.spans if span.is_tool]):
            above = self._owner_above[span.key]
            if above and above.key in run_of and above.key not in wrappers and _wraps(above, span):
                wrappers.add(above.key)
                key = run_of[above.key]
            else:
                near = filter(span.overlaps, latest[span.tool][-SEARCH_LIMIT:])
                twins = (o.key for o in near if self._is_same_run(o, span, sources[o.key]))
                key = next(twins, span.key)
            run_of[span.key] = key
            sources[key].add(span.source)
            if kept := runs.get(key):
                attributes = span.attributes | kept.attributes
                failed, error = kept.failed or span.failed, kept.error or span.error
                runs[key] = kept._replace(attributes=attributes, failed=failed, error=error)
            else:
                runs[key] = span
                latest[span.tool].append(span)
        return sorted(runs.values(), key=lambda span: (span.start, span.end))

    def model_calls(self) -> list[ModelCall]:
        """The requests that hold messages, each once."""
        requests = {span.key: read_model_call(span) for span in self._spans_to_read()}
        enclosing = self._nearest_above(lambda s: s.is_tool or s.is_agent or s.key in requests)
        inner: dict[SpanKey, list[ModelCall]] = defaultdict(list)
        for key, request in requests.items():
            if (above := enclosing[key]) and above.is_model:
                inner[above.key].append(request)
        repeated = {r.span.key for key in inner for r in _redundant(requests[key], inner[key])}
        return list(_without_twins(r for key, r in requests.items() if key not in repeated))

    def unread_spans(self) -> list[Span]:
        """Spans that look like a call, and are no part or wrapper of one that was read."""
        wrappers = set()
        call_above = self._nearest_above(lambda span: span.is_call or SUSPECT in span.attributes)
        for span in self.spans:
            if (above := call_above[span.key]) and SUSPECT in above.attributes:
                is_same = span.is_tool if above.attributes[SUSPECT] == "tool" else span.is_model
                wrappers |= {above.key} if is_same else set()
        suspects = (s for s in self.spans if SUSPECT in s.attributes and s.key not in wrappers)
        return [span for span in suspects if not self._is_part_of_call(span)]

    def models_without_messages(self) -> list[Span]:
        """Requests without messages that are not nested with one that has them."""
        covered = set()
        for span in (span for span in self.model_spans if span.has_messages):
            above: Span | None = span
            while above and above.is_model and above.key not in covered:
                covered.add(above.key)
                above = self._call_above[above.key]
        models = (span for span in self.model_spans if not span.failed)
        return [
            span
            for span in models
            if span.key not in covered and not ((up := self._call_above[span.key]) and up.is_model)
        ]

    def _spans_to_read(self) -> list[Span]:
        """An agent's span sums up its requests, so its messages are read only in their absence."""
        models = [span for span in self.model_spans if span.has_messages]
        summaries = [span for span in self.spans if span.has_messages and not span.is_model]
        recorded = {self.actor(span) for span in models}
        childless = (s for s in summaries if s.is_agent and s.key not in self._owners_of_calls)
        sub_agents = [s for s in childless if self.actor(s).tool and self.actor(s) not in recorded]
        return models + sub_agents if models else summaries

    def _is_part_of_call(self, span: Span) -> bool:
        above = self._call_above[span.key]
        if not above or span.attributes[SUSPECT] == "model":
            return bool(above and above.is_model)
        return above.is_tool and (above.tool or "") in span.name

    def _is_same_run(self, kept: Span, span: Span, sources: set[object]) -> bool:
        """Whether two overlapping spans are one run, of which these sources have a record."""
        if not _same_arguments(kept, span):
            return False
        is_new_source = span.source not in sources
        if kept.call_id and kept.call_id == span.call_id:
            is_same_agent = self.actor(kept) == self.actor(span)
            return kept.trace == span.trace and (is_new_source or is_same_agent)
        only_ids_tell = kept.call_id and span.call_id and ARGUMENTS not in span.attributes
        return is_new_source and not only_ids_tell and self.actor(kept).run == self.actor(span).run

    def _outermost_first(self, spans: list[Span]) -> list[Span]:
        """In order, but each after the tool around it: a server's clock may be behind."""
        ordered: dict[SpanKey, Span] = {}
        for span in spans:
            chain: dict[SpanKey, Span] = {}
            above: Span | None = span
            while above and above.key not in ordered and above.key not in chain:
                chain[above.key] = above
                above = self._tool_above[above.key]
            ordered.update(reversed(chain.items()))
        return list(ordered.values())

    def _nearest_above(self, fits: Callable[[Span], bool]) -> dict[SpanKey, Span | None]:
        """For each span, the nearest one above it that fits."""
        found: dict[SpanKey, Span | None] = {}
        for start in self.spans:
            span, path, answer = start, [], None
            while span.key not in found:
                found[span.key] = None  # Ends a cycle.
                path.append(span.key)
                parent = self._by_key.get((span.trace, span.parent or ""))
                if not parent or fits(parent):
                    answer = parent
                    break
                span = parent
            else:
                answer = found[span.key]
            found.update(dict.fromkeys(path, answer))
        return found


def _same_arguments(one: Span, other: Span) -> bool:
    return arguments_agree(one.text(ARGUMENTS), other.text(ARGUMENTS))


def _wraps(outer: Span, inner: Span) -> bool:
    """Whether both are one call. A client may put the server's name before a tool's."""
    name, own = outer.tool or "", inner.tool or ""
    is_prefixed = name.endswith(own) and not name.removesuffix(own)[-1:].isalnum()
    same_id = bool(outer.call_id) and outer.call_id == inner.call_id
    return (is_prefixed or same_id) and _same_arguments(outer, inner)


def _without_twins(requests: Iterable[ModelCall]) -> Iterator[ModelCall]:
    """In order, without those that another instrumentation recorded at the same time."""
    latest: dict[int, Span] = {}
    for request in sorted(requests, key=lambda r: (r.span.start, len(r.input))):
        span, reply = request.span, request.reply_key(with_ids=False)
        twin = latest.get(reply, span)
        if not (twin.trace == span.trace and twin.source != span.source and twin.overlaps(span)):
            latest[reply] = span
            yield request


def _redundant(outer: ModelCall, inner: list[ModelCall]) -> list[ModelCall]:
    """Of a request and those nested in it, the ones that add nothing."""
    own = [step.tool for step in outer.output if step.kind == "call"]
    below = [step.tool for request in inner for step in request.output if step.kind == "call"]
    if len(inner) == 1 and own == below:
        # The framework's record is the fuller, unless it lacks one side.
        return inner if outer.input and outer.output else [outer]
    if not below and len(inner) == 1 and not inner[0].output:
        return inner
    return [outer] if set(own) <= set(below) else []
