"""Messages kept as span events, one each, as in earlier versions of the GenAI conventions."""

from typing import Any

from standoff.logs.spans import span as genai
from standoff.logs.spans.formats.payloads import decoded, mapping, present
from standoff.traces.json_values import Json, first_of

FORMAT = genai.GENAI
EVENTS = "events"
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_BLOCK_KEYS = {"text", "toolUse", "toolResult", "reasoningContent"}


def translate(name: str, attributes: Json) -> Json:
    """The GenAI attributes that its events amount to."""
    events = decoded(attributes.get(EVENTS))
    inputs, outputs = [], []
    for event in map(mapping, events if isinstance(events, list) else []):
        kind = str(event.get("event.name"))
        body = mapping(event.get("gen_ai.event.content")) | event
        if kind in _ROLES:
            inputs.append(_message(body, _ROLES[kind]))
        elif kind == "gen_ai.choice":
            inner = mapping(body.get("message"))
            is_whole = inner.keys() & {"role", "content", "tool_calls"}
            outputs.append(_message(inner if is_whole else {"content": body.get("message")} | body))
    if genai.TOOL not in attributes:
        return present({genai.INPUT: inputs or None, genai.OUTPUT: outputs or None})
    # Strands writes a tool's input and output as events, and Pydantic AI under names of its own.
    arguments = inputs[0].get("content") if inputs else attributes.get("tool_arguments")
    result = outputs[0].get("content") if outputs else attributes.get("tool_response")
    if outputs and isinstance(result, list) and all("text" in block for block in result):
        result = "\n".join(str(block["text"]) for block in result)
    failure = (
        "error" if first_of(attributes, "gen_ai.tool.status", "tool.status") == "error" else None
    )
    return present({genai.ARGUMENTS: arguments, genai.RESULT: result, genai.ERROR: failure})


def _message(body: Json, role: str = "assistant") -> Json:
    content = body.get("content")
    if _are_blocks(blocks := decoded(content)):
        content = blocks
        role = "user" if any("toolResult" in block for block in blocks) else role
    answers = first_of(body, "id", "tool_call_id") if role == "tool" else None
    calls = decoded(body.get("tool_calls"))
    return present({"role": role, "content": content, "tool_call_id": answers, "tool_calls": calls})


def _are_blocks(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(block, dict) and block and block.keys() <= _BLOCK_KEYS for block in value or [0]
    )
