"""The Vercel AI SDK's messages, for the model or for the interface, from version 4 on."""

from collections.abc import Iterator
from typing import Any

from standoff.logs.step_builders import call, result
from standoff.traces.json_values import (
    Json,
    as_list,
    as_name,
    as_object,
    first_of,
    object_at,
    without,
)
from standoff.traces.transcript import Step

NAME = "Vercel AI SDK"
_OUTPUTS = ("text", "json", "content", "error-text", "error-json", "execution-denied")


def claims(message: Json) -> bool:
    """Whether it has the SDK's tool parts or step boundaries."""
    parts = message.get("parts") or message.get("content")
    if "role" not in message:
        return False
    return "toolInvocations" in message or (
        isinstance(parts, list) and any(_is_own(as_object(part).get("type")) for part in parts)
    )


def translate(messages: list[Json]) -> Iterator[Json]:
    """One message a step: the interface keeps a whole run, results and all, in one message."""
    for message in messages:
        rest = without(message, "parts", "content", "toolInvocations", "id")
        for blocks in _steps(_parts(message)):
            if blocks:
                yield rest | {"content": blocks}
                rest = {"role": message["role"]}
        if rest.keys() - {"role"} and message["role"] != "tool":
            yield rest


def _is_own(kind: Any) -> bool:
    return isinstance(kind, str) and kind.startswith(("tool-", "dynamic-tool", "step-start"))


def _parts(message: Json) -> list[Any]:
    """Version 4 may list a call in `parts`, in `toolInvocations` or in both."""
    parts = as_list(message.get("parts") or message.get("content"))
    known = {as_name(object_at(p, "toolInvocation").get("toolCallId")) for p in parts} - {None}
    others = [
        {"type": "tool-invocation", "toolInvocation": entry}
        for entry in as_list(message.get("toolInvocations"))
        if as_name(as_object(entry).get("toolCallId")) not in known
    ]
    if any(as_object(part).get("type") == "tool-invocation" for part in parts):
        return parts + [part for part in others if known]
    return [*others, {"type": "step-start"}, *parts] if others else parts


def _steps(parts: list[Any]) -> Iterator[list[Any]]:
    """The blocks of each step of the run, with its results after its calls."""
    blocks: list[Any] = []
    results: list[Step] = []
    number = None
    for part in parts:
        kind = as_object(part).get("type")
        is_invocation = kind == "tool-invocation"
        own = object_at(part, "toolInvocation") if is_invocation else as_object(part)
        if kind == "step-start" or (is_invocation and own.get("step", number) != number):
            yield blocks + results
            blocks, results, number = [], [], own.get("step", number)
        # A part for the interface has a state, and its type ends in the tool's name.
        model_kind = "" if "state" in own else str(kind)
        if not _is_own(kind):
            blocks.append(part)
        elif model_kind in ("tool-result", "tool-error"):
            blocks.append(_model_result(own))
        elif kind != "step-start" and not model_kind.startswith("tool-approval-"):
            is_named = is_invocation or kind == "dynamic-tool" or model_kind == "tool-call"
            tool = own.get("toolName") if is_named else str(kind).removeprefix("tool-")
            arguments = first_of(own, "input", "args", "rawInput")
            blocks.append(call(tool, arguments, own.get("toolCallId")))
            # The model sees at once what a tool that its provider ran returns.
            (blocks if own.get("providerExecuted") else results).extend(_ui_result(own, tool))
    yield blocks + results


def _ui_result(part: Json, tool: Any) -> Iterator[Step]:
    state, id = part.get("state"), part.get("toolCallId")
    if state in ("output-error", "output-denied"):
        yield result(part.get("errorText") or "The call was denied.", id, True, tool)
    elif ("result" in part or state == "output-available") and not part.get("preliminary"):
        yield result(first_of(part, "output", "result"), id, part.get("isError"), tool)


def _model_result(part: Json) -> Step:
    content = first_of(part, "output", "result", "error")
    failed = part.get("isError") or part["type"] == "tool-error"
    output = as_object(part.get("output"))
    kind = output.get("type")
    if kind in _OUTPUTS and output.keys() <= {"type", "value", "reason", "providerOptions"}:
        content, failed = first_of(output, "value", "reason"), failed or kind in _OUTPUTS[3:]
        if kind == "content":
            content = [piece for piece in as_list(content) if "text" in as_object(piece)] or None
    return result(content, part.get("toolCallId"), failed, part.get("toolName"))
