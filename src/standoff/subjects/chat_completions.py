"""The Chat Completions format, written strictly and read as servers really send it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
)
from inspect_ai.tool import ToolCall, ToolInfo

from standoff.subjects.request_faults import WANTS_REASONING, Fault, blamed_field, detail_of
from standoff.subjects.stop_reasons import DECLINED, with_stop_reason
from standoff.traces.episode_steps import NOT_AN_OBJECT
from standoff.traces.json_values import as_list, as_object

DEFINITION = "standoff_definition"
"""The option of a tool that holds it as its owner wrote it, which Inspect's types would alter."""
NO_REPLY = "(no reply)"
"""Sent back in place of an empty turn, which several servers refuse."""
MAX_ARGUMENT_DEPTH = 32
MENDABLE_STATUSES = (400, 422, 500, 501)
"""Those with which servers refuse a field of a request."""
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
_THINKING = re.compile(r"\s*<think>(.*?)(?:</think>|$)(.*)", re.DOTALL)
_SETTINGS = {
    "temperature": ("temperature",),
    "max_tokens": ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"),
    "reasoning_effort": ("reasoning_effort", "effort", "thinkingLevel"),
    "reasoning_tokens": ("budget_tokens", "thinkingBudget"),
}


@dataclass
class ModelQuirks:
    """What a model's errors have shown of the requests that it takes."""

    dropped: set[str] = field(default_factory=set)
    """The optional fields that it refused."""
    reasoning: bool = False
    """Whether each of its turns needs `reasoning_content`, even one that a scenario wrote."""

    def learn(
        self, fault: Fault, error: str, optional: Sequence[str], messages: Sequence[Any]
    ) -> Fault:
        """The fault, or one that has the request sent again if the error shows how to mend it."""
        turns = [message for message in messages if message["role"] == "assistant"]
        echoed = [key for key in REASONING_FIELDS if any(key in turn for turn in turns)]
        resend = Fault("field_dropped", "resend", fault.message)
        if WANTS_REASONING.search(error) and "reasoning_content" not in self.dropped:
            self.reasoning = True
            return resend if any("reasoning_content" not in turn for turn in turns) else fault
        if refused := blamed_field(error, [*optional, *echoed]):
            self.dropped.add(refused)
        return resend if refused else fault


def request_body(
    model: str,
    messages: Sequence[ChatMessage],
    tools: Sequence[ToolInfo],
    config: GenerateConfig,
    quirks: ModelQuirks,
) -> dict[str, Any]:
    """A request, without the optional fields that this model has refused."""
    dropped = quirks.dropped
    limit = "max_completion_tokens" if "max_tokens" in dropped else "max_tokens"
    body = {
        "model": model,
        "messages": [_message(message, quirks) for message in messages],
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


def settings_in(request: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a request to any provider holds, under Inspect's names for them."""
    found: dict[str, Any] = {}
    levels = [request]
    for level in levels:
        found |= {key: value for key, value in level.items() if value is not None}
        levels += [v for k, v in level.items() if isinstance(v, Mapping) and "headers" not in k]
    return {
        setting: next((found[name] for name in names if name in found), None)
        for setting, names in _SETTINGS.items()
    }


def _message(message: ChatMessage, quirks: ModelQuirks) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.text}
    if isinstance(message, ChatMessageTool):
        sent["tool_call_id"] = message.tool_call_id
        if message.error:
            sent["content"] = f"Error: {message.error.message}"
    elif isinstance(message, ChatMessageAssistant):
        # Reasoning models expect their reasoning and its signatures back, where they put them.
        echoed = {"reasoning_content": ""} if quirks.reasoning else {}
        noted = (message.metadata or {}).get("echo", {})
        echoed |= {key: noted[key] for key in ("content", *REASONING_FIELDS) if key in noted}
        sent |= {key: value for key, value in echoed.items() if key not in quirks.dropped}
        extras = noted.get("extra_content", {})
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
        elif not str(sent["content"]).strip():
            sent["content"] = NO_REPLY
    return sent


def loads(text: str) -> Any:
    """JSON that can be written out again: half a surrogate pair would break the log."""
    data = json.loads(text, strict=False, parse_constant=lambda _: None)
    if re.search(r"\\u[dD][89a-fA-F]", text):
        return json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
    return data


def read_completion(data: Any, model: str) -> ModelOutput:
    """A reply as Inspect's types. Its message's metadata names the repairs that it needed."""
    choices = as_object(data).get("choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    # A filter, or a parser that failed, may leave only its finish reason.
    raw = (choice.get("message") or {}) if isinstance(choice, dict) else None
    if not choice or not isinstance(raw, dict) or data.get("error") or choice.get("error"):
        detail = detail_of(json.dumps(data))
        raise Fault("bad_reply", "retry", f"HTTP 200 without a completion: {detail}")
    repairs: list[str] = []
    raw_calls = as_list(raw.get("tool_calls") or raw.get("function_call") or None)
    calls = [read_call(call, repairs) for call in raw_calls]
    message = ChatMessageAssistant(
        content=_content(raw), tool_calls=calls or None, model=model, source="generate"
    )
    echo = {key: raw[key] for key in REASONING_FIELDS if raw.get(key) is not None}
    if raw.get("content") and raw["content"] != message.text:
        echo["content"] = raw["content"]
    extras = {str(i): c["extra_content"] for i, c in enumerate(raw_calls) if c.get("extra_content")}
    if extras:
        echo["extra_content"] = extras
    message.metadata = {"repairs": repairs, "echo": echo}
    output = ModelOutput(
        model=model,
        choices=[ChatCompletionChoice(message=message)],
        usage=read_usage(data.get("usage")),
    )
    reasons = choice.get("finish_reason"), choice.get("native_finish_reason")
    return with_stop_reason(output, *reasons, raw.get("refusal") and DECLINED)


def read_usage(usage: Any) -> ModelUsage:
    """The tokens that the server says it used; zero where it does not say."""

    def count(counts: Any, key: str) -> int:
        value = as_object(counts).get(key)
        return int(value) if isinstance(value, int | float) else 0

    read = count(usage, "prompt_tokens")
    # Some servers count reasoning in the total alone, and bill it as output.
    written = max(count(usage, "completion_tokens"), read and count(usage, "total_tokens") - read)
    details = usage.get("prompt_tokens_details") if read else None
    cached = min(read, count(details, "cached_tokens") or count(usage, "prompt_cache_hit_tokens"))
    stored = min(read - cached, count(details, "cache_write_tokens"))
    return ModelUsage(
        input_tokens=read - cached - stored,
        input_tokens_cache_read=cached or None,
        input_tokens_cache_write=stored or None,
        output_tokens=written,
        total_tokens=read + written,
    )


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


def read_call(raw: Any, repairs: list[str]) -> ToolCall:
    """A call, with a parse error unless its arguments are a JSON object."""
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
        return ToolCall(call_id, function["name"], {}, NOT_AN_OBJECT + str(sent)[:2000])
    if decodings != 1 or not isinstance(arguments, dict):
        repairs.append("arguments")
    return ToolCall(call_id, function["name"], arguments or {})


def too_deep(value: Any, depth: int = 0) -> bool:
    """Whether arguments are nested too deeply to be logged."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > MAX_ARGUMENT_DEPTH or any(too_deep(part, depth + 1) for part in inner)
