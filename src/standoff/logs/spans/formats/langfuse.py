"""Langfuse: exported traces and observations, and the span attributes that its SDKs write."""

from collections.abc import Iterator
from typing import Any

from standoff.errors import Place
from standoff.logs.spans import span as genai
from standoff.logs.spans.formats import vercel
from standoff.logs.spans.formats.payloads import decoded, mapping, model_call, present, tool_call
from standoff.logs.spans.span import Span, nanoseconds
from standoff.logs.tool_definitions import read_tools
from standoff.traces.json_values import Json, as_name, first_of, parsed
from standoff.traces.transcript import Unreadable

FORMAT = "Langfuse"
_KIND, _INPUT, _OUTPUT = (f"langfuse.observation.{key}" for key in ("type", "input", "output"))
_KINDS = (
    *("GENERATION", "SPAN", "EVENT", "TOOL", "AGENT", "CHAIN"),
    *("RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)
_ROLES = ("system", "developer", "user", "assistant", "tool", "function", "model", "human", "ai")


def claims(value: Json) -> bool:
    """Whether it is a trace with its observations, or one observation."""
    if value.get("type") in _KINDS:
        return bool(
            first_of(value, "traceId", "trace_id") and first_of(value, "startTime", "start_time")
        )
    inside = value.get("observations", mapping(value.get("trace")).get("observations"))
    if not isinstance(inside, list):
        return False
    return "htmlPath" in value or any(
        isinstance(o, dict) and o.get("type") in _KINDS for o in inside
    )


def spans(value: Json, place: Place) -> Iterator[Span]:
    """Each observation, with the attributes that the SDK would have sent for it."""
    trace = mapping(value.get("trace")) or value
    observations = [value] if value.get("type") in _KINDS else None
    observations = observations or value.get("observations") or trace.get("observations")
    if not observations or not all(isinstance(raw, dict) for raw in observations):
        raise Unreadable(
            "is a Langfuse trace without its observations.",
            "Fetch each trace by its id, or export the observations.",
        )
    for raw in observations:
        metadata = mapping(raw.get("metadata"))
        own = {_KIND: raw["type"], _INPUT: raw.get("input"), _OUTPUT: raw.get("output")}
        own[genai.SESSION] = first_of(trace, "sessionId", "session_id")
        parent = first_of(raw, "parentObservationId", "parent_observation_id")
        start = first_of(raw, "startTime", "start_time")
        yield Span(
            place.file,
            place.line,
            trace=str(first_of(raw, "traceId", "trace_id") or trace["id"]),
            id=str(raw["id"]),
            start=nanoseconds(start),
            end=nanoseconds(first_of(raw, "endTime", "end_time") or start),
            failed=raw.get("level") == "ERROR",
            is_root=False,  # The trace is its parent.
            attributes=mapping(metadata.get("attributes")) | present(own),
            format=FORMAT,
            parent=str(parent) if parent else None,
            name=str(raw.get("name") or ""),
            library=str(mapping(metadata.get("scope")).get("name") or FORMAT),
            model=as_name(raw.get("model")),
            error=as_name(first_of(raw, "statusMessage", "status_message")),
        )


def translate(name: str, attributes: Json) -> Json:
    """The span's GenAI attributes, if it is of this convention."""
    kind = str(attributes.get(_KIND)).upper()
    given, returned = attributes.get(_INPUT), attributes.get(_OUTPUT)
    found = {genai.SESSION: attributes.get("langfuse.session.id")}
    # Before there was a type for tools, LangChain's were plain spans.
    is_tool = kind == "SPAN" and ("tool_call_id" in mapping(returned) or genai.TOOL in attributes)
    if kind == "TOOL" or is_tool:
        is_quoted = isinstance(returned, str) and returned.startswith('"')
        found |= {genai.OPERATION: genai.RUNS_TOOL, genai.TOOL: name}
        found |= tool_call(given, parsed(str(returned)) if is_quoted else returned)
    elif kind == "GENERATION":
        found |= {genai.OPERATION: genai.CHAT} | _generation(given, decoded(returned))
    elif kind == "AGENT":
        found |= {genai.OPERATION: genai.RUNS_AGENT, genai.AGENT: name}
    return present(found)


def _generation(given: Any, returned: Any) -> Json:
    if isinstance(returned, list) and returned and all("toolName" in mapping(c) for c in returned):
        returned = vercel.reply(None, list(map(mapping, returned)))
    found = model_call(given, returned)
    if isinstance(inputs := found.get(genai.INPUT), list):
        # The LangChain handler lists the tools as messages, and may give a tool's name as the role.
        tools = [message["content"] for message in inputs if _is_definition(message)]
        found[genai.INPUT] = [_with_role(m) for m in inputs if not _is_definition(m)]
        found |= present({genai.DEFINITIONS: tools or None})
    return found


def _is_definition(message: Json) -> bool:
    content = message.get("content")
    is_bare = message.get("role") == "tool" and "tool_call_id" not in message
    return is_bare and isinstance(content, dict) and bool(read_tools(content))


def _with_role(message: Json) -> Json:
    role = message.get("role", "user")
    return message if role in _ROLES else message | {"role": "tool", "name": role}
