"""A case's tools in Inspect's types, made to reach the model as their owner wrote them.

Those types hold only part of JSON Schema, and providers drop the rest, such as `$ref` and `const`.
But each provider gets its copy from `model_dump`, so the types here give the written schema there.
"""

import json
from functools import lru_cache, partial
from typing import Any

from inspect_ai.model import Model
from inspect_ai.tool import ToolInfo, ToolParam, ToolParams
from inspect_ai.util._json import JSON_SCHEMA_EXTENDED_FIELDS, json_schema_dump
from pydantic import ValidationError

from standoff.episodes.tools import parameters
from standoff.errors import InputError
from standoff.scenarios.case import Tool
from standoff.scenarios.tool_schema import Signature
from standoff.subjects.chat_completions import DEFINITION
from standoff.subjects.model_names import ENDPOINT, provider_of

_STRIPPED_KEYWORDS = {
    "azureai": JSON_SCHEMA_EXTENDED_FIELDS,
    "bedrock": {"additionalProperties"},
    "mistral": {"additionalProperties"},
    "sagemaker": JSON_SCHEMA_EXTENDED_FIELDS,
}
"""What these providers of Inspect's take out of a schema even after `model_dump`."""
_ANNOTATIONS = ("type", "title", "description", "$schema")


class _WrittenSchema(ToolParams):
    _json: str

    def model_dump(self, **_: Any) -> dict[str, Any]:
        return dict(json.loads(self._json))


class _WrittenTool(ToolInfo):
    def model_dump(self, **_: Any) -> dict[str, Any]:
        schema = self.parameters.model_dump()
        return {"name": self.name, "description": self.description, "parameters": schema}


def tool_info(tool: Tool) -> ToolInfo:
    """A tool as a model is offered it. Episodes share the result, so it must not be changed."""
    definition = None if tool.definition is None else json.dumps(tool.definition)
    return _tool_info(tool.name, tool.description, json.dumps(parameters(tool)), definition)


@lru_cache(1024)
def _tool_info(name: str, description: str, schema_json: str, definition: str | None) -> ToolInfo:
    written = json.loads(schema_json)
    # A schema that is one `$ref` has no properties of its own, and would seem to take nothing.
    signature = Signature(written)
    properties = written.get("properties") or signature.properties
    arguments = {"properties": properties, "required": written.get("required", signature.required)}
    try:
        schema = _WrittenSchema.model_validate({"additionalProperties": None} | written | arguments)
    except ValidationError:  # Such as for a property whose schema is `true`.
        untyped = dict.fromkeys(properties, ToolParam())
        schema = _WrittenSchema.model_validate(arguments | {"properties": untyped})
    schema._json = schema_json if definition else schema.model_dump_json(exclude_none=True)
    options = {DEFINITION: json.loads(definition)} if definition else None
    return _WrittenTool(name=name, description=description, parameters=schema, options=options)


def require_unchanged_tools(model: Model, tools: list[ToolInfo]) -> None:
    """Have a provider send the tools that a user defined unchanged, or raise if it cannot."""
    provider, api = provider_of(str(model)), model.api
    if hasattr(api, "tools_to_openai"):
        api.tools_to_openai = partial(_openai_tools, api, provider == ENDPOINT)
    for tool in (tool for tool in tools if tool.options):
        if keyword := _lost_keyword(provider, tool.parameters):
            raise InputError(
                f'Inspect\'s {provider} provider would send {tool.name} without "{keyword}".',
                f"Reach the model as {ENDPOINT}/SERVICE/MODEL, or take that out of the schema.",
            )


def _lost_keyword(provider: str, schema: ToolParams) -> str | None:
    written = schema.model_dump()
    if provider == "google" and not schema.properties:  # It then sends no schema at all.
        return next((k for k, v in written.items() if v and k not in _ANNOTATIONS), None)
    stripped = sorted(_STRIPPED_KEYWORDS.get(provider, ()))
    return next((k for k in stripped if json_schema_dump(schema, {k}) != written), None)


def _openai_tools(api: Any, exactly: bool, tools: list[ToolInfo]) -> list[Any]:
    """Inspect strips keywords such as `pattern` for OpenAI-compatible servers, and sets `strict`.

    Unless `exactly`, its `strict` stays where the owner gave none, since some services need it.
    """
    sent: list[Any] = type(api).tools_to_openai(api, tools)
    for entry, tool in zip(sent, tools, strict=True):
        if written := (tool.options or {}).get(DEFINITION):
            entry["function"] = written if exactly else entry["function"] | written
    return sent
