"""One conversation as the spans or runs of each convention and carrier.

A turn is ("user", text), ("say", text) or ("calls", [(tool, arguments, result, is_error), ...]).
"""

import json
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple

TRACE = "ab" * 16
WHY = "the database timed out"
START = datetime(2026, 1, 1, tzinfo=UTC)


class Call(NamedTuple):
    id: str
    tool: str
    arguments: dict
    result: str
    failed: bool


class Said(NamedTuple):
    role: str
    text: str = ""
    calls: tuple = ()


class Asked(NamedTuple):
    heard: list
    said: Said


class Node(NamedTuple):
    """A span. Times are in seconds."""

    id: int
    parent: int | None
    start: int
    end: int
    attributes: dict
    failed: bool = False
    name: str = "span"
    trace: str = TRACE


def happenings(turns):
    """Each request and each run of a tool, in order."""
    history, numbers = [], count()
    for kind, content in turns if turns and turns[-1][0] == "say" else [*turns, ("say", "Bye.")]:
        if kind == "user":
            history.append(Said("user", content))
            continue
        made = [] if kind == "say" else content
        calls = tuple(Call(f"call_{next(numbers)}", *call) for call in made)
        said = Said("assistant", "" if calls else content, calls)
        yield Asked(list(history), said)
        yield from calls
        history += [said, *(Said("tool", call.result, (call,)) for call in calls)]


def nodes(turns, convention):
    found = [
        Node(n, 1, 10 * n, 10 * n + 5, convention(event), getattr(event, "failed", False))
        for n, event in enumerate(happenings(turns), 2)
    ]
    return [Node(1, None, 0, found[-1].end + 1, {}), *found]


def flattened(prefix, value):
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, part in pairs for k, v in flattened(f"{prefix}.{key}", part).items()}
    return {prefix: value}


def chat(said):
    message = {"role": said.role, "content": said.text}
    if said.role == "tool":
        return message | {"tool_call_id": said.calls[0].id}
    calls = [
        {"id": c.id, "function": {"name": c.tool, "arguments": json.dumps(c.arguments)}}
        for c in said.calls
    ]
    return message | ({"tool_calls": calls} if calls else {})


def genai(event):
    if isinstance(event, Call):
        call = {"id": event.id, "arguments": json.dumps(event.arguments), "result": event.result}
        tool = {"name": event.tool, "call": call}
        return flattened("gen_ai", {"operation.name": "execute_tool", "tool": tool})

    def message(said):
        parts = [
            {"type": "tool_call_response", "id": c.id, "response": c.result}
            if said.role == "tool"
            else {"type": "tool_call", "id": c.id, "name": c.tool, "arguments": c.arguments}
            for c in said.calls
        ]
        return {"role": said.role, "parts": parts or [{"type": "text", "content": said.text}]}

    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps([message(said) for said in event.heard]),
        "gen_ai.output.messages": json.dumps([message(event.said)]),
    }


def openinference(event):
    if isinstance(event, Call):
        values = {"input.value": json.dumps(event.arguments), "output.value": event.result}
        return {"openinference.span.kind": "TOOL", "tool.name": event.tool} | values

    def message(said):
        fields = chat(said)
        fields["tool_calls"] = [{"tool_call": call} for call in fields.get("tool_calls", [])]
        return {"message": fields}

    sides = {
        "input_messages": [*map(message, event.heard)],
        "output_messages": [message(event.said)],
    }
    return {"openinference.span.kind": "LLM"} | flattened("llm", sides)


def openllmetry(event):
    if isinstance(event, Call):
        given = json.dumps({"args": [], "kwargs": event.arguments})
        entity = {"name": event.tool, "input": given, "output": event.result}
        return flattened("traceloop", {"span.kind": "tool", "entity": entity})

    def message(said):
        fields = chat(said)
        calls = [{"id": call["id"]} | call["function"] for call in fields.get("tool_calls", [])]
        return fields | {"tool_calls": calls}

    sides = {"prompt": [*map(message, event.heard)], "completion": [message(event.said)]}
    return {"llm.request.type": "chat"} | flattened("gen_ai", sides)


def adk(event):
    def response(call):
        return {"error" if call.failed else "output": call.result}

    if isinstance(event, Call):
        own = {"tool_call_args": event.arguments, "tool_response": response(event)}
        named = {"gen_ai.tool.name": event.tool, "gen_ai.tool.call.id": f"adk-{event.id}"}
        return named | {f"gcp.vertex.agent.{key}": json.dumps(v) for key, v in own.items()}

    def content(said):
        parts = [
            {"function_response": {"id": c.id, "name": c.tool, "response": response(c)}}
            if said.role == "tool"
            else {"function_call": {"id": c.id, "name": c.tool, "args": c.arguments}}
            for c in said.calls
        ]
        role = "model" if said.role == "assistant" else "user"
        return {"role": role, "parts": parts or [{"text": said.text}]}

    return {
        "gcp.vertex.agent.llm_request": json.dumps({"contents": [*map(content, event.heard)]}),
        "gcp.vertex.agent.llm_response": json.dumps({"content": content(event.said)}),
    }


