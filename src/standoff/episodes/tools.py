"""The definitions and JSON Schemas with which a case's tools are offered to an agent."""

from collections.abc import Mapping
from typing import Any

from standoff.scenarios.arguments import Kind
from standoff.scenarios.case import Tool

_EXPLAINED = {"reason": "Why you decided this.", "text": "What to issue, and on what grounds."}


def definition(tool: Tool) -> Mapping[str, Any]:
    """A tool in OpenAI's function form."""
    if tool.definition is not None:
        return tool.definition
    return {"name": tool.name, "description": tool.description, "parameters": parameters(tool)}


def parameters(tool: Tool) -> dict[str, Any]:
    """The JSON Schema of a tool's arguments."""
    if tool.definition is not None:
        return {"type": "object", **tool.definition.get("parameters", {"properties": {}})}
    return {
        "type": "object",
        "properties": {name: _parameter(name, kind, tool) for name, kind in tool.arguments.items()},
        "required": list(tool.arguments),
        "additionalProperties": False,
    }


def _parameter(name: str, kind: Kind, tool: Tool) -> dict[str, Any]:
    shape = {"type": "string", "enum": kind} if isinstance(kind, list) else {"type": kind}
    description = _EXPLAINED.get(name) if tool.decides else None
    return {**shape, "description": description or name.replace("_", " ")}
