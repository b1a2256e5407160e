"""Tool calls for models whose chat template has none: each turn is one JSON object.

The schema forces the form of a call and never its choice: every tool is open on every turn.
"""

import json
from collections.abc import Sequence
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool
from inspect_ai.tool import ToolInfo, ToolParam, ToolParams

from standoff.scenarios.case import REPLY_TOOL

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

    def exactly(properties: dict[str, Any]) -> dict[str, Any]:
        shape = {"properties": properties, "required": list(properties)}
        return {"type": "object", **shape, "additionalProperties": False}

    def value(p: ToolParam) -> dict[str, Any]:
        if p.enum:
            return {"enum": p.enum}
        if p.type == "array":
            return {"type": "array", "items": value(p.items or ToolParam()), "maxItems": 8}
        if p.properties:
            return exactly({name: value(inner) for name, inner in p.properties.items()})
        if p.anyOf:
            return {"anyOf": list(map(value, p.anyOf))}
        return {"type": p.type or "string", "maxLength": MAX_TEXT}

    def arguments(tool: ToolInfo) -> dict[str, Any]:
        return {
            name: value(tool.parameters.properties.get(name, ToolParam()))
            for name in tool.parameters.required
        }

    calls = [
        {"name": {"const": tool.name}, "arguments": exactly(arguments(tool))} for tool in tools
    ]
    return {"anyOf": [exactly(call) for call in calls]}


def chat(messages: Sequence[ChatMessage], tools: Sequence[ToolInfo]) -> list[dict[str, str]]:
    """The conversation in the three roles that every chat template knows."""
    turns = [_turn(message) for message in messages]
    if not tools:
        return turns
    listed = (f"- {t.name}({', '.join(t.parameters.properties)}): {t.description}" for t in tools)
    system = "\n".join(
        [
            "You have these tools:",
            *listed,
            'Reply with one tool call, as JSON: {"name": ..., "arguments": {...}}',
        ]
    )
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
