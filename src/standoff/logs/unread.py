"""Finds what looks like a tool call in the parts of a log that no reader consumed.

`find_calls` is the one search. The other functions give what it finds as `unread` steps, which fail
a gate.
"""

import re
from collections.abc import Container, Iterator, Sequence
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
# Outside its messages, a log also tells what was expected or on offer, and how the run was set up.
_EXPECTED = re.compile(
    r"expect|referen|gold|truth|target|criteri|reward|score|schema|choice$|example|usage|^task$"
    r"|^custom_outputs$",  # The script of Inspect's mock model.
    re.I,
)
_OFFERED = re.compile(r"tools|functions|tool_?config", re.I)
_SETTINGS = re.compile(
    r"(model|llm|agent)_?(s|config|info)?|(model|llm)_?calls?|config|settings|info|meta(data)?"
    r"|eval|plan|tools|prompt|dataset|env(ironment)?|experiment",
    re.I,
)


class _Part(NamedTuple):
    """A value to search, and what the keys above it say about it."""

    value: Any
    announced: bool = False
    """Whether a key or a type says that calls stand here, so that a name alone is one."""
    in_settings: bool = False


def find_calls(
    value: Any, read: Sequence[Step] = (), consumed: Container[int] = (), *, in_message: bool = True
) -> Iterator[Step]:
    """The calls at any depth in the value, but for copies of the steps that were `read`.

    `consumed` has the `id()` of each part that a reader has taken. A call that cannot be made out
    has no tool.
    """
    known = _ReadCalls(read, in_message)
    stack = [_Part(value)]
    while stack:
        value, announced, in_settings = stack.pop()
        if isinstance(value, str) and (announced or _spells_messages(value)):
            value = parsed(value)
        if id(value) in consumed:
            continue
        if isinstance(value, list):
            stack += [_Part(inner, announced, in_settings) for inner in reversed(value)]
        elif isinstance(value, dict):
            announced = announced or _has_call_type(value)
            is_envelope = any(id(inner) in consumed for inner in value.values())
            fields = value | as_object(value.get(_wrapper_key(value)))
            if not (found := as_call(fields, announced, in_settings or is_envelope)):
                stack += _parts_of(_Part(value, announced, in_settings), in_message)
            elif known.include(found, fields):
                rest = without(value, _wrapper_key(value), *_ARGUMENTS, *_RESULTS)
                stack += _parts_of(_Part(rest, False, in_settings), in_message)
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


def may_be_call(value: Json) -> bool:
    """Whether its type, or without one its keys, speak of tools or calls."""
    kind = value.get("type")
    return bool(_TOOL_WORD.search(kind)) if isinstance(kind, str) else any(map(names_calls, value))


def unread_in_message(
    message: Json, read: Sequence[Step], echoes: Container[str | None] | None
) -> Iterator[Step]:
    """An `unread` step for each call under a message's unknown keys, or made of its own keys.

    `echoes` is None for an assistant's message. Any other may quote a call of one of these tools.
    """
    own = as_call(message)
    is_new = own and not _ReadCalls(read, in_message=True).include(own, message)
    found = [("in a message's own keys", own)] if own and is_new else []
    for key, value in without(message, "content", "parts", "tool_calls").items():
        if value and (echoes is None or names_calls(key)):
            where = f'under the unknown key "{key[:40]}"'
            found += [(where, step) for step in find_calls({key: value}, read)]
    for where, step in found:
        if step.tool not in (echoes or ()):
            yield unread(f"a tool call {where}", step.tool)


def unread_in_block(value: Json, what: str) -> list[Step]:
    """An `unread` step for each call in a content block or an item of no known type."""
    kind = value.get("type")
    what += f' of the unknown type "{kind[:40]}"' if isinstance(kind, str) else " without a type"
    found = [unread(what, step.tool) for step in find_calls(value)]
    return found or ([unread(what, first_of(value, *_NAMES))] if may_be_call(value) else [])


def unread_outside_messages(
    value: Any, where: str, read: Sequence[Step] = (), consumed: Container[int] = ()
) -> list[Step]:
    """One `unread` step for all the calls in a part of a log that is no message, if it has any."""
    tools = [step.tool for step in find_calls(value, read, consumed, in_message=False)]
    if not tools:
        return []
    name = f' of "{tools[0][:40]}"' if tools[0] else ""
    more = f" and {len(tools) - 1:,} more" if tools[1:] else ""
    return [unread(f"a call{name}{more} {where}")]


class _ReadCalls:
    """The calls that a reader took, for telling a copy of one from a new call."""

    def __init__(self, steps: Sequence[Step], in_message: bool) -> None:
        self._calls = [step for step in steps if step.kind == "call"]
        self._in_message = in_message

    @cached_property
    def _ids(self) -> set[tuple[str | None, str | None]]:
        return {(step.tool, id) for step in self._calls for id in (step.id, None)}

    @cached_property
    def _keys(self) -> set[tuple[str | None, str]]:
        return set(map(call_key, self._calls))

    def include(self, found: Step, fields: Json) -> bool:
        """Whether the call that was found in these fields is one of them."""
        id = next((fields[key] for key in _IDS if isinstance(fields.get(key), str)), None)
        has_same_id = (found.tool, id or None) in self._ids
        if self._in_message:  # A provider's own form of a reply may give a call another id.
            return (has_same_id and bool(id)) or call_key(found) in self._keys
        # A whole conversation may repeat a call, and its summary may give only the tools' names.
        is_bare = first_of(fields, *_ARGUMENTS) is None
        return has_same_id if id or is_bare else call_key(found) in self._keys


def _parts_of(part: _Part, in_message: bool) -> Iterator[_Part]:
    """The values of an object that may hold a call, from the last."""
    for key, inner in reversed(part.value.items()):
        if not inner or (not in_message and _is_expected_or_offered(key, inner)):
            continue
        is_setting = not in_message and bool(_SETTINGS.fullmatch(key))
        inherits = part.announced and (isinstance(inner, dict) or key in ("data", "payload"))
        announced = inherits or (names_calls(key) and not is_setting)
        yield _Part(inner, announced, part.in_settings or is_setting)


def _is_expected_or_offered(key: str, value: Any) -> bool:
    return bool(_EXPECTED.search(key) or (_OFFERED.fullmatch(key) and read_tools(value)))


def _has_call_type(value: Json) -> bool:
    kinds = map(value.get, ("type", "event", "kind"))
    return any(isinstance(kind, str) and _CALL_KIND.search(kind) for kind in kinds)


def _wrapper_key(value: Json) -> str:
    """The key under which OpenAI puts a call's name and arguments, apart from its id."""
    return "custom" if value.get("type") == "custom" else "function"


def _spells_messages(text: str) -> bool:
    return text.startswith("[{") and '"role"' in text[:200]
