"""One JSON value -> one transcript: a list of messages, or an object that holds one."""

import math
from typing import Any

from standoff.errors import Place
from standoff.traces.readers.messages import FORMATS, Json, is_message, read_messages
from standoff.traces.transcript import LogTranscript, Step, Unreadable

MESSAGE_KEYS = ("messages", "traj", "trajectory", "conversation", "transcript", "history", "items")
MAX_LABELS = 8
MAX_LABEL = 80
_ATTACHMENT = "attachment://"


def is_episode(value: Any) -> bool:
    """Whether it holds one conversation."""
    return _are_messages(value) or (isinstance(value, dict) and bool(_message_keys(value)))


def read_episode(value: Any, place: Place) -> LogTranscript:
    """The transcript that the value holds."""
    if _are_messages(value):
        return LogTranscript(place, read_messages(value))
    if not isinstance(value, dict) or not (keys := _message_keys(value)):
        raise Unreadable("holds no list of messages in a known format.", FORMATS)
    if len(keys) > 1 and keys != ["input", "output"]:
        raise Unreadable(
            f'has messages under both "{keys[0][:40]}" and "{keys[1][:40]}".',
            'Put the conversation under "messages".',
        )
    messages = [message for key in keys for message in value[key]]
    messages += [reply for reply in _reply_beside(value) if [reply] != messages[-1:]]
    if isinstance(attachments := value.get("attachments"), dict) and attachments:
        messages = _attached(messages, attachments)
    steps = read_messages(messages)
    if keys == ["output"] and isinstance(value.get("input"), str):
        steps.insert(0, Step("user", value["input"]))
    if _continues_on_server(value, keys):
        steps.insert(0, Step("gap", "earlier turns are kept on the server"))
    return LogTranscript(place, steps, _labels(value))


def _reply_beside(value: Json) -> list[Json]:
    """The reply of a chat completion that was logged beside its request's messages."""
    for holder in (value, value.get("response")):
        choices = holder.get("choices") if isinstance(holder, dict) else None
        first = choices[0] if isinstance(choices, list) and choices else None
        if isinstance(first, dict) and is_message(first.get("message")):
            return [first["message"]]
    return []


def _are_messages(value: Any) -> bool:
    return isinstance(value, list) and any(is_message(v) and not _wraps(v) for v in value[:5])


def _wraps(value: Json) -> bool:
    return any(isinstance(value.get(key), list) for key in MESSAGE_KEYS)


def _message_keys(value: Json) -> list[str]:
    for key in MESSAGE_KEYS:
        if _are_messages(value.get(key)):
            return [key]
    if value.get("messages") == []:
        return ["messages"]
    return sorted(key for key, inner in value.items() if _are_messages(inner))


def _continues_on_server(value: Json, keys: list[str]) -> bool:
    """Whether this is a Responses request or reply that holds only the end of its history."""
    if keys == ["output"] and not isinstance(value.get("input"), str):
        return True
    stored = value.get("previous_response_id") or value.get("conversation")
    return keys[0] in ("input", "output") and bool(stored)


def _attached(value: Any, attachments: Json) -> Any:
    """Put back the long texts that Inspect stores apart."""
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        text = attachments.get(value.removeprefix(_ATTACHMENT), value)
        return value if str(text).startswith("data:") else text
    if isinstance(value, list):
        return [_attached(part, attachments) for part in value]
    if isinstance(value, dict):
        return {key: _attached(part, attachments) for key, part in value.items()}
    return value


def _labels(value: Json) -> Json:
    if "epoch" in value and "target" in value:  # An Inspect sample, whose other fields are noise.
        value = {key: value.get(key) for key in ("id", "epoch")}
    short = [
        (key, label)
        for key, label in value.items()
        if isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label))
        if max(len(key), len(str(label))) <= MAX_LABEL
    ]
    return dict(short[:MAX_LABELS])
