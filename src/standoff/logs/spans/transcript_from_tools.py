"""A transcript from `execute_tool` spans, for traces whose messages show no calls."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence

from standoff.logs.spans.model_call import ModelCall
from standoff.logs.spans.source_per_agent import TimedAgent
from standoff.logs.spans.span import ARGUMENTS, DEFINITIONS, GENAI, Span
from standoff.logs.tool_definitions import read_tools
from standoff.traces.transcript import USER, LogTranscript, Step, Unreadable

NO_TURNS = (
    "these tool spans come without the model's spans, so turns cannot be told apart.\n"
    "A lookup counts if it ended before the action began. Record the model's spans too."
)

_TimedStep = tuple[int, int, Step]
"""A time, a rank among steps of the same time, and the step."""


def no_content(span: Span) -> Unreadable:
    """The refusal of a trace that says only that something happened."""
    if span.format != GENAI:
        return Unreadable(
            f"has {span.format} spans without their messages, arguments or results.",
            "Switch on the recording of inputs and outputs.",
        )
    return Unreadable(
        "has GenAI spans without gen_ai.input.messages or gen_ai.tool.call.result.",
        "Record with OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and "
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only.",
    )


def read_timeline(agent: TimedAgent, labels: Mapping[str, str], gap: str | None) -> LogTranscript:
    """Order an agent's steps by the clock. `gap` says what the trace is known to lack."""
    turns = _turn_starts(agent.tools, agent.models)
    messages = list(_messages(agent.requests))
    timed = sorted([*_tool_steps(agent.tools, turns), *messages], key=lambda entry: entry[:2])
    steps = [Step("gap", gap)] if gap else []
    if not any(step.kind == "user" for *_, step in messages):
        steps.append(Step("gap", "the user's messages were not recorded", USER))
    steps += [step for *_, step in timed]
    offered = (read_tools(span.attributes.get(DEFINITIONS)) for span in agent.models)
    definitions = {tool["name"]: tool for tools in offered for tool in tools}
    first, caveat = agent.tools[0], NO_TURNS if None in turns else None
    return LogTranscript(first.place, steps, labels, caveat, first.format, [*definitions.values()])


def _tool_steps(tools: Sequence[Span], turns: Sequence[int | None]) -> Iterator[_TimedStep]:
    for number, (span, turn) in enumerate(zip(tools, turns, strict=True)):
        if not span.tool:
            raise Unreadable("has a tool span without gen_ai.tool.name.", "Record the name.")
        # A call was chosen when its request went out, whenever the tool then ran.
        chosen = span.start if turn is None else turn
        arguments = span.text(ARGUMENTS) or "(not recorded)"
        call = Step("call", arguments, span.tool, str(number), place=span.place)
        yield chosen, 1, span.with_failure(call)
        # When times are equal, a result comes before other calls but after its own.
        ended = (max(span.end, chosen), 0 if span.end > chosen else 2)
        if result := span.result():
            yield *ended, result._replace(id=str(number))
        if not result or ARGUMENTS not in span.attributes:
            yield *ended, Step("gap", "a call was recorded only in part", span.tool)


def _messages(requests: Sequence[ModelCall]) -> Iterator[_TimedStep]:
    """The words of the user and the model, each at the time when it first appears."""
    seen: set[Step] = set()
    for request in requests:
        span = request.span
        new = [s for s in request.input if s.kind in ("user", "system", "unread") and s not in seen]
        replies = [step for step in request.output if step.kind in ("assistant", "unread")]
        seen.update(new, replies)
        yield from ((span.start, 0, step) for step in new)
        yield from ((span.start if span.is_model else span.end, 0, step) for step in replies)


def _turn_starts(tools: Sequence[Span], models: Sequence[Span]) -> list[int | None]:
    """For each tool, the start of the last request that began before it, outside any tool."""
    starts: list[int] = []
    tool_starts = [tool.start for tool in tools]
    for model in models:
        latest = bisect_right(tool_starts, model.start)
        # A tool may ask a model of its own, which is no turn of the agent's.
        if not (latest and model.start < model.end <= tools[latest - 1].end):
            starts.append(model.start)
    before = [bisect_right(starts, tool.start) for tool in tools]
    return [starts[count - 1] if count else None for count in before]
