"""A transcript from `execute_tool` spans, for traces whose messages show no calls."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence

from standoff.logs.spans.model_call import ModelCall
from standoff.logs.spans.span import ARGUMENTS, DEFINITIONS, GENAI, Span
from standoff.logs.tool_definitions import read_tools
from standoff.traces.transcript import USER, LogTranscript, Step, Unreadable

NO_TURNS = (
    "these tool spans come without the model's spans, so turns cannot be told apart.\n"
    "A lookup counts if it ended before the action began. Record the model's spans too."
)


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


def read_timeline(
    tools: Sequence[Span],
    models: Sequence[Span],
    requests: Sequence[ModelCall],
    labels: Mapping[str, str],
    lost: str | None,
) -> LogTranscript:
    """Order calls and results by the clock. `lost` says what the trace is known to lack."""
    timed: list[tuple[int, int, Step]] = []
    turns = _turns(tools, models)
    for number, (span, turn) in enumerate(zip(tools, turns, strict=True)):
        if not span.tool:
            raise Unreadable("has a tool span without gen_ai.tool.name.", "Record the name.")
        # A call was chosen when its request went out, whenever the tool then ran.
        chosen = span.start if turn is None else turn
        arguments = span.text(ARGUMENTS) or "(not recorded)"
        timed.append((chosen, 1, Step("call", arguments, span.tool, str(number), span.failed)))
        # When times are equal, a result comes before other calls but after its own.
        ended = (max(span.end, chosen), 0 if span.end > chosen else 2)
        if result := span.result():
            timed.append((*ended, result._replace(id=str(number))))
        if not result or ARGUMENTS not in span.attributes:
            timed.append((*ended, Step("gap", "a call was recorded only in part", span.tool)))
    said: set[Step] = set()
    for request in requests:
        new = [s for s in request.input if s.kind in ("user", "system", "unread") and s not in said]
        said.update(new)
        timed += [(request.span.start, 0, step) for step in new]
        replies = [step for step in request.output if step.kind in ("assistant", "unread")]
        said.update(replies)
        spoken = request.span.start if request.span.is_model else request.span.end
        timed += [(spoken, 0, step) for step in replies]
    gaps = [Step("gap", lost)] if lost else []
    if not any(step.kind == "user" for step in said):
        gaps.append(Step("gap", "the user's messages were not recorded", USER))
    steps = gaps + [step for *_, step in sorted(timed, key=lambda entry: entry[:2])]
    offered = {
        t["name"]: t for span in models for t in read_tools(span.attributes.get(DEFINITIONS))
    }
    caveat = NO_TURNS if None in turns else None
    return LogTranscript(
        tools[0].place, steps, labels, caveat, tools[0].format, [*offered.values()]
    )


def _turns(tools: Sequence[Span], models: Sequence[Span]) -> list[int | None]:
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
