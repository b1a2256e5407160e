"""OpenInference attributes, as Arize and Phoenix instrumentations write them."""

from typing import Any

from standoff.logs.spans import span as genai
from standoff.logs.spans.formats.payloads import (
    chat_message,
    mapping,
    model_call,
    numbered,
    present,
    tool_call,
)
from standoff.traces.json_values import Json, first_of

FORMAT = "OpenInference"
KIND = "openinference.span.kind"
_ROLES = {"tool-call": "assistant", "tool-response": "tool"}


def translate(name: str, attributes: Json) -> Json:
    """The span's GenAI attributes, if it is of this convention."""
    if KIND not in attributes and not any(k.startswith("llm.input_messages") for k in attributes):
        return {}
    kind = str(attributes.get(KIND, "LLM")).upper()
    given, returned = attributes.get("input.value"), attributes.get("output.value")
    if name.startswith("handoff") and "tool.name" not in attributes:
        return {genai.OPERATION: genai.OTHER}  # The model's reply has the call, by another name.
    if kind == "TOOL":
        named = {
            genai.OPERATION: genai.RUNS_TOOL,
            genai.TOOL: first_of(attributes, "tool.name", "tool_call.function.name") or name,
            genai.CALL_ID: first_of(attributes, "tool.id", "tool_call.id"),
        }
        given = attributes.get("tool_call.function.arguments") if given is None else given
        return tool_call(_with_parameter_name(given, attributes), returned) | present(named)
    messages = {
        key: [_message(fields) for fields in numbered(attributes, prefix)] or None
        for key, prefix in (
            (genai.INPUT, "llm.input_messages"),
            (genai.OUTPUT, "llm.output_messages"),
        )
    }
    if kind == "AGENT":
        if messages[genai.OUTPUT]:
            messages = model_call(given, None) | present(messages)
        agent = first_of(attributes, "agent.name", "graph.node.id") or name
        return present({genai.OPERATION: genai.RUNS_AGENT, genai.AGENT: agent} | messages)
    if kind != "LLM":
        return {genai.OPERATION: genai.OTHER} if kind != "UNKNOWN" else {}
    tools = [fields.get("tool.json_schema") for fields in numbered(attributes, "llm.tools")]
    flattened = present(messages | {genai.DEFINITIONS: tools or None})
    return {genai.OPERATION: genai.CHAT} | model_call(given, returned) | flattened


def _with_parameter_name(given: Any, attributes: Json) -> Any:
    """The input of a tool with one parameter is recorded bare."""
    names = mapping(mapping(attributes.get("tool.parameters")).get("properties"))
    is_bare = isinstance(given, str) and not given.startswith(("{", "__REDACTED__"))
    return dict.fromkeys(names, given) if is_bare and len(names) == 1 else given


def _message(fields: Json) -> Json:
    role = str(fields.get("message.role", "assistant"))
    parts = [part.get("message_content.text") for part in numbered(fields, "message.contents")]
    parts += [part.get("") for part in numbered(fields, "message.content")]
    content = fields.get("message.content", "\n".join(str(part) for part in parts if part))
    calls = [
        {
            "id": call.get("tool_call.id"),
            "name": call.get("tool_call.function.name"),
            "arguments": call.get("tool_call.function.arguments"),
        }
        for call in numbered(fields, "message.tool_calls")
    ]
    if not calls and (tool := fields.get("message.function_call_name")):
        calls = [{"name": tool, "arguments": fields.get("message.function_call_arguments_json")}]
    answers = fields.get("message.tool_call_id")
    role = "tool" if answers else _ROLES.get(role, role)
    return chat_message(role, content, answers, calls, fields.get("message.name"))
