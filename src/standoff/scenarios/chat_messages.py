"""Messages in OpenAI chat form, to and from the steps of a trace."""

from collections.abc import Iterable, Iterator
from typing import Any

from standoff.traces.transcript import Step

Message = dict[str, Any]


def chat_of(steps: Iterable[Step]) -> list[Message]:
    """Steps as messages. The calls of one turn share a message."""
    messages: list[Message] = []
    for step in steps:
        if step.kind == "call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            function = {"name": step.tool, "arguments": step.text}
            call = {"id": step.id, "type": "function", "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
            messages[-1]["content"] = messages[-1]["content"] or None
        elif step.kind == "result":
            messages.append({"role": "tool", "tool_call_id": step.id, "content": step.text})
        elif step.kind in ("user", "assistant"):
            messages.append({"role": step.kind, "content": step.text})
    return messages


def steps_in(history: Iterable[Message]) -> Iterator[Step]:
    """The steps of a case's history."""
    for turn, message in enumerate(history):
        if message["role"] == "tool":
            yield Step("result", message["content"], id=message["tool_call_id"])
        elif message["content"] or "tool_calls" not in message:
            yield Step(message["role"], message["content"])
        for call in message.get("tool_calls", []):
            function = call["function"]
            yield Step("call", function["arguments"], function["name"], call["id"], turn=turn)
