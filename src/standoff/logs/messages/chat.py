"""Messages with a role: OpenAI chat, Anthropic, Inspect and OpenTelemetry.

These formats differ in keys that do not clash, so one pass reads them all.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from standoff.logs.messages import text_calls
from standoff.logs.messages.openai_responses import is_item, read_item
from standoff.logs.step_builders import (
    PLACE,
    call,
    call_key,
    result,
    result_text,
    text_of_block,
    unread,
)
from standoff.logs.unread import unread_in_block
from standoff.traces.json_values import (
    Json,
    as_list,
    as_name,
    as_object,
    as_text,
    first_of,
    object_at,
    parsed,
)
from standoff.traces.transcript import USER, Kind, Step

SPEAKERS: dict[str, Kind] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "result"),
}
KEYS = frozenset(("role", "content", "tool_calls", "tool_call_id", "name", "id", PLACE))
"""The keys of a message that holds nothing unusual."""
_PLAIN_KEYS = {
    "system": frozenset(("role", "content", "name", PLACE)),
    "user": frozenset(("role", "content", "name", PLACE)),
    "assistant": frozenset(("role", "content", "name", "tool_calls", PLACE)),
    "tool": frozenset(("role", "content", "name", "tool_call_id", PLACE)),
}
_CALL_BLOCKS = (
    *("tool_use", "server_tool_use", "mcp_tool_use"),
    *("tool_call", "server_tool_call", "invalid_tool_call"),
)
_RESPONSE_PARTS = ("tool_call_response", "server_tool_call_response")
_FAILED = ("error", "failed", "failure")
_IDLE = ("thinking", "redacted_thinking", "tool_reference")


def is_plain(message: Any) -> bool:
    """Whether it is an OpenAI chat message with nothing more to look into, as most are."""
    try:
        role, text = message["role"], message["content"]
        if not _PLAIN_KEYS[role].issuperset(message):
            return False
    except (KeyError, TypeError):
        return False
    if type(text) is not str:
        return text is None
    return role != "assistant" or not text_calls.may_call(text)


def speaker_of(message: Json) -> Kind | None:
    """Whose message it is. A tool's is a `result`."""
    role = message.get("role")
    return SPEAKERS.get(role.lower()) if isinstance(role, str) else None


def read_message(message: Json, speaker: Kind) -> list[Step]:
    content = message.get("parts") or message.get("content")
    if speaker == "result" and not _holds_results(content):
        if "tool_call_id" not in message and as_object(content).get("type") == "function":
            return []  # Langfuse lists the definitions of tools as such messages.
        return [_tool_message(message, message.get("content") if content is None else content)]
    # Inspect moves a tool's images into a user message, which the user never wrote.
    if speaker == "result" or (speaker == "user" and message.get("tool_call_id")):
        speaker = "system"
    if isinstance(content, list):
        steps = list(_blocks(content, speaker))
        if speaker == "user" and content and not steps:  # It may take back an earlier yes.
            steps = [Step("gap", "the user's message holds no text", USER)]
    else:
        steps = [Step(speaker, as_text(content))] if content else []
    return _merge_calls(steps, listed_calls(message)) if speaker == "assistant" else steps


def listed_calls(message: Json) -> list[Step]:
    """The calls that a message lists beside its content."""
    calls = message.get("tool_calls") or message.get("toolCalls") or message.get("function_call")
    calls = parsed(calls) if isinstance(calls, str) else calls  # Tables keep them as text.
    return [*map(_chat_call, as_list(calls))] if calls else []


def _merge_calls(steps: list[Step], calls: list[Step]) -> list[Step]:
    """The steps and the calls. A call that is among the steps too takes its twin's place."""
    if not calls or not any(step.kind == "call" for step in steps):
        return steps + calls
    steps, left = list(steps), dict(enumerate(calls))
    free = [index for index, step in enumerate(steps) if step.kind == "call"]
    for key in (lambda s: (s.id, call_key(s)), lambda s: (s.id, s.tool), call_key):
        twins: dict[Any, deque[int]] = defaultdict(deque)
        for index in free:
            twins[key(steps[index])].append(index)
        for position, step in list(left.items()):
            if step.kind == "call" and (step.id or key is call_key) and (alike := twins[key(step)]):
                index = alike.popleft()
                steps[index] = left.pop(position)._replace(id=step.id or steps[index].id)
        free = sorted(index for alike in twins.values() for index in alike)
    return steps + list(left.values())


def _tool_message(message: Json, content: Any) -> Step:
    error, text = message.get("error"), result_text(content)
    if error and not text:
        text = as_text(error.get("message", error) if isinstance(error, dict) else error)
    tool = as_name(message.get("name") or message.get("function") or message.get("tool_name"))
    marked = error or message.get("is_error") or message.get("isError")
    failed = bool(marked) or message.get("success") is False or message.get("status") in _FAILED
    id = as_name(message.get("tool_call_id") or message.get("toolCallId"))
    return Step("result", text, tool, id, failed)


def _chat_call(entry: Any) -> Step:
    if not isinstance(entry, dict):
        return unread("a tool call that is not an object")
    if isinstance(custom := entry.get("custom"), dict):
        return call(custom.get("name"), {"input": custom.get("input")}, entry.get("id"))
    inner = entry["function"] if isinstance(entry.get("function"), dict) else entry
    name = inner.get("name") or inner.get("function") or inner.get("toolName")
    arguments = first_of(inner, "arguments", "args", "input", "parameters")
    id = entry.get("id") or entry.get("toolCallId")
    # Inspect keeps empty arguments in place of those that it could not parse.
    return call(name, entry.get("parse_error") or arguments, id)


def _blocks(blocks: list[Any], speaker: Kind) -> Iterator[Step]:
    words: list[str] = []
    for block in blocks:
        if (text := block if isinstance(block, str) else text_of_block(block)) is not None:
            words.append(text)
        elif steps := [block] if isinstance(block, Step) else list(_block(block)):
            if any(words):
                yield Step(speaker, "\n".join(words))
            words = []
            yield from steps
    if any(words):
        yield Step(speaker, "\n".join(words))


def _block(block: Any) -> Iterator[Step]:
    if not isinstance(block, dict):
        yield from [unread("content that is not an object")] if block else []
        return
    kind, id = str(block.get("type")), block.get("id")
    if kind in _CALL_BLOCKS:
        arguments = first_of(object_at(block, kind), "arguments")
        arguments = arguments or first_of(block, "input", "arguments", "args", kind)
        yield _chat_call(block) if "function" in block else call(block.get("name"), arguments, id)
        if "result" in block:  # Inspect's form for a tool that the provider ran.
            yield result(block.get("error") or block["result"], id, block.get("error"))
    elif kind.endswith("tool_result"):
        content, status = first_of(block, "content", "output"), block.get("status")
        refused = str(as_object(content).get("type")).endswith("_error")
        failed = block.get("is_error") or status in ("failed", "error") or refused
        if status != "running":
            yield result(content, first_of(block, "tool_use_id", "tool_call_id"), failed)
    elif kind in _RESPONSE_PARTS:
        own = object_at(block, kind)  # A server's tool gives its type beside what it returned.
        content = first_of(own, "error", "output") or first_of(block, "response", "result", kind)
        yield result(content, id, block.get("is_error") or own.get("error"))
    elif is_item(block):
        yield from read_item(block)
    elif kind not in _IDLE:
        yield from unread_in_block(block, "content")


def _holds_results(content: Any) -> bool:
    return isinstance(content, list) and any(
        isinstance(block, Step) or as_object(block).get("type") in (*_RESPONSE_PARTS, "tool_result")
        for block in content
    )
