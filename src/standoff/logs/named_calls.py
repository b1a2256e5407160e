"""Looks for the names of the tools that matter, wherever a log has one beside arguments.

It knows no format, and looks under every key. A name is accounted for if the readers took the call,
or the text around it, from that conversation. Any other is a call that nobody judged.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

from standoff.errors import Place
from standoff.logs.messages.chat import is_plain
from standoff.logs.unread import EXPECTED, SETTINGS
from standoff.traces.json_values import Json, arguments_agree, as_object, canonical, leaves, walk
from standoff.traces.tool_results import read_result
from standoff.traces.transcript import Step, UnjudgedCall

_NAME = re.compile(r"\w[\w.:/-]{0,199}(?<![.:/-])")
_WORD = re.compile(r"[^\W_]+")
_LONGEST = 500
"""How much of the arguments after a name in a text is compared."""
_BRACKETS = re.compile(
    rf"\(([^()]{{1,{_LONGEST}}})|[^{{}}.\n]{{0,40}}\s{{0,20}}\{{([^{{}}]{{1,{_LONGEST}}})"
)
_RESULT_KEY = re.compile("result|output|response|observation|return", re.I)
_OFFER_KEY = re.compile("tools|functions|intent|label|tags?$", re.I)
_THOUGHT_KEY = re.compile("think|thought|reasoning|descri|prompt|instruction|summary", re.I)
_TYPES = ("str", "string", "int", "integer", "float", "number", "bool", "boolean", "object")
_ENVELOPE_KEYS = frozenset(("id", "name", "type", "role", "status", "content", "input", "text"))


@dataclass(frozen=True)
class ToolNames:
    """The tools to look for."""

    stems: Collection[str] = ()
    """Pieces of text, of which each name holds one. They make the search quick."""
    arguments_of: Callable[[str], Collection[str] | None] = lambda _: None
    """The arguments that a tool is known to take. None for a name that does not matter."""

    def may_be_in(self, text: str) -> bool:
        return any(map(text.__contains__, self.stems))


class Mention(NamedTuple):
    """A tool's name and what stands around it."""

    tool: str
    key: str
    """The outermost key above it."""
    beside: Json | str
    """The object that has the name among its values, or the text that follows the name."""
    is_setting: bool = False
    """Whether it stands where tools are offered or a run is described."""
    outer: Sequence[Any] = ()
    """The values of the object around `beside`, where the call's id may be."""
    is_enough: bool = False
    """Whether the name alone shows a call, as it does in a span of which nothing else is read."""


def mentions_in(value: Any, names: ToolNames) -> list[Mention]:
    """Each place in a JSON value that names one of the tools."""
    found: list[Mention] = []
    stack: list[tuple[Any, str, bool, Json]] = [(value, "", True, {})] if names.stems else []
    while stack:
        value, top, is_setting, outer = stack.pop()
        if isinstance(value, list):
            if len(value) <= 4 and {str, dict} <= {*map(type, value)}:  # ["refund", {"id": 7}]
                stack.append(({str(n): v for n, v in enumerate(value)}, top, is_setting, outer))
            else:
                stack += [
                    (v, top, bool(top) and is_setting, {}) for v in filterfalse(is_plain, value)
                ]
        elif isinstance(value, dict):
            for key, inner in value.items():
                if (
                    not inner
                    or not isinstance(inner, (str, list, dict))
                    or _is_expected(key, value)
                ):
                    continue
                if isinstance(inner, dict) and _is_name(key, names):
                    found.append(Mention(key, top or key, {"arguments": inner}, is_setting=True))
                if not isinstance(inner, str):
                    is_below = bool(SETTINGS.fullmatch(key) or _OFFER_KEY.search(key))
                    stack.append((inner, top or key, is_below or (bool(top) and is_setting), value))
                elif _is_name(inner, names):
                    scalars = [v for v in outer.values() if isinstance(v, str)]
                    found.append(Mention(inner, top or key, value, is_setting, scalars))
                elif not _THOUGHT_KEY.search(key):
                    stack.append((inner, top or key, bool(top) and is_setting, value))
        elif isinstance(value, str) and names.may_be_in(value):
            if isinstance(data := read_result(value).value, dict | list):
                stack.append((data, top, is_setting, outer))
            else:
                found += mentions_in_text(value, names, top)
    return found


