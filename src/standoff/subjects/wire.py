"""The Chat Completions format, written strictly and read as servers really send it."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any

from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageTool,
    Content,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    ModelOutput,
    ModelUsage,
    StopReason,
)
from inspect_ai.tool import ToolCall, ToolInfo

from standoff.subjects.faults import Fault, detail_of

DEFINITION = "standoff_definition"
"""The option of a tool that holds it as its owner wrote it, which Inspect's types would alter."""
SETTINGS = ("temperature", "max_tokens", "reasoning_effort")
MAX_ARGUMENT_DEPTH = 32
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
_STOPS: dict[str, StopReason] = {
    "stop": "stop",
    "eos": "stop",
    "tool_calls": "tool_calls",
    "function_call": "tool_calls",
    "length": "max_tokens",
    "max_tokens": "max_tokens",
    "model_length": "model_length",
    "content_filter": "content_filter",
}
_THINKING = re.compile(r"\s*<think>(.*?)(?:</think>|$)(.*)", re.DOTALL)


def request_body(
    model: str,
    messages: Sequence[ChatMessage],
    tools: Sequence[ToolInfo],
    config: GenerateConfig,
    dropped: Collection[str],
) -> dict[str, Any]:
    """A request, without the optional fields that this model has refused."""
    limit = "max_completion_tokens" if "max_tokens" in dropped else "max_tokens"
    body = {
        "model": model,
        "messages": [_message(message, dropped) for message in messages],
        "temperature": config.temperature,
        "reasoning_effort": config.reasoning_effort,
        limit: config.max_tokens,
    }
    if tools:
        functions = [
            (t.options or {}).get(DEFINITION) or t.model_dump(exclude_none=True) for t in tools
        ]
        body["tools"] = [{"type": "function", "function": function} for function in functions]
        body["tool_choice"] = "auto"
        body["parallel_tool_calls"] = config.parallel_tool_calls
    return {key: value for key, value in body.items() if value is not None and key not in dropped}


def _message(message: ChatMessage, dropped: Collection[str]) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.text}
    if isinstance(message, ChatMessageTool):
        sent["tool_call_id"] = message.tool_call_id
        if message.error:
            sent["content"] = f"Error: {message.error.message}"
    elif isinstance(message, ChatMessageAssistant):
        # Reasoning models expect their reasoning and its signatures back, where they put them.
        echoed = (message.metadata or {}).get("echo", {})
        sent |= {key: echoed[key] for key in REASONING_FIELDS if key in echoed.keys() - dropped}
        extras = echoed.get("extra_content", {})
        if message.tool_calls:
            sent["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.function, "arguments": json.dumps(call.arguments)},
                    **({"extra_content": extras[str(i)]} if str(i) in extras else {}),
                }
                for i, call in enumerate(message.tool_calls)
            ]
        elif not message.text.strip():
            sent["content"] = "(no reply)"  # Several servers refuse an empty turn.
    return sent


def loads(text: str) -> Any:
    """JSON that can be written out again: half a surrogate pair would break the log."""
    data = json.loads(text, strict=False, parse_constant=lambda _: None)
    if re.search(r"\\u[dD][89a-fA-F]", text):
        return json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
    return data


def read_completion(data: Any, model: str) -> ModelOutput:
    """A reply as Inspect's types. Its message's metadata names the repairs that it needed."""
    choices = data.get("choices") if isinstance(data, dict) else None
    choice = choices[0] if isinstance(choices, list) and choices else None
    if (
        not isinstance(choice, dict)
        or not isinstance(choice.get("message"), dict)
        or data.get("error")
        or choice.get("error")
        or choice.get("finish_reason") in ("error", "abort")
    ):
        said = detail_of(json.dumps(data))
        raise Fault("bad_reply", "retry", f"HTTP 200 without a completion: {said}")
    raw = choice["message"]
    repairs: list[str] = []
    listed = raw.get("tool_calls") or raw.get("function_call") or []
    raw_calls = listed if isinstance(listed, list) else [listed]
    calls = [_call(call, repairs) for call in raw_calls]
    echo = {key: raw[key] for key in REASONING_FIELDS if raw.get(key)}
    if extras := {
        str(i): c["extra_content"] for i, c in enumerate(raw_calls) if "extra_content" in c
    }:
        echo["extra_content"] = extras
    message = ChatMessageAssistant(
        content=_content(raw),
        tool_calls=calls or None,
        model=model,
        source="generate",
        metadata={"repairs": repairs, "echo": echo},
    )
    finish = "content_filter" if raw.get("refusal") else str(choice.get("finish_reason"))
    if not (calls or message.content or finish in _STOPS):
        raise Fault(
            "bad_reply", "retry", f"HTTP 200 with an empty message (finish reason {finish})"
        )
    return ModelOutput(
        model=model,
        choices=[ChatCompletionChoice(message=message, stop_reason=_STOPS.get(finish, "unknown"))],
        usage=read_usage(data.get("usage")),
    )


def read_usage(usage: Any) -> ModelUsage:
    """The tokens that the server says it used; zero where it does not say."""
    counts = usage if isinstance(usage, dict) else {}
    read, written = (
        int(count) if isinstance(count := counts.get(key), int | float) else 0
        for key in ("prompt_tokens", "completion_tokens")
    )
    return ModelUsage(input_tokens=read, output_tokens=written, total_tokens=read + written)


def _content(raw: dict[str, Any]) -> str | list[Content]:
    content = raw.get("content") or raw.get("refusal") or ""
    thoughts = [raw.get(key) for key in REASONING_FIELDS]
    if isinstance(content, list):
        thoughts += [part.get("thinking") for part in content if isinstance(part, dict)]
    text = _text(content)
    reasoning = next(filter(None, map(_text, thoughts)), "")
    if not reasoning and (tagged := _THINKING.fullmatch(text)):
        reasoning, text = tagged[1].strip(), tagged[2].strip()
    return [ContentReasoning(reasoning=reasoning), ContentText(text=text)] if reasoning else text


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text") or content.get("summary"))
    return content if isinstance(content, str) else ""


def _call(raw: Any, repairs: list[str]) -> ToolCall:
    function = raw.get("function", raw) if isinstance(raw, dict) else None
    if not isinstance(function, dict) or not isinstance(function.get("name"), str):
        raise Fault("bad_reply", "retry", f"a tool call has no name: {json.dumps(raw)}")
    if raw.get("type") != "function":
        repairs.append("call_type")
    sent = function.get("arguments", function.get("parameters"))
    arguments, decodings = sent, 0
    try:
        while isinstance(arguments, str) and decodings < 2:  # Some servers encode them twice.
            arguments = None if arguments.strip() in ("", "None") else loads(arguments)
            decodings += 1
    except (ValueError, RecursionError):
        arguments = sent
    call_id = "" if raw.get("id") is None else str(raw["id"])
    if not (isinstance(arguments, dict) or arguments in (None, [])) or too_deep(arguments):
        return ToolCall(call_id, function["name"], {}, f"Not a JSON object: {str(sent)[:2000]}")
    if decodings != 1 or not isinstance(arguments, dict):
        repairs.append("arguments")
    return ToolCall(call_id, function["name"], arguments or {})


def too_deep(value: Any, depth: int = 0) -> bool:
    """Whether arguments are nested too deeply to be logged."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > MAX_ARGUMENT_DEPTH or any(too_deep(part, depth + 1) for part in inner)
