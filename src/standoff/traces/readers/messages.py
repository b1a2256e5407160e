"""Messages -> steps, for OpenAI chat and Responses, Anthropic, Inspect and OpenTelemetry.

The formats share roles and differ in keys that do not clash, so one pass reads them all. What might
be a call or a result in some other format is refused, since skipping it would change a finding.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from standoff.traces.readers.dialects.definitions import read_tools as read_tools
from standoff.traces.transcript import Kind, Step, Unreadable

Json = dict[str, Any]

FORMATS = "Use OpenAI chat or Responses, Anthropic, Inspect or OpenTelemetry GenAI transcripts."
_SPEAKERS: dict[str, Kind] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
_TEXTS = ("text", "input_text", "output_text")
_MEDIA = ("image", "image_url", "input_image", "input_file", "document", "audio", "video", "file")
_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "server_tool_call")
_RESPONSE_PARTS = ("tool_call_response", "server_tool_call_response")
_HIDING = {
    "item_reference": "an item is kept on the server",
    "compaction": "earlier turns were compacted",
}
_ITEMS = ("reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response", *_HIDING)


def is_message(value: Any) -> bool:
    """Whether this is a message or a Responses item."""
    if not isinstance(value, dict):
        return False
    kind = value.get("type")
    return isinstance(value.get("role"), str) or (
        isinstance(kind, str) and (kind in _ITEMS or kind.endswith(("_call", "_call_output")))
    )


def read_messages(messages: Iterable[Any]) -> list[Step]:
    """The steps of one conversation."""
    steps: list[Step] = []
    turn = 0
    for number, message in enumerate(messages, 1):
        try:
            if not isinstance(message, dict):
                raise ValueError("is not an object")
            # Responses lists the calls of one turn as items of their own.
            if "role" in message or (steps and steps[-1].kind == "result"):
                turn += 1
            for step in _message(message) if "role" in message else _item(message):
                steps.append(step._replace(turn=turn) if step.kind == "call" else step)
        except ValueError as error:
            raise Unreadable(f"message {number} {error}.", FORMATS) from None
    return steps


def format_of(messages: Iterable[Any]) -> str:
    """The producer of these messages, as people call it."""
    items = any(is_message(message) and "role" not in message for message in messages)
    return "OpenAI Responses" if items else "OpenAI chat"


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def result_text(content: Any) -> str:
    """A result's text, which may come as a list of content blocks."""
    if isinstance(content, list) and content and all(map(_is_content, content)):
        return "\n".join(_words(block) for block in content if block["type"] in _TEXTS)
    return "" if content is None else as_text(content)


def _message(message: Json) -> Iterator[Step]:
    role = message["role"]
    content = message.get("parts", message.get("content"))
    if role in ("tool", "function") and not _holds_results(content):
        yield _tool_message(message, content)
        return
    if not isinstance(role, str) or role not in (*_SPEAKERS, "tool"):
        raise ValueError(f'has the unknown role "{str(role)[:40]}"')
    # Inspect moves a tool's images into a user message, which the user never wrote.
    speaker = "system" if role == "tool" or message.get("tool_call_id") else _SPEAKERS[role]
    if isinstance(content, list):
        yield from _blocks(content, speaker)
    elif content not in (None, ""):
        yield Step(speaker, as_text(content))
    if role == "assistant":
        extra = message.get("additional_kwargs")  # LangChain keeps the provider's own form here.
        inner = extra.get("tool_calls") if isinstance(extra, dict) else None
        calls = message.get("tool_calls") or message.get("toolCalls") or inner or []
        if not isinstance(calls, list):
            raise ValueError('has "tool_calls" that are not a list')
        yield from map(_chat_call, calls)
        if not calls and message.get("function_call"):
            yield _chat_call(message["function_call"])


def _tool_message(message: Json, content: Any) -> Step:
    error, text = message.get("error"), result_text(content)
    if error and not text:
        text = as_text(error.get("message", error) if isinstance(error, dict) else error)
    tool = _name(message.get("name") or message.get("function"))
    failed = bool(error or message.get("is_error")) or message.get("status") == "error"
    id = _name(message.get("tool_call_id") or message.get("toolCallId"))
    return Step("result", text, tool, id, failed)


def _chat_call(call: Any) -> Step:
    if not isinstance(call, dict):
        raise ValueError("has a tool call that is not an object")
    if isinstance(custom := call.get("custom"), dict):
        return _call(custom.get("name"), {"input": custom.get("input")}, call.get("id"))
    inner = call["function"] if isinstance(call.get("function"), dict) else call
    name = inner.get("name") or inner.get("function")
    arguments = inner.get("arguments", inner.get("args"))
    # Inspect keeps empty arguments in place of those that it could not parse.
    return _call(name, call.get("parse_error") or arguments, call.get("id"))


