"""Finds what looks like a tool call where no reader looked, and names logs that none reads."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import Any

from standoff.traces.json_values import Json, as_object, object_at, parsed
from standoff.traces.transcript import Step

_NAMES = ("tool", "tool_name", "toolName", "function", "function_name", "functionName", "name")
_ARGUMENTS = ("arguments", "args", "tool_input", "toolInput", "tool_args", "input", "kwargs")
_IDS = ("tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "call_id", "callId", "id")
_CALL = re.compile(
    r"(tool|function)s?[-_. ]?(calls?|uses?|used|invocations?|executions?|execution_start)$", re.I
)
_NOT_DONE = re.compile(
    r"expect|referen|gold|truth|target|criteri|reward|score|schema|choice$|example|usage"
    r"|^(tools|functions|tool_?config|task)$",
    re.I,
)
_PRODUCERS = {
    "GitHub Copilot CLI": ("copilotVersion",),
    "Gemini CLI": ("projectHash",),
    "Kimi Code": ("protocol_version", "created_at"),
    "OpenCode": ("sessionID",),
    "Antigravity": ("step_index", "source"),
    "OpenHands": ("source", "action", "args"),
    "Weave": ("op_name", "trace_id"),
    "MLflow": ("info", "data"),
    "a browser's HAR export": ("log",),
    "MCP": ("jsonrpc",),
}


def stray_calls(
    value: Any, where: str, read: Iterable[Step] = (), taken: Container[int] = ()
) -> list[Step]:
    """An `unread` step if the value holds calls other than those that were read.

    `taken` has the `id()` of each part of it that a reader has seen to.
    """
    if not (found := list(_calls(value, False, 8, taken))):
        return []
    calls = [step for step in read if step.kind == "call"]
    ids = {(step.tool, step.id) for step in calls} | {(step.tool, None) for step in calls}
    made = {(step.tool, _plain(step.text)) for step in calls}
    names = [
        name
        for name, id, arguments in found
        if not ((name, id) in ids if id or arguments is None else (name, _plain(arguments)) in made)
    ]
    if not names:
        return []
    more = f" and {len(names) - 1:,} more" if names[1:] else ""
    return [Step("unread", f'a call of "{names[0][:40]}"{more} {where}')]


def producer_of(value: Any) -> str | None:
    """Who wrote a record that cannot be read, if its keys tell."""
    keys = {*as_object(value), *object_at(value, "data")}
    return next((name for name, own in _PRODUCERS.items() if keys.issuperset(own)), None)


def _calls(
    value: Any, marked: bool, depth: int, taken: Container[int]
) -> Iterator[tuple[str, str | None, Any]]:
    if not depth or id(value) in taken:
        return
    if isinstance(value, list):
        for inner in value:
            yield from _calls(inner, marked, depth - 1, taken)
    elif isinstance(value, dict):
        kinds = (value.get(key) for key in ("type", "event", "kind"))
        marked = marked or any(isinstance(kind, str) and _CALL.search(kind) for kind in kinds)
        if call := _call(value, marked):
            yield call
            return
        for key, inner in value.items():
            is_call = bool(_CALL.search(key))
            if isinstance(inner, str) and (is_call or _holds_messages(inner)):
                inner = parsed(inner)
            if isinstance(inner, list | dict) and not _NOT_DONE.search(key):
                inherited = marked and key in ("data", "payload")
                yield from _calls(inner, is_call or inherited, depth - 1, taken)


def _holds_messages(text: str) -> bool:
    return text.startswith("[{") and '"role"' in text[:200]


def _call(value: Json, marked: bool) -> tuple[str, str | None, Any] | None:
    fields = value | object_at(value, "function")
    key = next((key for key in _NAMES if isinstance(fields.get(key), str)), None)
    holders = _ARGUMENTS if "description" in fields else (*_ARGUMENTS, "parameters", "params")
    holder = next((holder for holder in holders if holder in fields), None)
    # Many things that are no calls have a name and an input.
    vague = key == "name" and holder in ("input", "kwargs", "parameters", "params")
    answered = "output" in fields or "result" in fields
    if not key or not (marked or (holder and (answered or not vague))):
        return None
    id = next((fields[key] for key in _IDS if isinstance(fields.get(key), str)), None)
    return fields[key], id, fields[holder] if holder else None


def _plain(arguments: Any) -> str:
    value = parsed(arguments) if isinstance(arguments, str) else arguments
    return repr(sorted(value.items()) if isinstance(value, dict) else value)
