"""The items of OpenAI's Responses API that are not messages."""

from collections.abc import Iterator

from standoff.logs.step_builders import call, result, unread
from standoff.logs.unread import find_calls, unread_in_block
from standoff.traces.json_values import Json, without
from standoff.traces.transcript import Step

_IDLE = ("reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response")
_GAPS = {
    "item_reference": "an item is kept on the server",
    "compaction": "earlier turns were compacted",
}
_BUILT_IN = (
    *("web_search", "file_search", "tool_search", "code_interpreter", "image_generation"),
    *("computer", "shell", "local_shell", "apply_patch"),
)
_OUTPUTS = ("_call_output", "tool_search_output")


def is_item(value: Json) -> bool:
    """Whether its type is that of an item."""
    kind = value.get("type")
    return isinstance(kind, str) and (
        kind in _IDLE or kind in _GAPS or kind.endswith(("_call", *_OUTPUTS))
    )


def read_item(item: Json) -> Iterator[Step]:
    kind, id = item.get("type"), item.get("call_id") or None
    if not isinstance(kind, str):
        yield unread('an entry with neither a "role" nor a "type"')
    elif kind in ("function_call", "mcp_call"):
        id = id if kind == "function_call" else item.get("id")
        yield call(item.get("name"), item.get("arguments"), id)
        if kind == "mcp_call" and (item.get("error") or item.get("output") is not None):
            yield result(item.get("error") or item["output"], id, item.get("error"))
    elif kind == "custom_tool_call":
        yield call(item.get("name"), {"input": item.get("input")}, id)
    elif kind.endswith(_OUTPUTS):
        output = item.get("output", item.get("tools"))
        yield result(output, id or item.get("id"), item.get("status") == "failed", item.get("name"))
    elif kind.endswith("_call") and _is_named_by_type(item):
        own = without(item, "type", "id", "call_id", "status")
        yield call(kind.removesuffix("_call"), own, id or item.get("id"))
        if not id:  # OpenAI ran the tool, and the item is all that the log holds of its result.
            yield result(own, item.get("id"), item.get("status") == "failed")
    elif kind in _GAPS:
        yield Step("gap", _GAPS[kind])
    elif kind not in _IDLE:
        yield from unread_in_block(item, "an item")


def _is_named_by_type(item: Json) -> bool:
    """Whether the tool that it calls is surely the one in its type."""
    if item["type"].removesuffix("_call") in _BUILT_IN:
        return True
    is_named = not item.keys().isdisjoint(("name", "tool", "tool_name"))
    return not (is_named or any(find_calls(without(item, "type"))))