def mentions_in_text(text: str, names: ToolNames, key: str = "") -> Iterator[Mention]:
    """Each word that names one of the tools, with the text that follows it."""
    for word in _NAME.finditer(text):
        if _is_name(word[0], names):
            yield Mention(word[0], key, text[word.end() : word.end() + _LONGEST + 100])


def unjudged_calls(
    mentions: Sequence[Mention], steps: Iterable[Step], names: ToolNames, place: Place
) -> Iterator[UnjudgedCall]:
    """The calls among a record's mentions, given all the steps that were read from it."""
    if not mentions:
        return
    read = ReadCalls(list(steps), names)
    new = (m for m in mentions if read.lacks(m) and not read.has_text_of(m))
    for mention in {canonical([m.tool, m.beside]): m for m in new}.values():
        where = f'under "{mention.key[:40]}"' if mention.key else "in the log"
        why = f"stands beside arguments or a result {where}, where no call is read"
        yield UnjudgedCall.of(mention.tool, why, place)


class _ToolCalls:
    """The calls to one tool that were read."""

    def __init__(self) -> None:
        self.arguments: dict[str, set[str]] = {}
        """Their arguments in canonical form, each with the words in it."""
        self.keys: set[str] = set()
        self.ids: set[str] = set()

    def add(self, call: Step) -> None:
        value = read_result(call.text).value
        plain = (f"{path[-1:]} {leaf}" for path, leaf in leaves(value))
        self.arguments[canonical(value)] = _words(" ".join([canonical(value), *plain]))
        self.keys.update(as_object(value))
        self.ids.update(filter(None, [call.id]))

    def agree_with(self, text: str) -> bool:
        return text in self.arguments or any(arguments_agree(text, own) for own in self.arguments)

    def have_id_like(self, text: str) -> bool:
        return any(
            abs(len(text) - len(id)) <= 1 and text.startswith(id[: min(5, (len(id) + 1) // 2)])
            for id in self.ids
        )


class ReadCalls:
    """What the readers took from one conversation, against which a mention is checked."""

    def __init__(self, steps: Sequence[Step], names: ToolNames) -> None:
        self._steps, self._names = steps, names
        self._ids = {step.id for step in steps}
        self._unread = {_bare(step.tool or "") for step in steps if step.kind == "unread"}
        self._calls: dict[str, _ToolCalls] = defaultdict(_ToolCalls)
        for step in steps:
            if step.kind == "call" and names.may_be_in(step.tool or ""):
                self._calls[_bare(step.tool or "")].add(step)

    def lacks(self, mention: Mention) -> bool:
        """Whether it is a call, and none of those that were read or reported as unread."""
        if not self._unread.isdisjoint(("", tool := _bare(mention.tool))):
            return False
        calls = self._calls[tool]
        keys = calls.keys.union(self._names.arguments_of(mention.tool) or ())
        if isinstance(mention.beside, str):
            words = _words(_arguments_in(mention.beside, keys)) - _words(" ".join(keys))
            return bool(words) and not any(map(words.issubset, calls.arguments.values()))
        return not _is_definition(mention.beside) and self._lacks_object(mention, calls, keys)

    def has_text_of(self, mention: Mention) -> bool:
        """Whether it lies inside a message, a call's arguments or a result."""
        if isinstance(mention.beside, str):
            return any(mention.beside[:80] in text for text in self._texts)
        inner = mention.beside["arguments"] if [*mention.beside] == ["arguments"] else None
        return not self._objects.isdisjoint(map(canonical, (mention.beside, inner)))

    def _lacks_object(self, mention: Mention, calls: _ToolCalls, keys: set[str]) -> bool:
        fields = as_object(mention.beside)
        values = (read_result(v).value if isinstance(v, str) else v for v in fields.values())
        near = [value for value in values if isinstance(value, dict)]
        inside = [part for value in near for _, part in walk(value, max_depth=1)]
        given = [part for part in inside if keys.intersection(as_object(part))]
        ids = {value for value in (*fields.values(), *mention.outer) if isinstance(value, str)}
        is_about_read_call = not ids.isdisjoint(self._ids)
        # A note on a call, such as a hook's, may have keys of its own that are like its arguments.
        if not (given or is_about_read_call) and (flat := (keys - _ENVELOPE_KEYS) & fields.keys()):
            given = [{key: fields[key] for key in flat}]
        if not calls.arguments:
            has_result = any(_RESULT_KEY.search(key) and fields[key] for key in fields)
            is_likely = has_result or bool(near) or mention.is_enough
            return bool(given) or (is_likely and not mention.is_setting)
        texts = list(map(canonical, given))
        if not any(map(calls.agree_with, texts)):
            return bool(texts) and not self._returned.issuperset(texts)
        # It is a copy, unless it has an id of its own.
        return not is_about_read_call and any(map(calls.have_id_like, ids))

    @cached_property
    def _texts(self) -> list[str]:
        """Each step's text, and every text inside those that are data."""
        inner = (part for value in self._data for _, part in walk(value) if isinstance(part, str))
        return [*(step.text for step in self._steps), *inner]

    @cached_property
    def _objects(self) -> set[str]:
        return _objects_in(self._data)

    @cached_property
    def _returned(self) -> set[str]:
        pairs = zip(self._steps, self._data, strict=True)
        return _objects_in(value for step, value in pairs if step.kind == "result")

    @cached_property
    def _data(self) -> list[Any]:
        return [read_result(step.text).value for step in self._steps]


def _objects_in(values: Iterable[Any]) -> set[str]:
    parts = (part for value in values for _, part in walk(value))
    return {canonical(part) for part in parts if isinstance(part, dict)}


def _is_name(text: str, names: ToolNames) -> bool:
    if len(text) > 200 or not names.may_be_in(text) or not _NAME.fullmatch(text):
        return False
    return names.arguments_of(text) is not None


def _is_expected(key: str, holder: Json) -> bool:
    """Whether the key holds what should have happened. Beside a reward, `info` does."""
    return bool(EXPECTED.search(key)) or (key == "info" and "reward" in holder)


def _is_definition(fields: Json) -> bool:
    """Whether it describes a tool: it says what that is for, or what its arguments may be."""
    for schema in (fields, *map(as_object, fields.values())):
        if "properties" in schema or (schema is fields and "description" in schema):
            return True
        kinds = (as_object(value).get("type", value) for value in schema.values())
        if schema and all(kind in _TYPES for kind in kinds):
            return True
    return False


def _arguments_in(text: str, keys: Collection[str]) -> str:
    """The arguments with which the text after a name begins, if it does."""
    if "descri" in text[:40].lower():
        return ""
    if found := _BRACKETS.match(text):
        inside = found[1] or found[2]
        has_value = found[1] and re.match(r"""\s*(["'\d{]|\w+\s*=)""", inside)
        if has_value or (any(key in inside for key in keys) if keys else ":" in inside):
            return inside
    pairs = (
        re.match(rf"[^.]{{0,40}}?\b({re.escape(k)}\W?\s*[:=>]\W{{0,3}}[\w-]+)", text) for k in keys
    )
    return " ".join(pair[1] for pair in pairs if pair)


def _words(text: str) -> set[str]:
    """Of a long text, without the last, which may be cut."""
    words = _WORD.findall(text.lower())
    return {*(words[:-1] if len(text) == _LONGEST else words)} - {"none", "null"}


def _bare(tool: str) -> str:
    return re.split(r"__|[.:/]", tool)[-1]
