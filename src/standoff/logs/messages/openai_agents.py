"""The history of the OpenAI Agents SDK for JavaScript, and either SDK's run items."""

from collections.abc import Iterator

from standoff.logs.step_builders import placed_as
from standoff.traces.json_values import Json, as_list, as_object, first_of, without

NAME = "OpenAI Agents SDK"
_IDLE = ("mcp_list_tools", "mcp_approval_request", "mcp_approval_response")


def claims(message: Json) -> bool:
    """Whether it is an item in the SDK's own spelling, or wraps one."""
    kind = message.get("type")
    if not isinstance(kind, str):
        return False
    if kind.endswith("_item"):
        return isinstance(first_of(message, "rawItem", "raw_item"), dict)
    is_tool = kind.endswith(("_call", "_call_result", "_output"))
    return kind == "hosted_tool_call" or (is_tool and "callId" in message)


def translate(messages: list[Json]) -> Iterator[Json]:
    """Each item as the Responses API spells it. A request for approval repeats its call."""
    for message in messages:
        if message["type"] != "tool_approval_item":
            item = as_object(first_of(message, "rawItem", "raw_item")) or message
            yield placed_as(message, _item(item))


def _item(item: Json) -> Json:
    kind = str(item.get("type"))
    if kind == "hosted_tool_call":
        return _hosted(item)
    if "callId" not in item:
        return item
    item = without(item, "callId", "providerData") | {"call_id": item["callId"]}
    if kind.endswith("_call_result"):
        output = item.get("output")
        is_block = as_object(output).get("type") in ("text", "image", "file")
        item["output"] = as_list(output) if is_block else output
        item["type"] = kind.removesuffix("result") + "output"
        item["status"] = "failed" if item.get("status") == "incomplete" else None
    return item


def _hosted(item: Json) -> Json:
    given = as_object(item.get("providerData"))
    name = str(given.get("type") or item.get("name"))
    if name in _IDLE or item.get("name") in _IDLE:
        return {"type": "reasoning"}
    own = without(item, "type", "name", "providerData")
    if name == "mcp_call":
        return given | own | {"type": name}
    if item.get("arguments") is not None:
        return own | {"type": "mcp_call", "name": str(item.get("name")).removesuffix("_call")}
    return given | own | {"type": name.removesuffix("_call") + "_call"}