def _blocks(blocks: list[Any], speaker: Kind) -> Iterator[Step]:
    words: list[str] = []
    for block in blocks:
        if isinstance(block, str):
            words.append(block)
        elif not isinstance(block, dict) or not isinstance(block.get("type"), str):
            raise ValueError("has content without a type")
        elif block["type"] in _TEXTS:
            words.append(_words(block))
        elif steps := list(_block(block)):
            if any(words):
                yield Step(speaker, "\n".join(words))
            words = []
            yield from steps
    if any(words):
        yield Step(speaker, "\n".join(words))


def _block(block: Json) -> Iterator[Step]:
    kind, id = block["type"], block.get("id")
    if kind in _CALL_BLOCKS:
        arguments = block.get("input", block.get("arguments", block.get(kind)))
        yield _call(block.get("name"), arguments, id)
        if "result" in block:  # Inspect's form for a tool that the provider ran.
            yield _result(block.get("error") or block["result"], id, block.get("error"))
    elif kind.endswith("tool_result"):
        content = block.get("content")
        refused = isinstance(content, dict) and str(content.get("type")).endswith("_error")
        failed = block.get("is_error") or block.get("status") == "failed" or refused
        if block.get("status") != "running":
            yield _result(content, block.get("tool_use_id"), failed)
    elif kind in _RESPONSE_PARTS:
        content = block.get("response", block.get("result", block.get(kind)))
        yield _result(content, id, block.get("is_error"))
    elif kind in _HIDING:
        yield Step("gap", _HIDING[kind])
    elif "tool" in kind.lower() or "function" in kind.lower():
        raise ValueError(f'has content of the unknown type "{kind[:40]}"')


def _item(item: Json) -> Iterator[Step]:
    kind, id = item.get("type"), item.get("call_id") or None
    if not isinstance(kind, str):
        raise ValueError('has neither a "role" nor a "type"')
    if kind in ("function_call", "mcp_call"):
        id = id if kind == "function_call" else item.get("id")
        yield _call(item.get("name"), item.get("arguments"), id)
        if kind == "mcp_call" and (item.get("error") or item.get("output") is not None):
            yield _result(item.get("error") or item["output"], id, item.get("error"))
    elif kind == "custom_tool_call":
        yield _call(item.get("name"), {"input": item.get("input")}, id)
    elif kind.endswith("_call_output"):
        step = _result(item.get("output"), id or item.get("id"), item.get("status") == "failed")
        yield step._replace(tool=_name(item.get("name")))
    elif kind.endswith("_call"):
        own = {k: v for k, v in item.items() if k not in ("type", "id", "call_id", "status")}
        yield _call(kind.removesuffix("_call"), own, id or item.get("id"))
        if not id:  # OpenAI ran the tool, and the item is all that the log holds of its result.
            yield _result(own, item.get("id"), item.get("status") == "failed")
    elif kind in _HIDING:
        yield Step("gap", _HIDING[kind])
    elif item.get("tool_calls") or kind in ("tool", "tool_use", "tool_result"):
        raise ValueError(f'has the unknown type "{kind[:40]}"')


def _call(name: Any, arguments: Any, id: Any) -> Step:
    if not isinstance(name, str) or not name:
        raise ValueError("has a tool call without a name")
    return Step("call", "{}" if arguments is None else as_text(arguments), name, _name(id))


def _result(content: Any, id: Any, failed: Any) -> Step:
    return Step("result", result_text(content), None, _name(id), bool(failed))


def _name(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int) and value != "" else None


def _words(block: Json) -> str:
    return as_text(block.get("text", block.get("content")) or "")


def _is_content(block: Any) -> bool:
    """Whether it is a content block, as against a record that happens to have a `type`."""
    if not isinstance(block, dict):
        return False
    if block.get("type") in _TEXTS:
        return isinstance(block.get("text", block.get("content")), str) and "id" not in block
    payloads = ("source", "image_url", "file_id", "file_data", "file_url", str(block.get("type")))
    return block.get("type") in _MEDIA and any(key in block for key in payloads)


def _holds_results(content: Any) -> bool:
    return isinstance(content, list) and any(
        isinstance(block, dict) and block.get("type") in (*_RESPONSE_PARTS, "tool_result")
        for block in content
    )
