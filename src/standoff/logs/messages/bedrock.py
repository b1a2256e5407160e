"""Amazon Bedrock's Converse messages, which Strands Agents keeps too."""

from collections.abc import Iterator
from typing import Any

from standoff.logs.step_builders import call, result
from standoff.traces.json_values import Json, as_list, as_object, as_text, objects_in

NAME = "Bedrock Converse"
_BLOCKS = frozenset(("text", "toolUse", "toolResult", "guardContent", "citationsContent"))
_IDLE = frozenset(("reasoningContent", "toolAddition", "toolRemoval"))


def claims(message: Json) -> bool:
    """Whether a block of its content is named by a key, and not by a type."""
    blocks = objects_in(message.get("content")) if "role" in message else []
    if message.get("role") == "tool" and not any("toolResult" in block for block in blocks):
        return False  # A tool's own message may hold any records.
    return any("type" not in block and _BLOCKS & block.keys() for block in blocks)


def translate(messages: list[Json]) -> Iterator[Json]:
    for message in messages:
        yield message | {"content": list(map(_block, message["content"]))}


def _block(block: Any) -> Any:
    own = as_object(block)
    if own.get("toolUse") is not None:
        use = as_object(own["toolUse"])
        return call(use.get("name"), use.get("input"), use.get("toolUseId"))
    if answer := as_object(own.get("toolResult")):
        failed = answer.get("status") == "error"
        return result(_text(answer.get("content")), answer.get("toolUseId"), failed)
    if guarded := as_object(own.get("guardContent")):
        return _text(guarded.get("text"))
    if cited := as_object(own.get("citationsContent")):
        return _text(cited.get("content"))
    return None if own and own.keys() <= _IDLE else block


def _text(content: Any) -> str:
    parts = [part if isinstance(part, dict) else {"text": part} for part in as_list(content)]
    keys = ("text", "json", "searchResult")
    return "\n".join(as_text(p[key]) for p in parts for key in keys if p.get(key) is not None)
