"""One JSON value -> its transcripts: a list of messages, or an object that holds one."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from standoff.errors import Place
from standoff.logs.logged_request import NO_INPUT, LoggedRequest
from standoff.logs.messages.reader import FORMATS, is_message
from standoff.logs.messages.streamed_reply import streamed_reply
from standoff.logs.sessions import atif, inspect_events, message_lines
from standoff.logs.sessions.conversation_ids import conversation_of
from standoff.logs.sessions.entries import append_steps, steps_of
from standoff.logs.step_builders import result_text
from standoff.logs.tool_definitions import read_tools
from standoff.logs.unread import prints_call, unread_outside_messages
from standoff.traces.json_values import Json, as_object, object_at, objects_in, parsed
from standoff.traces.transcript import LogTranscript, Step, Unreadable

MESSAGE_KEYS = (
    *("messages", "traj", "trajectory", "conversation", "transcript", "history", "items"),
    *("contents", "all_messages"),
)
MAX_LABELS = 8
MAX_LABEL = 80
_REQUESTS = ("request", "request_body", "body", "kwargs", "params", "input", "inputBodyJson")
_RESPONSES = (
    "response",
    "response_body",
    "output",
    "outputBodyJson",
    "body",
    "completion",
    "reply",
    "chunks",
)
_REPLY_KEYS = frozenset((*_RESPONSES, "choices", "candidates"))
_STATES = ("values", "checkpoint", "channel_values", "state", "session", "result", "data")
_PROMPTS = ("system", "system_prompt", "instructions", "systemInstruction", "system_instruction")
_GRADES = frozenset(("reward", "reward_info", "epoch", "traj", "trial"))
_ASKING = frozenset(("model", "modelId", "request_id", "requestId", "max_tokens"))
_PRODUCERS = {
    "GitHub Copilot CLI": ("copilotVersion",),
    "Gemini CLI": ("projectHash",),
    "Kimi Code": ("protocol_version", "created_at"),
    "OpenCode": ("sessionID",),
    "Antigravity": ("step_index", "source"),
    "OpenHands": ("source", "action", "args"),
    "Weave": ("op_name", "trace_id"),
    "MLflow": ("info", "data"),
    "a browser's HAR export": ("log",),
    "MCP": ("jsonrpc",),
}


def is_episode(value: Any) -> bool:
    """Whether it holds one conversation."""
    if not isinstance(value, dict):
        return _are_messages(value)
    if "role" in value and not wraps(value):
        return False
    return atif.is_trajectory(value) or bool(_holder(value)[1]) or bool(_reply(value)[0])


def holds_messages(value: Json) -> bool:
    """Whether a list of messages is among the object's own values."""
    return bool(_message_keys(value))


def read_episode(value: Any, place: Place) -> Iterator[LogTranscript | LoggedRequest]:
    """The transcripts that the value holds."""
    if _are_messages(value):
        yield LoggedRequest(read_list(value, place))
    elif not isinstance(value, dict):
        raise refusal(value)
    elif atif.is_trajectory(value):
        yield from atif.read(value, place)
    elif "epoch" in value and "target" in value and holds_messages(value):
        yield from _read_sample(value, place)
    else:
        exchange = _read_object(value, place)
        yield exchange if _GRADES.isdisjoint(value) else exchange.transcript


def read_list(messages: list[Any], place: Place) -> LogTranscript:
    """The transcript of a list of messages."""
    entries = message_lines.unwrapped(messages)
    return LogTranscript(place, steps_of(entries), format=message_lines.producer(messages, entries))


def refusal(value: Any) -> Unreadable:
    """Why a value that holds no conversation is not read."""
    keys = {*as_object(value), *object_at(value, "data")}
    for producer, own in _PRODUCERS.items():
        if keys.issuperset(own):
            return Unreadable(f"seems to be a log of {producer}, which is not read.", FORMATS)
    return Unreadable("holds no list of messages in a known format.", FORMATS)


