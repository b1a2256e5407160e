"""LangChain and LangGraph messages, from Python or JavaScript, in each of their dumps."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from standoff.logs.messages.chat import speaker_of
from standoff.logs.messages.streamed_reply import joined_calls
from standoff.logs.step_builders import COMPACTED, placed_as
from standoff.traces.json_values import Json, as_list, as_object, objects_in, without

NAME = "LangChain"
_ROLES = {"human": "user", "ai": "assistant", "remove": "system", "chat": None, "generic": None}
_ROLES |= {role: role for role in ("user", "assistant", "system", "tool", "function")}
_FRAGMENTS = ("tool_call_chunk", "server_tool_call_chunk", "input_json_delta")
_UNSEEN = ("artifact", "lc_kwargs", "tool_call_chunks", "invalid_tool_calls")


def claims(message: Json) -> bool:
    """Whether it is a message, bare or in the wrapper of `dumpd` or `messages_to_dict`."""
    if "role" in message and ("additional_kwargs" in message or "invalid_tool_calls" in message):
        return True
    kind, body = _kind_and_body(message)
    # Claude Code's notices have the type "system" too.
    return kind in _ROLES and ("content" in body or "tool_calls" in body) and "subtype" not in body


def translate(messages: list[Json]) -> Iterator[Json]:
    """Each message, with the chunks of a streamed reply joined."""
    for id, run in groupby(messages, stream_of):
        sources = list(run)
        bodies = [_kind_and_body(message) for message in sources]
        if id is not None and len(bodies) > 1:
            bodies = [("ai", _join_chunks([body for _, body in bodies]))]
        for source, (kind, body) in zip(sources, bodies, strict=False):
            yield placed_as(source, _message(_ROLES.get(kind) or body.get("role"), body))


def _class_of(message: Json) -> str:
    if "lc" in message and isinstance(path := message.get("id"), list) and path:
        return str(path[-1])
    return str(message.get("type"))


def _kind_and_body(message: Json) -> tuple[str, Json]:
    kind = _class_of(message).removesuffix("Chunk").removesuffix("Message")
    inner = message.get("kwargs" if "lc" in message else "data")
    is_wrapped = isinstance(inner, dict) and "content" not in message
    body = as_object(inner) if is_wrapped else message
    return kind if kind == message.get("type") else kind.lower(), body


def stream_of(message: Json) -> str | None:
    """The id of the streamed reply, if the message is a chunk of one."""
    body = _kind_and_body(message)[1]
    is_chunk = _class_of(message) == "AIMessageChunk" or body.get("tool_call_chunks")
    return str(body.get("id")) if is_chunk else None


def _join_chunks(chunks: list[Json]) -> Json:
    calls: list[Json] = []
    words: list[str] = []
    others: list[Any] = []
    for chunk in chunks:
        for block in as_list(chunk.get("content")):
            if isinstance(block, str) or as_object(block).get("type") == "text":
                words.append(block if isinstance(block, str) else str(block.get("text", "")))
            elif not chunk.get("tool_call_chunks"):
                others.append(block)
        if not chunk.get("tool_call_chunks"):
            calls += as_list(chunk.get("tool_calls"))
    calls += joined_calls(p for chunk in chunks for p in objects_in(chunk.get("tool_call_chunks")))
    return {"id": chunks[0].get("id"), "content": ["".join(words), *others], "tool_calls": calls}


def _message(role: Any, body: Json) -> Json:
    message = without(body, "type", *_UNSEEN) | {"role": role}
    extra = as_object(body.get("additional_kwargs"))
    if extra.get("lc_source") == "summarization":  # It comes in the user's role.
        return message | {"role": "system", "content": [COMPACTED, *as_list(body.get("content"))]}
    if speaker_of(message) != "assistant":
        return message
    calls = as_list(body.get("tool_calls")) + as_list(body.get("invalid_tool_calls"))
    # The provider's own form of the calls counts only where LangChain has not parsed it.
    raw = body.get("tool_call_chunks") or extra.get("tool_calls") or extra.get("function_call")
    message["tool_calls"] = calls or raw
    message["additional_kwargs"] = without(extra, "function_call", "tool_outputs", "parsed")
    content = as_list(body.get("content")) + as_list(extra.get("tool_outputs"))
    message["content"] = [
        block.get("value") if as_object(block).get("type") == "non_standard" else block
        for block in content
        if not (message["tool_calls"] and as_object(block).get("type") in _FRAGMENTS)
    ]
    return message
