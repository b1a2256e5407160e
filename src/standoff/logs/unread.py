"""Finds what looks like a tool call in the parts of a log that no reader consumed.

`find_calls` is the one search. The other functions give what it finds as `unread` steps, which fail
a gate. A call looks the same everywhere. Only outside a message is anything passed over: what the
log says was expected, was on offer, or set up the run.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from standoff.logs.step_builders import call, call_key, unread
from standoff.logs.tool_definitions import read_tools
from standoff.traces.json_values import Json, as_object, first_of, parsed, without
from standoff.traces.transcript import Step

_NAMES = (
    *("tool", "tool_name", "toolName", "function", "function_name", "functionName", "name"),
    *("action", "recipient_name", "api_name"),
)
_ARGUMENTS = (
    *("arguments", "args", "input", "parameters", "params", "kwargs", "tool_input", "toolInput"),
    *("tool_args", "toolArgs", "tool_kwargs", "action_input", "inputs"),
)
_VAGUE_KEYS = frozenset(("name", "action", "input", "inputs", "kwargs", "parameters", "params"))
_IDS = ("call_id", "callId", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id")
_RESULTS = ("output", "result")
_CALL_KIND = re.compile(
    r"(tool|function)s?[-_. ]?(calls?|uses?|used|invocations?|executions?|execution_start)$", re.I
)
_CALL_KEY = re.compile(
    rf"{_CALL_KIND.pattern}|((tool|function|fn|api|mcp)s?[-_.]?(call|use|invocation|request"
    r"|execution)|(^|_)(call|invocation))s?(_?json)?$",
    re.I,
)
_TOOL_WORD = re.compile(r"tool|function|(?<![a-z])call(?![a-z])|invo[ck]", re.I)
_PRINTED_CALL = re.compile(
    r"""tool_?calls\W{1,6}\[\s*[{\w]|function_?call\W{1,6}(\{|name|Function)|["']tool_?use\W"""
    r"""|type\W{1,6}function_call\W""",
    re.I,
)
EXPECTED = re.compile(
    r"(?<!un)expect|referen|gold|truth|target|criteri|reward|score|schema|choice$|example|usage|^task$"
    r"|^custom_outputs$"  # The script of Inspect's mock model.
    r"|^permission_denials$",  # Calls that Claude Code never ran.
    re.I,
)
_OFFERED = re.compile(r"tools|functions|tool_?config", re.I)
SETTINGS = re.compile(
    r"(model|llm|agent)_?(s|config|info)?|(model|llm)_?calls?|config|settings|info|meta(data)?"
    r"|eval|plan|tools|prompt|dataset|env(ironment)?|experiment",
    re.I,
)


@dataclass
class Scope:
    """Where a search is made, and what the readers have already taken there."""

    read: Sequence[Step] = ()
    consumed: Container[int] = ()
    """The `id()` of each value that a reader took."""
    in_message: bool = True
    quotable: Container[str | None] = ()
    """The tools whose calls may be quoted here, as a result quotes its call."""

    def was_read(self, found: Step, fields: Json) -> bool:
        """Whether the call that was found in these fields is only a copy."""
        id = next((fields[key] for key in _IDS if isinstance(fields.get(key), str)), None)
        has_same_id = (found.tool, id or None) in self._ids
        given = [fields[key] for key in _ARGUMENTS if fields.get(key) is not None]
        # A conversation may repeat a call under a new id, and its summary may give only names.
        if not self.in_message and (id or not given):
            return has_same_id
        if found.tool in self.quotable or (id and has_same_id):
            return True
        readings = (found, *(call(found.tool, arguments) for arguments in given if arguments))
        return self._keys.issuperset(map(call_key, readings))

    @cached_property
    def _ids(self) -> set[tuple[str | None, str | None]]:
        return {(s.tool, id) for s in self.read if s.kind == "call" for id in (s.id, None)}

    @cached_property
    def _keys(self) -> set[tuple[str | None, str]]:
        return {call_key(step) for step in self.read if step.kind == "call"}


class _Part(NamedTuple):
    """A value to search, and what the keys above it say about it."""

    value: Any
    announced: bool = False
    """Whether a key or a type says that calls stand here, so that a name alone is one."""
    in_settings: bool = False


def find_calls(value: Any, scope: Scope | None = None) -> Iterator[Step]:
    """The new calls at any depth in the value. One that cannot be made out has no tool."""
    scope = scope or Scope()
    stack = [_Part(value)]
    while stack:
        value, announced, in_settings = stack.pop()
        if isinstance(value, str) and (announced or _spells_messages(value)):
            value = parsed(value)
        if id(value) in scope.consumed:
            continue
        if isinstance(value, list):
            stack += [_Part(inner, announced, in_settings) for inner in reversed(value)]
        elif isinstance(value, dict):
            announced = announced or _has_call_type(value)
            is_envelope = any(id(inner) in scope.consumed for inner in value.values())
            fields = value | as_object(value.get(_wrapper_key(value)))
            if not (found := as_call(fields, announced, in_settings or is_envelope)):
                stack += _parts_of(_Part(value, announced, in_settings), scope.in_message)
            elif scope.was_read(found, fields):
                rest = without(value, _wrapper_key(value), *_ARGUMENTS, *_RESULTS)
                stack += _parts_of(_Part(rest, False, in_settings), scope.in_message)
            else:
                yield found
        elif announced and isinstance(value, str) and "(" in value:
            yield unread("a tool call that cannot be parsed")


def as_call(value: Json, announced: bool = False, in_settings: bool = False) -> Step | None:
    """The call that this object is. It needs arguments as well as a name, unless `announced`."""
    name = next((key for key in _NAMES if isinstance(value.get(key), str)), None)
    arguments = [key for key in _ARGUMENTS if key in value]
    if not name or not (announced or arguments):
        return None
    # Models, agents and the definitions of tools also have a name and parameters.
    is_vague = name in _VAGUE_KEYS and _VAGUE_KEYS.issuperset(arguments)
    is_vague = is_vague and value.keys().isdisjoint(_RESULTS)
    is_definition = arguments == ["parameters"] and (
        "description" in value or (is_vague and "properties" in as_object(value["parameters"]))
    )
    if not announced and (is_definition or (is_vague and in_settings)):
        return None
    return call(value[name], first_of(value, *arguments), first_of(value, *_IDS))


def names_calls(key: str) -> bool:
    """Whether a key's name says that calls stand under it."""
    return bool(_CALL_KEY.search(key))


def prints_call(text: str) -> bool:
    """Whether the text seems to be a printout of a reply that makes a call."""
    return bool(_PRINTED_CALL.search(text))


def is_tool_type(kind: Any) -> bool:
    """Whether the name of an unknown type speaks of tools or calls."""
    return isinstance(kind, str) and bool(_TOOL_WORD.search(kind))


def unread_in_message(message: Json, scope: Scope, is_assistants: bool) -> Iterator[Step]:
    """An `unread` step for each call that is made of a message's keys, or under unknown ones."""
    if (own := as_call(message)) and not scope.was_read(own, message):
        yield unread("a tool call in a message's own keys", own.tool)
    for key, value in without(message, "content", "parts", "tool_calls").items():
        if value and (is_assistants or names_calls(key)):
            for step in find_calls({key: value}, scope):
                yield unread(f'a tool call under the unknown key "{key[:40]}"', step.tool)


def unread_in_block(value: Json, what: str) -> list[Step]:
    """An `unread` step for each call in a content block or an item of no known type."""
    if isinstance(kind := value.get("type"), str):
        what, may_call = f'{what} of the unknown type "{kind[:40]}"', is_tool_type(kind)
    else:
        what, may_call = f"{what} without a type", any(map(names_calls, value))
    found = [unread(what, step.tool) for step in find_calls(value)]
    return found or ([unread(what, first_of(value, *_NAMES))] if may_call else [])


def unread_in_record(value: Any, where: str, scope: Scope | None = None) -> list[Step]:
    """One `unread` step for all the calls in a part of a log that is no message, if it has any."""
    if not (tools := [step.tool for step in find_calls(value, scope or Scope(in_message=False))]):
        return []
    name = f' of "{tools[0][:40]}"' if tools[0] else ""
    more = f" and {len(tools) - 1:,} more" if tools[1:] else ""
    return [unread(f"a call{name}{more} {where}")]


def unread_under_keys(record: Json, scope: Scope | None = None) -> Iterator[Step]:
    """One `unread` step for each key of the record that has calls under it."""
    for key, value in record.items():
        if isinstance(value, (list, dict, str)):
            yield from unread_in_record({key: value}, f'under "{key[:40]}"', scope)


def _parts_of(part: _Part, in_message: bool) -> Iterator[_Part]:
    """The values of an object that may hold a call, from the last."""
    for key, inner in reversed(part.value.items()):
        if not inner or (not in_message and _is_expected_or_offered(key, inner)):
            continue
        is_setting = not in_message and bool(SETTINGS.fullmatch(key))
        inherits = part.announced and (isinstance(inner, dict) or key in ("data", "payload"))
        announced = inherits or (names_calls(key) and not is_setting)
        yield _Part(inner, announced, part.in_settings or is_setting)


def _is_expected_or_offered(key: str, value: Any) -> bool:
    return bool(EXPECTED.search(key) or (_OFFERED.fullmatch(key) and read_tools(value)))


def _has_call_type(value: Json) -> bool:
    kinds = map(value.get, ("type", "event", "kind"))
    return any(isinstance(kind, str) and _CALL_KIND.search(kind) for kind in kinds)


def _wrapper_key(value: Json) -> str:
    """The key under which OpenAI puts a call's name and arguments, apart from its id."""
    return "custom" if value.get("type") == "custom" else "function"


def _spells_messages(text: str) -> bool:
    return text.startswith("[{") and '"role"' in text[:200]
