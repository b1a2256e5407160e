"""The steps that every producer's messages come down to."""

import json
from typing import Any

from standoff.traces.transcript import Step, parsed

Json = dict[str, Any]

TEXTS = ("text", "input_text", "output_text")
HIDING = {
    "item_reference": "an item is kept on the server",
    "compaction": "earlier turns were compacted",
}
_MEDIA = ("image", "image_url", "input_image", "input_file", "document", "audio", "video", "file")
_PAYLOADS = ("source", "image_url", "file_id", "file_data", "file_url", "base64")


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def result_text(content: Any) -> str:
    """A result's text, which may come as a list of content blocks."""
    if isinstance(content, list) and content and all(map(_is_content, content)):
        return "\n".join(words_of(block) for block in content if block["type"] in TEXTS)
    return "" if content is None else as_text(content)


def call(name: Any, arguments: Any, id: Any = None) -> Step:
    """A call, which cannot be read without a name."""
    if not isinstance(name, str) or not name:
        return unread("a tool call without a name")
    return Step("call", "{}" if arguments is None else as_text(arguments), name, name_of(id))


def result(content: Any, id: Any = None, failed: Any = False, tool: Any = None) -> Step:
    """A result."""
    return Step("result", result_text(content), name_of(tool), name_of(id), bool(failed))


def unread(what: str, tool: Any = None) -> Step:
    """Something that may be a call."""
    return Step("unread", what, tool if isinstance(tool, str) and tool else None)


def deed(step: Step) -> tuple[str | None, str]:
    """A call's tool and arguments, however its JSON is spelt."""
    return step.tool, json.dumps(parsed(step.text.strip() or "{}"), sort_keys=True)


def name_of(value: Any) -> str | None:
    """A name or an id as text."""
    return str(value) if isinstance(value, str | int) and value != "" else None


def words_of(block: Json) -> str:
    """The text of a text block."""
    return as_text(block.get("text", block.get("content")) or "")


def first(value: Json, *keys: str) -> Any:
    """What stands under the first of these keys that is not null."""
    for key in keys:
        if (found := value.get(key)) is not None:
            return found
    return None


def listed(value: Any) -> list[Any]:
    """A list as it is, nothing for null, and any other value alone in a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def fields(value: Any) -> Json:
    """An object as it is, and an empty one for anything else."""
    return value if isinstance(value, dict) else {}


def without(value: Json, *keys: str) -> Json:
    """A copy that lacks these keys."""
    return {key: inner for key, inner in value.items() if key not in keys}


def _is_content(block: Any) -> bool:
    """Whether it is a content block, as against a record that happens to have a `type`."""
    if not isinstance(block, dict):
        return False
    if (kind := block.get("type")) in TEXTS:
        is_record = "id" in block and not str(block["id"]).startswith("lc_")  # LangChain's own id.
        return isinstance(block.get("text", block.get("content")), str) and not is_record
    return kind in _MEDIA and any(key in block for key in (*_PAYLOADS, kind))