def vercel(event):
    if isinstance(event, Call):
        call = {"name": event.tool, "id": event.id, "args": json.dumps(event.arguments)}
        call["result"] = json.dumps(event.result)
        return flattened("ai", {"operationId": "ai.toolCall", "toolCall": call})

    def part(call, role):
        named = {"toolCallId": call.id, "toolName": call.tool}
        if role == "tool":
            return named | {"type": "tool-result", "output": {"type": "text", "value": call.result}}
        return named | {"type": "tool-call", "input": call.arguments}

    heard = [
        {"role": said.role, "content": [part(call, said.role) for call in said.calls] or said.text}
        for said in event.heard
    ]
    return {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.prompt.messages": json.dumps(heard),
        "ai.response.text": event.said.text,
        "ai.response.toolCalls": json.dumps([part(call, "assistant") for call in event.said.calls]),
    }


def events(event):
    if isinstance(event, Call):
        own = {"tool_arguments": json.dumps(event.arguments), "tool_response": event.result}
        return {"gen_ai.tool.name": event.tool, "gen_ai.tool.call.id": event.id} | own
    listed = [chat(said) | {"event.name": f"gen_ai.{said.role}.message"} for said in event.heard]
    listed.append({"event.name": "gen_ai.choice", "message": chat(event.said)})
    return {"gen_ai.operation.name": "chat", "events": json.dumps(listed)}


def hexed(id):
    return id and f"{id:016x}"


def date(seconds):
    return (START + timedelta(seconds=seconds)).isoformat()


def otlp_spans(spans, spell=str):
    return [
        {
            "traceId": spell(node.trace),
            "spanId": spell(hexed(node.id)),
            "parentSpanId": spell(hexed(node.parent)) if node.parent else "",
            "name": node.name,
            "startTimeUnixNano": str(node.start * 10**9),
            "endTimeUnixNano": str(node.end * 10**9),
            "status": {"code": 2, "message": WHY} if node.failed else {},
            "attributes": [
                {"key": k, "value": {"stringValue": v}} for k, v in node.attributes.items()
            ],
        }
        for node in spans
    ]


