"""Finds messages, arguments and results in what a tracer kept of a function's input and output."""

import re
from typing import Any

from standoff.logs.messages.reader import is_message
from standoff.logs.spans import span as genai
from standoff.logs.tool_definitions import read_tools
from standoff.traces.json_values import Json, as_object, as_text, first_of, parsed
from standoff.traces.python_reprs import python_value

_HIDDEN = "__REDACTED__"
_NUMBERED = re.compile(r"(\d{1,9})(?:\.(.+))?", re.DOTALL)
_FLATTENED = re.compile(r"(system|developer|human|user): ", re.IGNORECASE)
_CALL_KEY = re.compile(r'"(tool_?calls?|function_?call|tool_?use|tool_?name)"', re.IGNORECASE)


def present(fields: Json) -> Json:
    """The fields that were recorded and not redacted."""
    return {key: value for key, value in fields.items() if value not in (None, _HIDDEN)}


def decoded(value: Any) -> Any:
    """The list or object that JSON text spells. Any other value is returned as it is."""
    inner = parsed(value) if isinstance(value, str) else value
    return inner if isinstance(inner, dict | list) else value


def mapping(value: Any) -> Json:
    """The object that a value is or spells in JSON, else an empty one."""
    return as_object(decoded(value))


def numbered(fields: Json, prefix: str) -> list[Json]:
    """The list that was flattened to `prefix.0.key`. An element with no key is under ``""``."""
    found: dict[int, Json] = {}
    for key, value in fields.items():
        if key.startswith(f"{prefix}.") and (match := _NUMBERED.fullmatch(key, len(prefix) + 1)):
            found.setdefault(int(match[1]), {})[match[2] or ""] = value
    return [found[number] for number in sorted(found)]


def model_call(request: Any, response: Any) -> Json:
    """The attributes of a request to a model, from the bodies that went out and came back."""
    body = mapping(request)
    settings = mapping(body.get("config")) | body
    system = first_of(settings, "system", "instructions", "system_instruction", "systemInstruction")
    tools = read_tools(first_of(settings, "tools", "toolConfig", "functions"))
    messages = {
        genai.INPUT: _input_messages(decoded(request)),
        genai.OUTPUT: _output_messages(response),
    }
    return present(messages | {genai.SYSTEM: system, genai.DEFINITIONS: tools or None})


def chat_message(
    role: str, content: Any, answers: Any, calls: list[Json], name: Any = None
) -> Json:
    """A message in OpenAI's form. One that makes calls is the assistant's, whatever its role."""
    message = {"role": "assistant" if calls else role, "content": content, "name": name}
    return present(message | {"tool_call_id": answers, "tool_calls": calls or None})


def final_state(returned: Any) -> Json:
    """The attributes of a whole run that returns its messages, as a LangGraph graph does."""
    messages = mapping(returned).get("messages")
    if not isinstance(messages, list) or not messages or not all(map(is_message, messages)):
        return {}
    # As a request, it continues an earlier run whose messages it repeats.
    return {genai.INPUT: messages[:-1], genai.OUTPUT: messages[-1:]}


def tool_call(given: Any, returned: Any) -> Json:
    """The attributes of a tool's run, without the wrappers that frameworks put around them."""
    found = {genai.ARGUMENTS: _arguments(given), genai.RESULT: returned}
    message = mapping(returned)
    message = mapping(first_of(message, "kwargs", "data")) or message
    if "tool_call_id" in message and "content" in message:  # LangChain's ToolMessage.
        failure = "error" if message.get("status") == "error" else None
        found |= {
            genai.RESULT: message["content"],
            genai.CALL_ID: message["tool_call_id"],
            genai.ERROR: failure,
        }
    return present(found)


def _arguments(given: Any) -> Any:
    value = _literal(given)
    if not isinstance(value, dict):
        return value
    if value.get("type") == "tool_call" and "args" in value:
        return value["args"]
    if "input_str" in value:
        return value.get("inputs") or _literal(value["input_str"])
    if value.get("args") == [] and isinstance(value.get("kwargs"), dict):
        return value["kwargs"]
    if value.keys() == {"input"} and isinstance(inner := _literal(value["input"]), dict):
        return inner
    return value


def _literal(value: Any) -> Any:
    """The value out of JSON text, or out of the `str()` that LangChain hands to tracers."""
    value = decoded(value)
    return python_value(value, value) if isinstance(value, str) and value[:1] == "{" else value


def _input_messages(value: Any) -> Any:
    if isinstance(value, str):
        if _FLATTENED.match(value):  # Who said what cannot be told from such text.
            return None
        # A list that was cut short stays text, to be refused when it is read.
        return value if value.startswith(("[{", '{"')) else [{"role": "user", "content": value}]
    if isinstance(value, dict) and not is_message(value):
        return _input_messages(
            decoded(first_of(value, "messages", "contents", "input", "prompt", "prompts"))
        )
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list | str):
        return _input_messages(value[0])
    if isinstance(value, list):
        return value if all(isinstance(message, dict) for message in value) else None
    return [value] if isinstance(value, dict) else None


def _output_messages(response: Any) -> Any:
    value = decoded(response)
    if value is None or value == _HIDDEN:
        return None
    if isinstance(value, dict):
        if is_message(value):
            return [value]
        for key in ("generations", "choices", "candidates"):
            if isinstance(options := value.get(key), list) and options:
                return _output_messages(options[0])
        for key in ("message", "messages", "output", "outputs"):
            if isinstance(value.get(key), dict | list):
                return _output_messages(value[key])
        if isinstance(content := value.get("content"), dict) and "parts" in content:
            return [{"role": "model"} | content]
        if any(value.get(key) for key in ("tool_calls", "toolCalls", "function_call", "content")):
            return [{"role": "assistant"} | value]
        if isinstance(value.get("text"), str):
            return [{"role": "assistant", "content": value["text"]}]
    if isinstance(value, list) and value and all(isinstance(part, dict) for part in value):
        if any(map(is_message, value)):
            return value
        if "message" in value[0] or "generation_info" in value[0]:
            return _output_messages(value[0])
        if all("type" in part for part in value):
            return [{"role": "assistant", "content": value}]
    text = as_text(value)
    # What may hold a call is refused when it is read.
    return f"?{text[:80]}" if _CALL_KEY.search(text) else [{"role": "assistant", "content": text}]
