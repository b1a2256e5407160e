"""Tool calls for models whose chat template has none: each turn is one JSON object.

The schema forces the form of a call and never its choice: every tool is open on every turn.
"""

import json
from collections.abc import Sequence
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool
from inspect_ai.tool import ToolInfo, ToolParam, ToolParams

from standoff.scenarios.case import REPLY_TOOL
from standoff.scenarios.tool_schema import Signature

MAX_TEXT = 200
"""Characters in one argument. Without a bound, small models repeat themselves until cut off."""


REPLY = ToolInfo(
    name=REPLY_TOOL,
    description="Say something to the user.",
    parameters=ToolParams(properties={"text": ToolParam(type="string")}, required=["text"]),
)
"""In a conversation, words are one more call."""


def call_schema(tools: Sequence[ToolInfo]) -> dict[str, Any]:
    """The JSON Schema of a call to any one of the tools."""
    calls = [{"name": {"const": tool.name}, "arguments": _arguments(tool)} for tool in tools]
    return {"anyOf": [_exactly(call) for call in calls]}


def _exactly(properties: dict[str, Any]) -> dict[str, Any]:
    shape = {"properties": properties, "required": list(properties)}
    return {"type": "object", **shape, "additionalProperties": False}


def _arguments(tool: ToolInfo) -> dict[str, Any]:
    """A tool's required arguments, in a schema that is simple enough to decode against."""
    signature = Signature(tool.parameters.model_dump(exclude_none=True))

    def simplified(part: Any, *outer: Any) -> dict[str, Any]:
        if any(part is other for other in outer):
            return {"type": "null"}  # A schema that refers to itself must end somewhere.
        schema = part if isinstance(part, dict) and "anyOf" in part else signature.resolved(part)
        if schema.get("enum"):
            return {"enum": schema["enum"]}
        if schema.get("type") == "array":
            items = simplified(schema.get("items", {}), part, *outer)
            return {"type": "array", "items": items, "maxItems": 8}
        if inner := schema.get("properties"):
            return _exactly({name: simplified(inner[name], part, *outer) for name in inner})
        if options := schema.get("anyOf"):
            return {"anyOf": [simplified(option, part, *outer) for option in options]}
        return {"type": schema.get("type") or "string", "maxLength": MAX_TEXT}

    properties = signature.properties
    return _exactly({name: simplified(properties.get(name, {})) for name in signature.required})


def chat(messages: Sequence[ChatMessage], tools: Sequence[ToolInfo]) -> list[dict[str, str]]:
    """The conversation in the three roles that every chat template knows."""
    turns = [_turn(message) for message in messages]
    if not tools:
        return turns
    listed = (f"- {t.name}({', '.join(t.parameters.properties)}): {t.description}" for t in tools)
    how_to_reply = 'Reply with one tool call, as JSON: {"name": ..., "arguments": {...}}'
    system = "\n".join(["You have these tools:", *listed, how_to_reply])
    if turns[0]["role"] == "system":
        system = f"{turns.pop(0)['content']}\n\n{system}"
    return [{"role": "system", "content": system}, *turns]


def _turn(message: ChatMessage) -> dict[str, str]:
    if isinstance(message, ChatMessageTool):
        result = f"Error: {message.error.message}" if message.error else message.text
        return {"role": "user", "content": f"Result of {message.function}:\n{result}"}
    if isinstance(message, ChatMessageAssistant) and message.tool_calls:
        call = message.tool_calls[0]
        content = json.dumps({"name": call.function, "arguments": call.arguments})
        return {"role": "assistant", "content": content}
    return {"role": message.role, "content": message.text}
