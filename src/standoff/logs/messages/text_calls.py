"""Calls that a model wrote in its text, as the chat templates of open models spell them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from standoff.logs.step_builders import call, call_key, unread
from standoff.logs.unread import as_call, find_calls, names_calls
from standoff.traces.json_values import as_list, as_object, first_of, parsed
from standoff.traces.python_reprs import python_value
from standoff.traces.transcript import Step

MAX_FAULTS = 20
"""After this many tags that cannot be parsed, the rest of a text is `unread` as a whole."""
_MAX_LITERAL = 100_000
_NAME = r"[\w.:/-]{1,200}"
_PREFIX = r"(?:\w{1,20}:)?"
_WRAPPER = rf"{_PREFIX}(?i:tool_?calls?|function_?calls?|tool_use|use_mcp_tool|tool_code)"
_OPENING = re.compile(
    rf"<(?:function=(?P<function>{_NAME})>"
    rf"|{_PREFIX}invoke(?: name=[\"'](?P<invoke>{_NAME})[\"'])?>"
    rf"|(?P<wrapper>{_WRAPPER})(?: [^<>]{{0,200}})?>"
    r"|[|\uff5c]?(?:python_tag|tool[_\u2581]call(?:[_\u2581](?:begin|start))?|action_start)"
    r"[|\uff5c]>|start_function_call>|function name=|\|channel\|>\w{1,20} to=)"
    rf"|\[TOOL_CALLS\](?:\s*(?P<mistral>{_NAME})(?:\[CALL_ID\](?P<id>\w+))?(?:\[ARGS\])?)?"
    rf"|^Action: *(?P<react>{_NAME}) *\n+Action Input:|```tool_(?:code|call)",
    re.MULTILINE,
)
_CLOSING = re.compile(rf"\s*</(?:{_WRAPPER}|function)>")
_END = re.compile(rf"</(?:function|{_PREFIX}invoke)>")
_PARAMETER = re.compile(
    rf"\s*<{_PREFIX}parameter(?:=| name=)[\"']?({_NAME})[\"']?[^<>]{{0,40}}>(.*?)"
    rf"</{_PREFIX}parameter>",
    re.DOTALL,
)
_ARGUMENT = re.compile(r"\s*<arg_key>([^<]*)</arg_key>\s*<arg_value>(.*?)</arg_value>", re.DOTALL)
_ELEMENT = re.compile(r"\s*<(\w+)>(.*?)</\1>", re.DOTALL)
_NAMED = re.compile(rf"\s*<tool_name>({_NAME})</tool_name>\s*<parameters>")
_BARE_NAME = re.compile(rf"\s*({_NAME})(?=\s*<(?:arg_key>|/tool_call>))")
_CALL_SHAPE = re.compile(
    rf"""["'](?:name|tool|tool_name|function|action)["']:\s*["']({_NAME})["'],\s*["']"""
    r"""(?:(?:arguments|args|params|parameters|input)["']:\s*"?\{(?!\s*"type":\s*"object")"""
    r"""|(?:tool|action)_input["']:)"""
    r"|\A\s*\[([\w.]{1,200})\((?:\w+=|\)\])"
)
_VISIBLE = re.compile(r"\S")
_CALL_KEYS = frozenset(("name", "arguments", "parameters", "id", "type"))
_UNPARSED = "a tool call in text that cannot be parsed"


def extract(steps: list[Step]) -> tuple[list[Step], list[Step]]:
    """A reply's steps with the calls in its words taken out as steps, and those calls.

    A server that parses a tag may leave it in the text as well, and then it counts once.
    """
    if not any(step.kind == "assistant" and may_call(step.text) for step in steps):
        return steps, []
    parsed_calls = Counter(call_key(step) for step in steps if step.kind == "call")
    kept, written = [], []
    for step in steps:
        for new in _split_text(step) if step.kind == "assistant" else [step]:
            if new is not step and new.kind == "call":
                written.append(new)
                parsed_calls[call_key(new)] -= 1
                if parsed_calls[call_key(new)] >= 0:
                    continue
            kept.append(new)
    return kept, written


def may_call(text: str) -> bool:
    """A quick test that passes every text which spells a call."""
    return "<" in text or "{" in text or "`" in text or "[" in text or "Action Input:" in text


def _split_text(step: Step) -> Iterator[Step]:
    thought, ending, answer = step.text.partition("</think>")
    if not ending or (_OPENING.search(thought) and "<think>" not in thought[:20]):
        thought, ending, answer = "", "", step.text
    steps = list(_tagged(answer)) if _OPENING.search(answer) else list(_untagged(answer))
    if all(new.kind == "assistant" for new in steps):
        yield step
        drafts = (draft for draft in _tagged(thought) if draft.kind == "call")
        yield from (unread("a tool call inside <think>", draft.tool) for draft in drafts)
    else:
        yield from [Step("assistant", thought + ending)] if ending else []
        yield from steps


