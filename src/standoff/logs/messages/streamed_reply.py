"""A chat completion that was logged as it streamed: its chunks, or the text of their events."""

from collections.abc import Iterable
from typing import Any

from standoff.traces.json_values import (
    Json,
    as_list,
    as_object,
    first_of,
    object_at,
    objects_in,
    parsed,
    without,
)


def streamed_reply(chunks: Any) -> Json | None:
    """The message that they spell, if they are the chunks of one choice and none is damaged."""
    if isinstance(chunks, str) and chunks.startswith("data:"):
        events = (line[5:].strip() for line in chunks.split("\n") if line.startswith("data:"))
        chunks = [parsed(event) for event in events if event != "[DONE]"]
    if not isinstance(chunks, list) or not all("choices" in as_object(chunk) for chunk in chunks):
        return None
    choices = [choice for chunk in chunks for choice in objects_in(chunk["choices"])]
    deltas = [object_at(choice, "delta") for choice in choices]
    if not any(deltas) or any(choice.get("index") or "message" in choice for choice in choices):
        return None
    pieces = [
        object_at(piece, "function") | without(piece, "function")
        for delta in deltas
        for piece in [*objects_in(delta.get("tool_calls")), *as_list(delta.get("function_call"))]
        if isinstance(piece, dict) and piece
    ]
    words = "".join(str(delta.get("content") or "") for delta in deltas)
    return {"role": "assistant", "content": words, "tool_calls": joined_calls(pieces)}


def joined_calls(pieces: Iterable[Json]) -> list[Json]:
    """The calls that were streamed in these pieces. A new id or name begins a new call."""
    calls: list[Json] = []
    latest: dict[str, Json] = {}
    for piece in pieces:
        index, id, name = str(piece.get("index")), piece.get("id"), piece.get("name")
        call = latest.get(index)
        if not call or (id != call["id"] if id else name and call["name"]):
            call = latest[index] = {"id": id, "name": None, "arguments": ""}
            calls.append(call)
        call["name"] = call["name"] or name
        call["arguments"] += str(first_of(piece, "arguments", "args") or "")
    return calls
