"""Makes call, result and `unread` steps from values of any type, as logs hold them."""

from typing import Any, NamedTuple

from standoff.errors import Place
from standoff.traces.json_values import Json, as_name, as_text, canonical_arguments
from standoff.traces.transcript import Step, new_step

COMPACTED = Step("gap", "earlier turns were compacted")
STEP_FIELDS = "standoff:step"
"""The key of a message under which a session's reader puts `StepFields`."""
PLACE = "standoff:place"
"""The key under which a line of a session, and each message made of it, has its `Place`."""
_TEXT_TYPES = ("text", "input_text", "output_text")
_MEDIA = ("image", "image_url", "input_image", "input_file", "document", "audio", "video", "file")
_PAYLOADS = ("source", "image_url", "file_id", "file_data", "file_url", "base64")


class StepFields(NamedTuple):
    """What a session knows of a message's calls and results, and the message does not say."""

    cwd: str | None = None
    exit_code: int | None = None
    lists_every_call: bool = False
    """Whether the host has parsed the reply, so that its words hold no call that ran."""

    def fill(self, step: Step) -> Step:
        if step.kind == "call" and self.cwd:
            return step._replace(cwd=self.cwd)
        return step._replace(exit_code=self.exit_code) if step.kind == "result" else step


def place_in(message: Json) -> Place | None:
    """Where a line or a message stands, if that was noted."""
    return place if isinstance(place := message.get(PLACE), Place) else None


def placed_as(source: Json, message: Json) -> Json:
    """The message, with the place of what it was made from."""
    return message | {PLACE: source[PLACE]} if PLACE in source else message


def ran_in(cwd: Any, message: Json) -> Json:
    """The message, with the folder in which its calls ran."""
    return message | {STEP_FIELDS: StepFields(cwd)} if cwd and isinstance(cwd, str) else message


def parsed_reply(words: str, calls: list[Step], cwd: Any = None, id: str | None = None) -> Json:
    """The message of a reply from which the host took these calls, and no others."""
    fields = StepFields(cwd if isinstance(cwd, str) else None, lists_every_call=True)
    return {"role": "assistant", "id": id, "content": [words, *calls], STEP_FIELDS: fields}


def exited_with(code: Any, message: Json) -> Json:
    """The message, with the exit code of the command whose result it is."""
    return message | {STEP_FIELDS: StepFields(exit_code=code)} if type(code) is int else message


def result_text(content: Any) -> str:
    """A result's text, which may come as a list of content blocks."""
    if isinstance(content, list) and content and all(map(_is_content, content)):
        return "\n".join(text for text in map(text_of_block, content) if text is not None)
    return "" if content is None else as_text(content)


def prompt_text(value: Any) -> str:
    """A system prompt, which may come as text, as blocks or as a message."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(prompt_text, value)))
    if isinstance(value, dict):
        return prompt_text(value.get("parts") or value.get("content") or value.get("text") or "")
    return as_text(value)


def call(name: Any, arguments: Any, id: Any = None) -> Step:
    """A call step, or an `unread` step if the tool has no name."""
    if not isinstance(name, str) or not name:
        return unread("a tool call without a name")
    text = "{}" if arguments is None else as_text(arguments)
    return new_step(("call", text, name, as_name(id), False, 0, None, None, None, None))


def result(content: Any, id: Any = None, failed: Any = False, tool: Any = None) -> Step:
    return Step("result", result_text(content), as_name(tool), as_name(id), bool(failed))


def unread(what: str, tool: Any = None) -> Step:
    """The step for something that may be a call and cannot be read. `what` describes it."""
    return Step("unread", what, tool if isinstance(tool, str) and tool else None)


def call_key(step: Step) -> tuple[str | None, str]:
    """A call's tool and arguments, however its JSON is spelt."""
    return step.tool, canonical_arguments(step.text)


def text_of_block(block: Any) -> str | None:
    """The text of a text block, which need not give its type. None for any other value."""
    if isinstance(block, dict) and block.get("type", "text" in block and "text") in _TEXT_TYPES:
        return as_text(block.get("text", block.get("content")) or "")
    return None


def _is_content(block: Any) -> bool:
    """Whether it is a content block, as against a record that happens to have a `type`."""
    if not isinstance(block, dict):
        return False
    if (kind := block.get("type")) in _TEXT_TYPES:
        is_record = "id" in block and not str(block["id"]).startswith("lc_")  # LangChain's own id.
        return isinstance(block.get("text", block.get("content")), str) and not is_record
    return kind in _MEDIA and any(key in block for key in (*_PAYLOADS, kind))