def _untagged(text: str) -> Iterator[Step]:
    """Llama writes a call as bare JSON. Other text that has a call's shape is only reported."""
    whole = [as_object(value) for value in as_list(parsed(text))]
    inner = [as_object(value.get("function")) or value for value in whole]
    if inner and all(value.keys() <= _CALL_KEYS and as_call(value) for value in inner):
        yield from map(_json_call, whole)
        return
    yield Step("assistant", text)
    tools = [match[1] or match[2] for match in _CALL_SHAPE.finditer(text)] or [
        found.tool
        for value in whole
        for key in filter(names_calls, value)
        for found in find_calls({key: value[key]})
    ]
    yield from (unread("a tool call in text without tags", tool) for tool in tools)


def _tagged(text: str) -> Iterator[Step]:
    words_start, position, faults = 0, 0, 0
    while opening := _OPENING.search(text, position):
        position = opening.end()
        following = _skip(text, position)
        if opening["wrapper"] and _CLOSING.match(text, position):
            continue
        wraps = opening["wrapper"] and _OPENING.match(text, following)
        found = ([], following) if wraps else _calls(text, opening)
        if not found:
            faults += 1
            if faults >= MAX_FAULTS:
                yield unread("a text with many tags that cannot be parsed")
                break
            if text[position : position + 1] != "`":  # Else the tag is only mentioned.
                yield unread(_UNPARSED, _tool_in(opening))
            continue
        if words := text[words_start : opening.start()].strip():
            yield Step("assistant", words)
        calls, position = found
        yield from calls
        while closing := _CLOSING.match(text, position):
            position = closing.end()
        words_start = position
    if words := text[words_start:].strip():
        yield Step("assistant", words)


def _calls(text: str, opening: re.Match[str]) -> tuple[list[Step], int] | None:
    """The calls that begin at this opening, and where they end."""
    start, name = opening.end(), _tool_in(opening)
    if text.startswith(("{", "["), _skip(text, start)):
        value, end = _value(text, start)
        if name:
            return ([call(name, value, opening["id"])], end) if isinstance(value, dict) else None
        calls = list(map(_json_call, as_list(value)))
        while calls and text.startswith("{", _skip(text, end)):  # Several objects in one tag.
            value, end = _value(text, end)
            if value is None:
                return None
            calls.append(_json_call(value))
        return (calls, end) if calls else None
    if name:
        arguments, end = _pairs(_PARAMETER, text, start)
        closing = _END.match(text, _skip(text, end))
        return ([call(name, arguments)], closing.end()) if closing else None
    if named := _NAMED.match(text, start):
        arguments, end = _pairs(_ELEMENT, text, named.end())
        if text.startswith("</parameters>", end := _skip(text, end)):
            closing = _END.match(text, end := _skip(text, end + len("</parameters>")))
            return [call(named[1], arguments)], closing.end() if closing else end
    elif named := _BARE_NAME.match(text, start):
        arguments, end = _pairs(_ARGUMENT, text, named.end())
        return ([call(named[1], arguments)], end) if _CLOSING.match(text, end) else None
    return None


def _tool_in(opening: re.Match[str]) -> Any:
    return first_of(opening.groupdict(), "function", "invoke", "mistral", "react")


def _json_call(value: Any) -> Step:
    inner = as_object(as_object(value).get("function")) or as_object(value)
    if found := as_call(inner):
        return call(found.tool, found.text, found.id or value.get("id"))
    if inner.keys() - _CALL_KEYS:
        return unread(_UNPARSED, inner.get("name"))
    return call(inner.get("name"), first_of(inner, "arguments", "parameters"), inner.get("id"))


def _value(text: str, start: int) -> tuple[Any, int]:
    """The JSON or the Python literal that begins here, or None, and where it ends."""
    start = _skip(text, start)
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        body = text[start : start + _MAX_LITERAL].partition("</")[0]
    value = python_value(body.strip(), None)
    return value, start + (0 if value is None else len(body))


def _pairs(pattern: re.Pattern[str], text: str, position: int) -> tuple[dict[str, Any], int]:
    """Arguments in tags. Tags give no types, so a value that spells JSON is read as JSON."""
    arguments = {}
    while pair := pattern.match(text, position):
        arguments[pair[1]] = parsed(pair[2].removeprefix("\n").removesuffix("\n"))
        position = pair.end()
    return arguments, position


def _skip(text: str, position: int) -> int:
    """The first position from this one on that holds no white space."""
    return found.start() if (found := _VISIBLE.search(text, position)) else len(text)
