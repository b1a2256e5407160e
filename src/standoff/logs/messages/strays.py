"""Finds what looks like a tool call in places that no reader knows."""

import re
from collections.abc import Iterator
from typing import Any

from standoff.logs.messages.step_builders import call, unread
from standoff.traces.json_values import Json, as_object, first_of, parsed
from standoff.traces.transcript import Step

_TOOL_KEYS = ("tool", "tool_name", "toolName", "function", "function_name", "functionName")
_NAMES = (*_TOOL_KEYS, "name", "action", "recipient_name", "api_name")
_ARGUMENTS = (
    *("arguments", "args", "input", "parameters", "params", "kwargs", "tool_input", "toolInput"),
    *("tool_args", "toolArgs", "tool_kwargs", "action_input", "inputs"),
)
_IDS = ("call_id", "callId", "tool_call_id", "toolCallId", "toolUseId", "id")
_CALL_KEY = re.compile(
    r"(?:(?:tool|function|fn|api|mcp)s?[_.-]?(?:call|use|invocation|request|execution)"
    r"|(?:^|_)(?:call|invocation))s?(?:_?json)?$",
    re.IGNORECASE,
)
_CALL_TYPE = re.compile(r"tool|function|(?<![a-z])call(?![a-z])|invo[ck]", re.IGNORECASE)


def names_calls(key: str) -> bool:
    """Whether a key's name says that calls stand under it."""
    return bool(_CALL_KEY.search(key))


def as_call(value: Json) -> Step | None:
    """The call that this object is, if it has a tool's name and arguments and is no definition."""
    name = next((value[key] for key in _NAMES if isinstance(value.get(key), str)), None)
    if not name or not any(key in value for key in _ARGUMENTS):
        return None
    arguments = first_of(value, *_ARGUMENTS)
    is_schema = "properties" in as_object(arguments) or "description" in value
    if is_schema and arguments is value.get("parameters"):
        return None
    return call(name, arguments, first_of(value, *_IDS))


def calls_in(value: Any, key: str = "") -> Iterator[Step]:
    """The calls at any depth in the value of a key. One that cannot be made out is `unread`."""
    stack: list[tuple[Any, bool, Any]] = [(value, names_calls(key), None)]
    while stack:
        value, promised, id = stack.pop()
        if promised and isinstance(value, str):
            value = parsed(value)
        if isinstance(value, list):
            stack += [(part, promised, None) for part in reversed(value)]
        elif isinstance(value, dict):
            if found := as_call(value):
                yield found if found.id or not isinstance(id, str) else found._replace(id=id)
            elif promised and isinstance(name := first_of(value, *_NAMES), str):
                yield call(name, first_of(value, *_ARGUMENTS), first_of(value, *_IDS) or id)
            else:
                id = first_of(value, *_IDS)
                stack += [
                    (part, names_calls(name) or (promised and isinstance(part, dict)), id)
                    for name, part in value.items()
                    if part
                ]
        elif promised and isinstance(value, str) and "(" in value:
            yield unread("")


def unknown(value: Json, what: str) -> Iterator[Step]:
    """An `unread` step for a block or an item of no known type, if it may hold a call."""
    kind = value.get("type")
    said = f'{what} of the unknown type "{kind[:40]}"' if isinstance(kind, str) else None
    found = list(calls_in(value))
    for step in found:
        yield unread(said or f"{what} without a type", step.tool)
    if not found and (_CALL_TYPE.search(kind) if said and kind else any(map(names_calls, value))):
        yield unread(said or f"{what} without a type", first_of(value, *_NAMES))