def _read_sample(sample: Json, place: Place) -> Iterator[LogTranscript]:
    messages = sample[_message_keys(sample)[0]]
    if attachments := object_at(sample, "attachments"):
        messages = inspect_events.attached(messages, attachments)
    labels = _labels({key: sample.get(key) for key in ("id", "epoch")})
    tools = read_tools(inspect_events.offered(sample))
    main = replace(read_list(messages, place), labels=labels, format="Inspect", tools=tools)
    yield main
    for name, steps, others in inspect_events.sub_agents(sample, main.steps):
        named = labels | {"agent": name}
        yield LogTranscript(place, steps, named, format="Inspect", repeated=frozenset(others))


def _read_object(value: Json, place: Place) -> LoggedRequest:
    holder, keys = _holder(value)
    reply, response = _reply(value)
    if not keys and not reply:
        raise refusal(value)
    if len(keys) > 1 and keys != ["input", "output"]:
        raise Unreadable(
            f'has messages under both "{keys[0][:40]}" and "{keys[1][:40]}".',
            'Put the conversation under "messages".',
        )
    if keys[-1:] == ["output"]:
        keys, reply, response = keys[:-1], holder["output"], holder
    if not keys:
        holder = next((inner for key in _REQUESTS if (inner := _inner(value, key))), holder)
    messages = holder[keys[0]] if keys else []
    if attachments := object_at(value, "attachments"):
        messages = inspect_events.attached(messages, attachments)
    reply = [] if reply == messages[-len(reply) :] else reply
    read = read_list(messages or reply, place)
    steps = [*read.steps] if messages else []
    if not keys and isinstance(words := holder.get("input", holder.get("contents")), str):
        steps.append(Step("user", words))
    elif not keys:
        steps.append(NO_INPUT)
    if (prompt := _prompt(holder, object_at(holder, "config"), value)) and steps[:1] != [
        Step("system", prompt)
    ]:
        steps.insert(0, Step("system", prompt))
    asked = len(steps)
    append_steps(steps, read_list(reply, place).steps if reply else ())
    waits = bool(steps) and steps[-1].kind in ("user", "result")
    streams = [value[key] for key in _RESPONSES if reply and streamed_reply(value.get(key))]
    strays = _strays(value, [messages, reply, *reply, *streams], steps)
    steps += strays or (_unread_reply(value, messages) if waits and not reply else ())
    offers = filter(None, (holder, object_at(holder, "config"), value, response))
    tools = next(filter(None, map(_tools, offers)), [])
    transcript = LogTranscript(place, steps, _labels(value), None, read.format, tools)
    follows = _follows(holder, response) if keys in ([], ["input"]) else None
    if not (reply or follows or (waits and not _ASKING.isdisjoint([*holder, *value]))):
        scope = conversation_of(value) or _text(value.get("id")) or _text(value.get("task_id"))
        return LoggedRequest(
            transcript,
            conversation=scope,
            is_state=holder is not value and bool(conversation_of(value)),
        )
    return LoggedRequest(
        transcript,
        asked,
        conversation_of(value) or conversation_of(holder),
        _text(response.get("id") or value.get("response_id")),
        follows,
    )


def _holder(value: Json, depth: int = 3) -> tuple[Json, list[str]]:
    """The object in which the messages are, and their keys. It may be inside an envelope."""
    if (keys := _message_keys(value)) or not depth:
        return value, keys
    inners = (_inner(value, key) for key in (*_REQUESTS, *_STATES, "output") if key in value)
    found = [held for inner in inners if (held := _holder(inner, depth - 1))[1]]
    return max(found, key=lambda held: len(held[0][held[1][0]]), default=(value, []))


