"""Gemini's contents, in the snake case of the Python SDK or the camel case of the API."""

from collections.abc import Iterator
from typing import Any

from standoff.logs.step_builders import PLACE, call, result
from standoff.traces.json_values import Json, as_list, as_object, first_of, without
from standoff.traces.transcript import Step

NAME = "Gemini"
_CALLS = ("function_call", "functionCall", "tool_call", "toolCall")
_RESPONSES = ("function_response", "functionResponse", "tool_response", "toolResponse")


def claims(message: Json) -> bool:
    """Whether it has parts without types. A request's only content may lack a role."""
    parts = message.get("parts")
    if not parts or not isinstance(parts, list) or any("type" in as_object(part) for part in parts):
        return False
    return "role" in message or (message.keys() <= {"parts", PLACE} and any(map(as_object, parts)))


def translate(messages: list[Json]) -> Iterator[Json]:
    return map(message_of, messages)


def message_of(content: Json) -> Json:
    """The chat message for one of Gemini's contents."""
    blocks = [_part(part) for part in as_list(content.get("parts"))]
    kinds = {block.kind for block in blocks if isinstance(block, Step)}
    role = content.get("role") or ("assistant" if "call" in kinds else "user")
    return without(content, "parts") | {"role": role, "content": blocks}


def _part(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    if (called := first_of(part, *_CALLS)) is not None:
        called = as_object(called)
        name = first_of(called, "name", "tool_name", "toolName", "tool_type", "toolType")
        return call(name, called.get("args"), called.get("id"))
    if answer := first_of(part, *_RESPONSES):
        return _response(as_object(answer))
    if code := first_of(part, "executable_code", "executableCode"):
        return call("code_execution", without(as_object(code), "id"), as_object(code).get("id"))
    if ran := as_object(first_of(part, "code_execution_result", "codeExecutionResult")):
        failed = ran.get("outcome") not in ("OUTCOME_OK", 1, None)
        return result(ran.get("output"), ran.get("id"), failed, "code_execution")
    return None if part.get("thought") else {k: v for k, v in part.items() if v is not None}


def _response(answer: Json) -> Step:
    """A response must be an object, so the SDKs put any other value under one key."""
    response = answer.get("response")
    failed = as_object(response).get("error")
    if list(as_object(response)) in (["result"], ["output"]):
        (response,) = as_object(response).values()
    return result(response, answer.get("id"), failed, answer.get("name"))
