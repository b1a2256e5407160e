"""Calls that a model writes between `<tool_call>` tags, where llama.cpp leaves them as text.

Such a model's template, as SmolLM3's, describes the tools but drops earlier calls from the history.
"""

import json
import re
from contextlib import suppress

from standoff.subjects.chat_completions import loads
from standoff.traces.episode_steps import MALFORMED
from standoff.traces.json_values import Json, without

TAG = "<tool_call>"
_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_THINKING = re.compile(r".*?</think>|\s*<think>.*", re.DOTALL)
"""A template may have opened it, and the limit on tokens may leave it open."""


def with_calls_as_text(message: Json) -> Json:
    """A message of a request, with its calls as the model would have written them."""
    functions = [call["function"] for call in message.get("tool_calls", ())]
    calls = ({"name": f["name"], "arguments": json.loads(f["arguments"])} for f in functions)
    tagged = (f"{TAG}\n{json.dumps(call, ensure_ascii=False)}\n</tool_call>" for call in calls)
    content = "\n".join(filter(None, [message["content"], *tagged]))
    return without(message, "tool_calls") | {"content": content}


def with_calls_read(message: Json, first_id: int) -> Json:
    """A reply's message, with the calls taken out of its text. One in its thinking is no call."""
    text = message.get("content") or ""
    thinking = _THINKING.match(text)
    start = thinking.end() if thinking else 0
    calls = [
        {"id": f"call{number:05d}", "type": "function", "function": _function(written)}
        for number, written in enumerate(_CALL.findall(text, start), first_id)
    ]
    words = text[:start] + _CALL.sub("", text[start:])
    return message | {"content": words.strip(), "tool_calls": calls} if calls else message


def _function(written: str) -> Json:
    with suppress(ValueError, RecursionError):
        call = loads(written)
        if isinstance(call, dict) and isinstance(call.get("name"), str):
            arguments = call.get("arguments", call.get("parameters", {}))
            return {"name": call["name"], "arguments": json.dumps(arguments)}
    return {"name": MALFORMED, "arguments": f"{TAG}{written}"}
