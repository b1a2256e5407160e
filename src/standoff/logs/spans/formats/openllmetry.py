"""OpenLLMetry's `traceloop.*`, and the `gen_ai.prompt` attributes that came before messages."""

from standoff.logs.spans import span as genai
from standoff.logs.spans.formats.payloads import (
    chat_message,
    decoded,
    mapping,
    model_call,
    numbered,
    present,
    tool_call,
)
from standoff.traces.json_values import Json, first_of

FORMAT = "OpenLLMetry"
_PROPERTIES = "traceloop.association.properties."
_BLOCKS = ("text", "tool_use", "tool_result", "image", "image_url", "input_text", "output_text")


def translate(name: str, attributes: Json) -> Json:
    """The span's GenAI attributes, if it is of this convention."""
    keys = (_PROPERTIES + key for key in ("session_id", "thread_id", "conversation_id"))
    found = {genai.SESSION: first_of(attributes, *keys)}
    kind = first_of(attributes, "traceloop.span.kind", "langsmith.span.kind", genai.OPERATION)
    entity = first_of(attributes, "traceloop.entity.name", "langsmith.trace.name")
    given = first_of(attributes, "traceloop.entity.input", "gen_ai.prompt")
    returned = first_of(attributes, "traceloop.entity.output", "gen_ai.completion")
    inputs = [
        _message(m, "user") for m in numbered(attributes, "gen_ai.prompt") if m.keys() - {"user"}
    ]
    outputs = [_message(m, "assistant") for m in numbered(attributes, "gen_ai.completion")]
    if kind == "tool":
        wrapper = mapping(returned)
        returned = wrapper["output"] if wrapper.keys() == {"output", "kwargs"} else returned
        found |= {
            genai.OPERATION: genai.RUNS_TOOL,
            genai.TOOL: entity or name.removesuffix(".tool"),
        }
        found |= tool_call(given, returned)
    elif inputs or outputs or attributes.get("llm.request.type") in ("chat", "completion"):
        is_embedding = attributes.get("llm.request.type") in ("embedding", "rerank")
        tools = numbered(attributes, "llm.request.functions")
        found |= {genai.OPERATION: genai.OTHER if is_embedding else genai.CHAT}
        if not is_embedding:
            found |= {genai.INPUT: inputs or None, genai.OUTPUT: outputs or None}
            found |= {genai.DEFINITIONS: tools or None}
    elif kind == "agent":
        found |= {genai.OPERATION: genai.RUNS_AGENT, genai.AGENT: entity or name}
    elif kind in (None, "llm", genai.CHAT) and (given or returned):
        found |= {genai.OPERATION: genai.CHAT} | model_call(given, returned)
    elif kind in ("workflow", "task", "chain"):
        found |= {genai.OPERATION: genai.OTHER}
    return present(found)


def _message(fields: Json, default_role: str) -> Json:
    role = str(fields.get("role") or "unknown")
    role = default_role if role == "unknown" else role
    content = fields.get("content")
    blocks = decoded(content)
    if role != "tool" and isinstance(blocks, list) and blocks:
        are_blocks = all(isinstance(b, dict) and b.get("type") in _BLOCKS for b in blocks)
        content = blocks if are_blocks else content
    calls = [
        {
            "id": call.get("id"),
            "name": first_of(call, "name", "function.name"),
            "arguments": first_of(call, "arguments", "function.arguments"),
        }
        for call in numbered(fields, "tool_calls")
    ]
    if not calls and (tool := fields.get("function_call.name")):
        calls = [{"name": tool, "arguments": fields.get("function_call.arguments")}]
    if calls and content in ("null", "None", '""'):
        content = None
    return chat_message(role, content, fields.get("tool_call_id"), calls)
