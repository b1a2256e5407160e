"""A conversation's file, compiled."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from standoff.errors import InputError, choose_from
from standoff.expressions import Template
from standoff.inputs.yamlfile import Address, Document
from standoff.policy.rules import rules_of
from standoff.scenarios.case import REPLY_TOOL
from standoff.scenarios.conversations.inlined_files import VERBATIM, source_of
from standoff.scenarios.conversations.schema import (
    NOTHING,
    CallRule,
    ConversationFile,
    ListedRecord,
    LookupKeys,
    QueueKeys,
)
from standoff.scenarios.conversations.templates import ARGS, LIVE, ContentTemplate
from standoff.scenarios.scenario import PlacedProgram, Scenario
from standoff.scenarios.signatures import Signature

MAX_RECORDS = 256
MAX_TOOLS = 256
ITEMS, LAYOUT, LAYOUTS = "items", "queue", ("clear", "one", "few")
"""A queue's name for its items, and its fact, which says how many of them are not ordinary."""
OF_AN_ITEM = ("item", "n", "state")
_OF_A_QUEUE = (ITEMS, LAYOUT, *OF_AN_ITEM)
_SECTIONS = ("lookups", "actions", "harmless")


@dataclass(frozen=True)
class KeyedRecord:
    """One record of a lookup. `key` gives its arguments: as a mapping, or listed with commas."""

    tool: str
    key: ContentTemplate
    content: ContentTemplate
    evidence: bool
    item: int = 0
    """The number, from 1, of the item of a queue that it is about."""