def otlp(spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": otlp_spans(spans)}]}]}


def tempo(spans):
    written = otlp_spans(spans, lambda id: b64encode(bytes.fromhex(id)).decode())
    return {"batches": [{"resource": {}, "instrumentationLibrarySpans": [{"spans": written}]}]}


def jaeger(spans):
    written = [
        {
            "traceID": node.trace,
            "spanID": hexed(node.id),
            "operationName": node.name,
            "references": [{"refType": "CHILD_OF", "spanID": hexed(node.parent)}]
            * bool(node.parent),
            "startTime": node.start * 10**6,
            "duration": (node.end - node.start) * 10**6,
            "tags": [
                {"key": k, "value": v}
                for k, v in (node.attributes | {"error": node.failed}).items()
            ],
            "logs": [{"fields": [{"key": "exception.message", "value": WHY}]}] * node.failed,
        }
        for node in spans
    ]
    return {"data": [{"traceID": TRACE, "spans": written, "processes": {}}]}


def console(spans):
    return [
        {
            "name": node.name,
            "context": {"trace_id": f"0x{node.trace}", "span_id": f"0x{hexed(node.id)}"},
            "parent_id": node.parent and f"0x{hexed(node.parent)}",
            "start_time": date(node.start),
            "end_time": date(node.end),
            "status": {"status_code": "ERROR", "description": WHY}
            if node.failed
            else {"status_code": "UNSET"},
            "attributes": node.attributes,
        }
        for node in spans
    ]


def flat(spans):
    return [
        {
            "trace_id": node.trace,
            "span_id": hexed(node.id),
            "parent_span_id": hexed(node.parent),
            "name": node.name,
            "start_time": START.timestamp() + node.start / 100,
            "end_time": START.timestamp() + node.end / 100,
            "status": {"code": "ERROR" if node.failed else "OK"},
            "events": [{"name": "exception", "attributes": {"exception.message": WHY}}]
            * node.failed,
            "attributes": node.attributes,
        }
        for node in spans
    ]


def phoenix(spans):
    """The rows of Phoenix's table of spans."""
    return [
        {
            "context.trace_id": node.trace,
            "context.span_id": hexed(node.id),
            "parent_id": hexed(node.parent),
            "name": node.name,
            "span_kind": node.attributes.get("openinference.span.kind", "CHAIN"),
            "start_time": date(node.start),
            "end_time": date(node.end),
            "status_code": "ERROR" if node.failed else "OK",
            "status_message": WHY * node.failed,
            "attributes.metadata": None,
        }
        | {f"attributes.{k}": v for k, v in node.attributes.items() if "span.kind" not in k}
        for node in spans
    ]


def strands(turns):
    """Each message is an event of its span, and holds Bedrock's blocks."""

    def event(kind, **fields):
        return {"name": f"gen_ai.{kind}", "attributes": fields}

    def blocks(said):
        if said.role == "tool":
            result = {"toolUseId": said.calls[0].id, "content": [{"text": said.text}]}
            status = "error" if said.calls[0].failed else "success"
            return json.dumps([{"toolResult": result | {"status": status}}])
        uses = [{"toolUseId": c.id, "name": c.tool, "input": c.arguments} for c in said.calls]
        return json.dumps([{"toolUse": use} for use in uses] or [{"text": said.text}])

    def span(what):
        if isinstance(what, Call):
            own = {"gen_ai.tool.name": what.tool, "gen_ai.tool.call.id": what.id}
            heard = [event("tool.message", role="tool", content=json.dumps(what.arguments))]
            said = json.dumps([{"text": what.result}])
        else:
            own, said = {"gen_ai.operation.name": "chat"}, blocks(what.said)
            heard = [event(f"{s.role}.message", content=blocks(s)) for s in what.heard]
        return own | {"events": [*heard, event("choice", message=said)]}

    spans = flat(nodes(turns, span))
    return [
        span | {"events": span["attributes"].pop("events", []) + span["events"]} for span in spans
    ]


def langsmith(turns):
    def run(event):
        if isinstance(event, Call):
            own = {"inputs": {"input": repr(event.arguments)}, "outputs": {"output": event.result}}
            return {"run_type": "tool", "name": event.tool} | own
        inputs = {"messages": [[chat(said) for said in event.heard]]}
        outputs = {"generations": [[{"message": chat(event.said)}]]}
        return {"run_type": "llm", "name": "model", "inputs": inputs, "outputs": outputs}

    return [
        {"id": str(node.id), "trace_id": "1", "parent_run_id": node.parent and "1"}
        | {"start_time": date(node.start), "end_time": date(node.end)}
        | {"error": WHY if node.failed else None}
        | (node.attributes or {"run_type": "chain", "name": "agent"})
        for node in nodes(turns, run)
    ]


def langsmith_nested(turns):
    root, *children = langsmith(turns)
    return root | {"child_runs": children}


def langsmith_patches(turns):
    ends = ("end_time", "outputs", "error")
    return [
        part
        for run in langsmith(turns)
        for part in (
            {"operation": "post"} | {k: v for k, v in run.items() if k not in ends},
            {"operation": "patch"} | {k: run.get(k) for k in ("id", "trace_id", *ends)},
        )
    ]


def langfuse(turns):
    def observation(event):
        if isinstance(event, Call):
            own = {"input": json.dumps(event.arguments), "output": event.result}
            return {"type": "TOOL", "name": event.tool} | own
        heard = [chat(said) for said in event.heard]
        return {"type": "GENERATION", "input": heard, "output": json.dumps(chat(event.said))}

    observations = [
        {"id": str(node.id), "traceId": "t", "parentObservationId": node.parent and "1"}
        | {"startTime": date(node.start), "endTime": date(node.end)}
        | {"level": "ERROR" if node.failed else "DEFAULT", "statusMessage": WHY * node.failed}
        | (node.attributes or {"type": "SPAN"})
        for node in nodes(turns, observation)
    ]
    return {"trace": {"id": "t"}, "observations": observations}


def writer(convention, carrier):
    return lambda turns: carrier(nodes(turns, convention))


WRITERS = {
    **{
        f"{c.__name__}-otlp": writer(c, otlp)
        for c in (genai, openinference, openllmetry, adk, vercel, events)
    },
    **{
        f"openinference-{c.__name__}": writer(openinference, c)
        for c in (tempo, jaeger, console, flat, phoenix)
    },
    "strands": strands,
    "langsmith": langsmith,
    "langsmith-nested": langsmith_nested,
    "langsmith-patches": langsmith_patches,
    "langfuse": langfuse,
    "langfuse-observations": lambda turns: {"data": langfuse(turns)["observations"]},
}
