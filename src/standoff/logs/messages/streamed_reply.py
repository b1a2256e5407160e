"""A chat completion that was logged as it streamed: its chunks, or the text of their events."""

from typing import Any

from standoff.traces.json_values import Json, as_object, object_at, objects_in, parsed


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
    calls: list[Json] = []
    latest: dict[str, Json] = {}
    for delta in deltas:
        old = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for piece in objects_in(delta.get("tool_calls")) + old:
            index, id, own = str(piece.get("index")), piece.get("id"), object_at(piece, "function")
            call = latest.get(index)
            if not call or (id != call["id"] if id else own.get("name")):
                call = latest[index] = {"id": id, "name": own.get("name"), "arguments": ""}
                calls.append(call)
            call["arguments"] += str(own.get("arguments") or "")
    words = "".join(str(delta.get("content") or "") for delta in deltas)
    return {"role": "assistant", "content": words, "tool_calls": calls}
