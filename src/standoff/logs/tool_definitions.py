"""The definitions of the tools that an agent was offered, as any producer writes them."""

from typing import Any

from standoff.traces.json_values import Json, as_object, parsed

_LISTS = ("tools", "toolConfig", "function_declarations", "functionDeclarations")
_WRAPPERS = ("function", "toolSpec", "custom")
_SCHEMAS = (
    *("parameters", "input_schema", "inputSchema", "parameters_json_schema"),
    *("parametersJsonSchema", "params_json_schema"),
)


def read_tools(value: Any, depth: int = 6) -> list[Json]:
    """Each tool's name, description and parameters. Empty if the value defines no tools."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        value = parsed(value)
    if not depth or not isinstance(value, list | dict):
        return []
    if isinstance(value, list):
        return [tool for part in value for tool in read_tools(part, depth - 1)]
    for key in (*_WRAPPERS, *_LISTS):
        if isinstance(value.get(key), list | dict):
            return read_tools(value[key], depth - 1)
    name, description = value.get("name"), value.get("description")
    schema = next((value[key] for key in _SCHEMAS if value.get(key) is not None), None)
    if not isinstance(name, str) or not name or (schema is None and "description" not in value):
        return []
    if isinstance(schema, dict):  # Bedrock and the Vercel AI SDK wrap the schema.
        schema = schema.get("json", schema.get("jsonSchema", schema))
    schema = parsed(schema) if isinstance(schema, str) else schema
    description = description if isinstance(description, str) else ""
    return [{"name": name, "description": description, "parameters": as_object(schema)}]
