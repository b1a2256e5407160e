"""Decides for each agent in a trace whether it is read from messages or from its tools' spans."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from standoff.logs.spans.model_call import ModelCall
from standoff.logs.spans.span import INPUT, Span
from standoff.logs.spans.span_tree import Actor, SpanTree
from standoff.logs.spans.tool_matching import match_tool_spans
from standoff.traces.transcript import Step


@dataclass
class TimedAgent:
    """An agent whose calls only the spans of its tools show, in the order of their times."""

    tools: list[Span] = field(default_factory=list)
    models: list[Span] = field(default_factory=list)
    requests: list[ModelCall] = field(default_factory=list)
    gap: str | None = None
    """What its record is known to lack."""


def split_by_agent(
    tree: SpanTree, tools: Sequence[Span], requests: Sequence[ModelCall]
) -> tuple[list[ModelCall], list[TimedAgent]]:
    """The requests to be joined into conversations, and the agents to be read by the clock."""
    if any(span.has_content for span in tools):
        requests = [_without_calls(r, tools) if _lacks_results(r) else r for r in requests]
    agents: dict[Actor, TimedAgent] = defaultdict(TimedAgent)
    for span in _tools_to_time(tree, tools, requests):
        agents[tree.actor(span)].tools.append(span)
    with_calls = {tree.actor(request.span) for request in requests if request.has_calls}
    _note_gaps(agents, with_calls)
    # Some frameworks put a request, but not the tools that it calls, under an agent's span.
    with_models = {
        tree.actor(span) for span in [*tree.model_spans, *(request.span for request in requests)]
    }
    main = next((agents[a] for a in agents if a not in with_models and not a.run), None)
    agent_of = {
        a: agents.get(a) or (None if a in with_calls or a.tool else main) for a in with_models
    }
    for span in tree.model_spans:
        if agent := agent_of[tree.actor(span)]:
            agent.models.append(span)
    to_join: list[ModelCall] = []
    for request in requests:
        actor = tree.actor(request.span)
        agent = None if actor in with_calls else agent_of[actor]
        (agent.requests if agent else to_join).append(request)
    return to_join, list(agents.values())


def _tools_to_time(
    tree: SpanTree, tools: Sequence[Span], requests: Sequence[ModelCall]
) -> list[Span]:
    """The spans that no message shows, and all those of agents whose inputs were not recorded."""
    unmatched = match_tool_spans(requests, tools)
    if not (actors := _actors_without_inputs(tree, requests)):
        return unmatched
    matched = {span.key for span in tools} - {span.key for span in unmatched}
    own = [span for span in tools if span.key in matched and tree.actor(span) in actors]
    replies = [request for request in requests if tree.actor(request.span) in actors]
    if len(own) != sum(len(reply.results) for reply in replies):
        return unmatched
    for reply in replies:
        reply.output = [step for step in reply.output if step.kind != "call"]
    return sorted(unmatched + own, key=lambda span: (span.start, span.end))


def _note_gaps(agents: dict[Actor, TimedAgent], with_calls: set[Actor]) -> None:
    main_has_calls = any(not actor.run for actor in with_calls)
    begun = set()
    for actor, agent in agents.items():
        if actor in with_calls or (main_has_calls and not actor.run):
            agent.gap = "the messages of whoever ran these tools were not recorded"
        elif not actor.run and actor.conversation in begun:
            agent.gap = "another agent may have handed over what it saw"
        elif not actor.run:
            begun.add(actor.conversation)


def _actors_without_inputs(tree: SpanTree, requests: Sequence[ModelCall]) -> set[Actor]:
    """Agents whose replies and tool spans were all recorded, but not what they were sent."""
    found, others = set(), set()
    for request in requests:
        calls = sum(step.kind == "call" for step in request.output)
        quotes_calls = any(step.kind in ("call", "result") for step in request.input)
        if quotes_calls or calls > sum(map(bool, request.results.values())):
            others.add(tree.actor(request.span))
        elif INPUT not in request.span.attributes:
            found.add(tree.actor(request.span))
    return found - others


def _lacks_results(request: ModelCall) -> bool:
    """Whether it sums up an agent's turns, and leaves out what came back between them."""
    kinds = {step.kind for step in request.output}
    return not request.span.is_model and "call" in kinds and "result" not in kinds


def _without_calls(request: ModelCall, tools: Sequence[Span]) -> ModelCall:
    """A summary whose calls are left to the spans of the tools."""
    first = bisect_left(tools, request.span.start, key=lambda span: span.start)
    last = bisect_right(tools, request.span.end, key=lambda span: span.start)
    trial = ModelCall(request.span, [], list(request.output))
    match_tool_spans([trial], tools[first:last])
    output = [
        Step("unread", f'a call to "{step.tool}" has no span') if step.kind == "call" else step
        for index, step in enumerate(request.output)
        if index not in trial.results
    ]
    return ModelCall(request.span, request.input, output)
