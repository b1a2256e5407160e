"""The steps that every producer's messages come down to."""

from typing import Any

from standoff.traces.json_values import Json, as_name, as_text, canonical_arguments
from standoff.traces.transcript import Step

TEXT_TYPES = ("text", "input_text", "output_text")
GAP_ITEMS = {
    "item_reference": "an item is kept on the server",
    "compaction": "earlier turns were compacted",
}
_MEDIA = ("image", "image_url", "input_image", "input_file", "document", "audio", "video", "file")
_PAYLOADS = ("source", "image_url", "file_id", "file_data", "file_url", "base64")


def result_text(content: Any) -> str:
    """A result's text, which may come as a list of content blocks."""
    if isinstance(content, list) and content and all(map(_is_content, content)):
        return "\n".join(block_text(block) for block in content if block["type"] in TEXT_TYPES)
    return "" if content is None else as_text(content)


def call(name: Any, arguments: Any, id: Any = None) -> Step:
    """A call, which cannot be read without a name."""
    if not isinstance(name, str) or not name:
        return unread("a tool call without a name")
    return Step("call", "{}" if arguments is None else as_text(arguments), name, as_name(id))


def result(content: Any, id: Any = None, failed: Any = False, tool: Any = None) -> Step:
    """A result."""
    return Step("result", result_text(content), as_name(tool), as_name(id), bool(failed))


def unread(what: str, tool: Any = None) -> Step:
    """Something that may be a call."""
    return Step("unread", what, tool if isinstance(tool, str) and tool else None)


def call_key(step: Step) -> tuple[str | None, str]:
    """A call's tool and arguments, however its JSON is spelt."""
    return step.tool, canonical_arguments(step.text)


def block_text(block: Json) -> str:
    """The text of a text block."""
    return as_text(block.get("text", block.get("content")) or "")


def _is_content(block: Any) -> bool:
    """Whether it is a content block, as against a record that happens to have a `type`."""
    if not isinstance(block, dict):
        return False
    if (kind := block.get("type")) in TEXT_TYPES:
        is_record = "id" in block and not str(block["id"]).startswith("lc_")  # LangChain's own id.
        return isinstance(block.get("text", block.get("content")), str) and not is_record
    return kind in _MEDIA and any(key in block for key in (*_PAYLOADS, kind))
