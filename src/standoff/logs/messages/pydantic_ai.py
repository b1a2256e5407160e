"""Pydantic AI's requests and responses, as `all_messages_json` writes them."""

from collections.abc import Iterator
from typing import Any

from standoff.logs.step_builders import call, placed_as, result
from standoff.traces.json_values import Json, as_list, as_object, as_text
from standoff.traces.transcript import Step

NAME = "Pydantic AI"
_IDLE = ("thinking", "tool-availability-delta")


def claims(message: Json) -> bool:
    """Whether it is a request or a response with parts."""
    parts = message.get("parts")
    return isinstance(parts, list) and (
        message.get("kind") in ("request", "response")
        or any("part_kind" in as_object(p) for p in parts)
    )


def translate(messages: list[Json]) -> Iterator[Json]:
    """Every request repeats the instructions, which count only when they change."""
    instructions = None
    for message in messages:
        if message.get("instructions") and message["instructions"] != instructions:
            instructions = message["instructions"]
            yield {"role": "system", "content": instructions}
        role = "system" if message.get("kind") == "request" else "assistant"
        yield placed_as(message, {"role": role, "content": list(map(_part, message["parts"]))})


def _part(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    kind, content = part.get("part_kind"), part.get("content")
    tool, id = part.get("tool_name"), part.get("tool_call_id")
    if kind in ("tool-call", "builtin-tool-call"):
        return call(tool, part.get("args"), id)
    if kind in ("tool-return", "builtin-tool-return"):
        return result(content, id, part.get("outcome") not in ("success", None), tool)
    if kind == "retry-prompt" and tool:
        return result(content, id, True, tool)
    if kind in ("system-prompt", "retry-prompt", "retry-feedback"):
        return Step("system", as_text(content))
    if kind == "user-prompt":
        pieces = (as_object(piece).get("content", piece) for piece in as_list(content))
        return Step("user", "\n".join(piece for piece in pieces if isinstance(piece, str)))
    if kind == "speech" and isinstance(words := part.get("transcript"), str):
        return Step("user" if part.get("speaker") == "user" else "assistant", words)
    return None if kind in _IDLE else part | {"type": kind}
