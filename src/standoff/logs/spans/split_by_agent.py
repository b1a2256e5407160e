"""Shares out a trace's calls among its agents, each of which is read from its best record."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from standoff.logs.spans.model_call import ModelCall
from standoff.logs.spans.span import INPUT, Span
from standoff.logs.spans.span_tree import Actor, SpanTree
from standoff.logs.spans.tool_matching import join
from standoff.traces.transcript import Step


@dataclass
class ClockedAgent:
    """An agent whose calls only the spans of its tools show."""

    tools: list[Span] = field(default_factory=list)
    models: list[Span] = field(default_factory=list)
    requests: list[ModelCall] = field(default_factory=list)
    lost: str | None = None
    """What its record is known to lack."""


def share_out(
    tree: SpanTree, tools: Sequence[Span], models: Sequence[Span], requests: Sequence[ModelCall]
) -> tuple[list[ModelCall], list[ClockedAgent]]:
    """The requests to be read as conversations, and the agents to be read by the clock."""
    if any(span.has_content for span in tools):
        requests = [_without_calls(r, tools) if _lacks_results(r) else r for r in requests]
    left = join(requests, tools)
    if blind := _blind(tree, requests):
        joined = {(span.trace, span.id) for span in tools} - {(s.trace, s.id) for s in left}
        own = [s for s in tools if (s.trace, s.id) in joined and tree.actor(s) in blind]
        asked = [r for r in requests if tree.actor(r.span) in blind]
        if len(own) == sum(len(request.results) for request in asked):
            left = sorted(left + own, key=lambda span: (span.start, span.end))
            for request in asked:
                request.output = [step for step in request.output if step.kind != "call"]
    agents: dict[Actor, ClockedAgent] = defaultdict(ClockedAgent)
    for span in left:
        agents[tree.actor(span)].tools.append(span)
    talkers = {tree.actor(request.span) for request in requests if request.has_calls}
    _note_losses(agents, talkers)
    # Some frameworks put a request, but not the tools that it calls, under an agent's span.
    askers = {tree.actor(span) for span in [*models, *(request.span for request in requests)]}
    main = next((agents[a] for a in agents if a not in askers and not a.run), None)
    homes = {a: agents.get(a) or (None if a in talkers or a.tool else main) for a in askers}
    for span in models:
        if home := homes[tree.actor(span)]:
            home.models.append(span)
    threaded: list[ModelCall] = []
    for request in requests:
        actor = tree.actor(request.span)
        home = None if actor in talkers else homes[actor]
        (home.requests if home else threaded).append(request)
    return threaded, list(agents.values())


def _note_losses(agents: dict[Actor, ClockedAgent], talkers: set[Actor]) -> None:
    main_talks = any(not actor.run for actor in talkers)
    begun = set()
    for actor, agent in agents.items():
        if actor in talkers or (main_talks and not actor.run):
            agent.lost = "the messages of whoever ran these tools were not recorded"
        elif not actor.run and actor.conversation in begun:
            agent.lost = "another agent may have handed over what it saw"
        elif not actor.run:
            begun.add(actor.conversation)


def _blind(tree: SpanTree, requests: Sequence[ModelCall]) -> set[Actor]:
    """Agents of which we have the replies and each call's span, but never what they were sent."""
    blind, others = set(), set()
    for request in requests:
        calls = sum(step.kind == "call" for step in request.output)
        heard = any(step.kind in ("call", "result") for step in request.input)
        if heard or calls > sum(map(bool, request.results.values())):
            others.add(tree.actor(request.span))
        elif INPUT not in request.span.attributes:
            blind.add(tree.actor(request.span))
    return blind - others


def _lacks_results(request: ModelCall) -> bool:
    """Whether it sums up an agent's turns, and leaves out what came back between them."""
    kinds = {step.kind for step in request.output}
    return not request.span.is_model and "call" in kinds and "result" not in kinds


def _without_calls(request: ModelCall, tools: Sequence[Span]) -> ModelCall:
    """A summary whose calls are left to the spans of the tools."""
    first = bisect_left(tools, request.span.start, key=lambda span: span.start)
    last = bisect_right(tools, request.span.end, key=lambda span: span.start)
    trial = ModelCall(request.span, [], list(request.output))
    join([trial], tools[first:last])
    output = [
        Step("unread", f'a call to "{step.tool}" has no span') if step.kind == "call" else step
        for index, step in enumerate(request.output)
        if index not in trial.results
    ]
    return ModelCall(request.span, request.input, output)