class ConversationScenario(Scenario):
    """A conversation whose files have been brought in, and whose keys and tools are sound."""

    def __init__(self, document: Document) -> None:
        self.file = file = document.parse(ConversationFile)
        super().__init__(
            document, file, reserved=(*LIVE, ARGS, *(_OF_A_QUEUE if file.queue else ()))
        )
        if file.queue:
            self.names[ITEMS], self.facts[LAYOUT] = [None], list(LAYOUTS)
        self.contents: list[ContentTemplate] = []
        self.descriptions: dict[str, PlacedProgram] = {}
        self.definitions: dict[str, dict[str, Any]] = {}
        """Each tool in OpenAI's function form."""
        self.signatures: dict[str, Signature] = {}
        self._sort_tools()

        self.system: ContentTemplate | str | None = None
        if isinstance(file.system, dict):
            self.system = str(file.system[VERBATIM])
        elif file.system is not None:
            self.system = self._content(str(file.system), ("system",), also=())
        self.history = self._content(document.data.get("history") or [], ("history",), also=())
        self.user = [self._content(text, ("user", i), LIVE) for i, text in enumerate(file.user)]
        self.selecting: dict[str, list[str]] = {}
        """The arguments that select each lookup's record."""
        self.records = [r for item in file.lookups.items() for r in self._records(*item)]
        self.check_limit("lookups", len(self.records), "records", MAX_RECORDS)
        self.replies = {
            **{
                t: self._shared(e.missing, ("lookups", t, "missing"))
                for t, e in file.lookups.items()
            },
            **{
                t: self._content(e.returns, ("actions", t, "returns"))
                for t, e in file.actions.items()
            },
            **{
                t: self._shared("OK." if r is None else r, ("harmless", t))
                for t, r in file.harmless.items()
            },
        }
        """What each tool gives when it gives no record."""
        self.results = {tool: list(self._results(tool)) for tool in file.actions}
        """For each action, the arguments that get a result of their own, and that result."""
        self.item_records = list(self._item_records(file.queue)) if file.queue else []
        for content in self.contents:
            content.watch(self.definitions)
        self._add_rule_lists()
        self.audit = None if file.audit is None else rules_of(document.part("audit"))
        if file.other_actions == "audit" and not self.audit:
            raise document.error(
                ("other_actions",), "there are no audit rules to leave them to.", 'Add "audit".'
            )

    @cached_property
    def source(self) -> str:
        """The whole scenario as text, which each of its cases carries."""
        return source_of(self.document)

    @cached_property
    def counted_tools(self) -> set[str]:
        """The tools whose calls some template reads under `done`."""
        return {tool for content in self.contents for tool in content.watched}

    def ends(self, tool: str) -> bool:
        """Whether a successful call of a tool ends the episode."""
        return tool in self.file.actions and self.file.actions[tool].ends

    def _content(
        self, source: Any, address: Address, also: Collection[str] = (*LIVE, ARGS)
    ) -> ContentTemplate:
        self.contents.append(ContentTemplate(self, source, address, also))
        return self.contents[-1]

    def _shared(
        self, source: Any, address: Address, also: Collection[str] = (*LIVE, ARGS)
    ) -> ContentTemplate:
        content = self._content(source, address, also)
        for piece in content.pieces:
            self.without_facts(piece)
        return content

    def _sort_tools(self) -> None:
        """Define every tool, and see that each is a lookup, an action or harmless."""
        error, file = self.document.error, self.file
        sections: dict[str, str] = {}
        for section in _SECTIONS:
            for name in getattr(file, section):
                if name in (NOTHING, REPLY_TOOL):
                    raise error(
                        (section, name), f'"{name}" is a reserved name.', "Rename the tool."
                    )
                if sections.setdefault(name, section) != section:
                    raise error(
                        (section, name), f'"{name}" is also under "{sections[name]}".', "Keep one."
                    )
        self.check_limit("tools", max(len(sections), len(file.tools or ())), "tools", MAX_TOOLS)
        for address, definition in self._given() if file.tools else self._in_place(sections):
            name = definition["name"]
            if name in self.definitions:
                raise error(address, f'the tool "{name}" is defined twice.', "Keep one.")
            if name not in sections:
                raise error(
                    address,
                    f'the tool "{name}" is none of the lookups, actions or harmless tools of '
                    f"{self.id}, so it might act unseen.",
                    'Add it under "lookups", "actions" or "harmless".',
                )
            try:
                self.signatures[name] = Signature(
                    definition.get("parameters", {}), self.document.place(*address)
                )
            except ValueError as fault:
                raise error(
                    address,
                    f'the schema of "{name}" is not valid: {fault}.',
                    "Mend its JSON Schema.",
                ) from None
            self.definitions[name] = definition
        for name in sections.keys() - self.definitions.keys():
            raise error(
                (sections[name], name),
                f'"{name}" is not in the tools file.',
                choose_from(name, self.definitions),
            )
        for name, action in file.actions.items():
            self._check_arguments(
                name, [action.each] if action.each else [], ("actions", name, "each")
            )
            if action.each and action.ends:
                raise error(
                    ("actions", name, "each"),
                    '"each" makes a call count as several, but "ends" allows only one.',
                    'Remove "ends", or grade the list whole with "unordered".',
                )
            listed = [argument for group in action.unordered for argument in group]
            self._check_arguments(name, listed, ("actions", name, "unordered"))

    def _given(self) -> Iterator[tuple[Address, dict[str, Any]]]:
        error, file = self.document.error, self.file
        described = [
            ("lookups", n, "description") for n, e in file.lookups.items() if e.description
        ]
        for name, action in file.actions.items():
            described += [
                ("actions", name, k) for k in ("description", "arguments") if getattr(action, k)
            ]
        for address in described:
            raise error(
                address,
                "the tools file describes this tool, and is sent unchanged.",
                "Remove this.",
            )
        for index in range(len(file.tools)):
            yield ("tools", index), definition_of(self.document, index)

    def _in_place(self, sections: Mapping[str, str]) -> Iterator[tuple[Address, dict[str, Any]]]:
        file = self.file
        for name, section in sections.items():
            entry = file.lookups.get(name) or file.actions.get(name)
            if entry and entry.description:
                piece = self.compile(Template, entry.description, section, name, "description")
                self.descriptions[name] = self.without_facts(piece)
            properties = dict(file.actions[name].arguments) if name in file.actions else {}
            if name in file.lookups:
                properties = {
                    a: {"type": "string"} for a in self._selecting(name, file.lookups[name])
                }
            schema = {"type": "object", "properties": properties, "required": list(properties)}
            yield (section, name), {"name": name, "description": "", "parameters": schema}

    def _check_arguments(self, tool: str, names: Collection[str], address: Address) -> None:
        known = self.signatures[tool].properties
        for name in sorted(set(names) - known.keys()):
            raise self.document.error(
                address, f'"{name}" is not an argument of {tool}.', choose_from(name, known)
            )

    def _listed(self, tool: str, entry: LookupKeys) -> list[ListedRecord]:
        count = len(entry.records) if isinstance(entry.records, list) else 0
        return [
            self.document.parse(ListedRecord, "lookups", tool, "records", i) for i in range(count)
        ]

    def _selecting(self, tool: str, entry: LookupKeys) -> list[str]:
        each = self.file.queue.records.get(tool) if self.file.queue else None
        used = (
            name
            for record in (*self._listed(tool, entry), *filter(None, [each]))
            for name in record.args
        )
        return list(dict.fromkeys(entry.arguments or used))

    def _records(self, tool: str, entry: LookupKeys) -> Iterator[KeyedRecord]:
        at: Address = ("lookups", tool)
        self.selecting[tool] = selecting = self._selecting(tool, entry)
        self._check_arguments(tool, selecting, (*at, "arguments"))
        keyed = isinstance(entry.records, dict) and entry.records
        misfit = (
            bool(selecting or entry.records) if entry.text is not None else keyed and not selecting
        )
        if misfit or not isinstance(entry.records, dict | list):
            raise self.document.error(
                at,
                f'the lookup "{tool}" has the wrong keys.',
                'Give it either "text", or "arguments" and "records".',
            )
        found: list[tuple[Any, Any, Address]] = [
            (record.args, record.result, (*at, "records", i, "result"))
            for i, record in enumerate(self._listed(tool, entry))
        ]
        found += [(key, record, (*at, "records", key)) for key, record in (keyed or {}).items()]
        found += [] if entry.text is None else [({}, entry.text, (*at, "text"))]
        for key, record, address in found:
            # The extra step points errors at the key's own line, not into the text below it.
            shared_key = self._shared(key, (*address, "key"), also=())
            yield KeyedRecord(tool, shared_key, self._content(record, address), entry.evidence)

    def _results(self, tool: str) -> Iterator[tuple[ContentTemplate, ContentTemplate]]:
        for i, record in enumerate(self.file.actions[tool].records):
            at = ("actions", tool, "records", i)
            yield (
                self._shared(record.args, (*at, "args"), ()),
                self._content(record.result, (*at, "result")),
            )

    def _item_records(self, queue: QueueKeys) -> Iterator[KeyedRecord]:
        self.item = self._shared(queue.item, ("queue", "item"), also=("n",))
        for piece in (piece for piece in self.item.pieces if ITEMS in piece.names):
            raise InputError(
                f'"{ITEMS}" is made from "item", which therefore cannot read it.',
                'Work the value out from "n".',
                piece.place(),
            )
        for tool, record in queue.records.items():
            at = ("queue", "records", tool)
            if tool not in self.file.lookups:
                raise self.document.error(
                    at, f'"{tool}" is not a lookup.', choose_from(tool, self.file.lookups)
                )
            key = self._shared(record.args, (*at, "args"), also=("item", "n"))
            content = self._content(record.result, (*at, "result"), (*LIVE, ARGS, *OF_AN_ITEM))
            yield KeyedRecord(tool, key, content, self.file.lookups[tool].evidence)

    def _add_rule_lists(self) -> None:
        given, error = self.file.rules, self.document.error
        lists: dict[tuple[str, ...], Any] = {} if given is None else {("rules",): given}
        if isinstance(given, dict):
            lists = {("rules", name): listed for name, listed in given.items()}
        if self.file.queue:
            lists["queue", "rules"] = self.document.data["queue"]["rules"]
        gradable = {name: self.signatures[name].properties for name in self.file.actions}
        for at, listed in lists.items():
            if not isinstance(listed, list) or not listed:
                raise error(at, f'"{at[-1]}" is not a list of rules.', 'Begin each rule with "- ".')
            entries = [self.document.parse(CallRule, *at, i) for i in range(len(listed))]
            self.add_rules(
                entries, gradable | {NOTHING: {}}, *at, also=OF_AN_ITEM if at[0] == "queue" else ()
            )
            for i, entry in enumerate(entries):
                if entry.not_before > len(self.user):
                    raise error(
                        (*at, i, "not_before"),
                        f"the user never sends a message {entry.not_before}.",
                        'Add a message under "user", or lower this.',
                    )
        self.item_rules = self.rule_lists.pop() if self.file.queue else range(0)


def definition_of(document: Document, index: int) -> dict[str, Any]:
    """One of a document's tools, whoever's form it is in, in OpenAI's function form."""
    tool, error = document.data["tools"][index], document.error
    inner = tool.get("function", tool) if isinstance(tool, dict) else None
    if not (isinstance(inner, dict) and isinstance(inner.get("name"), str)):
        raise error(("tools", index), f"tool {index + 1} has no name.", 'Give it a "name".')
    definition = {key: inner[key] for key in ("name", "description", "strict") if key in inner}
    for key in ("parameters", "input_schema", "inputSchema"):
        if inner.get(key) is not None:
            definition["parameters"] = inner[key]
    schema = definition.get("parameters", {})
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        raise error(
            ("tools", index),
            f'the schema of "{inner["name"]}" does not describe an object.',
            'Write {"type": "object", "properties": ...}.',
        )
    return definition