def _reply(value: Json, depth: int = 3) -> tuple[list[Any], Json]:
    """A model's reply that was logged beside its request, and the response that holds it."""
    if _REPLY_KEYS.isdisjoint(value):
        return [], {}
    for key, inner in (("choices", "message"), ("candidates", "content")):
        for first in objects_in(value.get(key))[:1]:
            if is_message(first.get(inner)):
                return [first[inner]], value
    if is_message(message := object_at(value, "output", "message")):
        return [message], value
    if _are_messages(value.get("output")):
        return value["output"], value
    for key in _RESPONSES:
        if streamed := streamed_reply(value.get(key)):
            return [streamed], {}
        if depth and key in value and (response := _inner(value, key)):
            for message in (response, object_at(response, "message")):
                if message.get("role") in ("assistant", "model"):
                    return [message], response
            if (found := _reply(response, depth - 1))[0]:
                return found
    return [], {}


def _inner(value: Json, key: str) -> Json:
    inner = value.get(key)
    return as_object(parsed(inner) if isinstance(inner, str) and inner.startswith("{") else inner)


def _strays(value: Json, read: list[Any], steps: list[Step]) -> list[Step]:
    """The calls that the object holds outside its messages."""
    # Beside a reward, `info` holds the actions that the task expects.
    skipped = ("info",) if "reward" in value else ()
    taken = {id(inner) for inner in read}
    return [
        step
        for key, inner in value.items()
        if isinstance(inner, list | dict | str)
        if id(inner) not in taken and key not in skipped
        for step in unread_outside_messages({key: inner}, f'under "{key[:40]}"', steps, taken)
    ]


def _unread_reply(value: Json, messages: list[Any]) -> list[Step]:
    """A reply that was logged as mere text, if it seems to make a call."""
    for key in sorted(_REPLY_KEYS.intersection(value)):
        held = parsed(value[key]) if isinstance(value[key], str) else value[key]
        asks = isinstance(held, dict) and _holder(held)[1]
        if not asks and held != messages and any(map(_may_call, _texts(value[key]))):
            return [Step("unread", f'a call in the text under "{key}"')]
    return []


def _may_call(text: str) -> bool:
    said = steps_of([{"role": "assistant", "content": text}])
    return prints_call(text) or any(step.kind != "assistant" for step in said)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in _PROMPTS:
                yield from _texts(inner)


def _prompt(*holders: Json) -> str:
    if not (prompt := next((p for holder in holders for p in map(holder.get, _PROMPTS) if p), "")):
        return ""
    blocks = objects_in(as_object(prompt).get("parts", prompt))
    if blocks:
        return "\n".join(block["text"] for block in blocks if isinstance(block.get("text"), str))
    return result_text(prompt)


def _tools(value: Json) -> list[Json]:
    keys = (key for key in ("tools", "functions", "toolConfig") if value.get(key))
    return [tool for key in keys for tool in read_tools(value[key])]


def _follows(request: Json, response: Json) -> str | None:
    for key in ("previous_response_id", "conversation"):
        for holder in (request, response):
            if id := _text(object_at(holder, key).get("id", holder.get(key))):
                return id
    return None


def _text(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int) and value != "" else None


def _are_messages(value: Any) -> bool:
    if not isinstance(value, list):
        return False
    return any(message_lines.message_in(inner) and not wraps(inner) for inner in value[:20])


def wraps(value: Json) -> bool:
    """Whether it has a list where a conversation usually is."""
    return list in map(type, map(value.get, MESSAGE_KEYS))


def _message_keys(value: Json) -> list[str]:
    for key in MESSAGE_KEYS:
        if key in value and _are_messages(value[key]):
            return [key]
    if value.get("messages") == []:
        return ["messages"]
    keys = sorted(key for key, inner in value.items() if _are_messages(inner))
    return [key for key in keys if key not in ("tool_calls", "choices", "candidates")]


def _labels(value: Json) -> Json:
    short = [
        (key, label)
        for key, label in value.items()
        if isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label))
        if max(len(key), len(str(label))) <= MAX_LABEL
    ]
    return dict(short[:MAX_LABELS])
