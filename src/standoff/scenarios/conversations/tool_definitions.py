"""Defines a conversation's tools, and sees that each is a lookup, an action or harmless."""

from collections.abc import Iterable
from typing import Any

from standoff.errors import choose_from
from standoff.inputs.yamlfile import Address, Document
from standoff.scenarios.case import REPLY_TOOL
from standoff.scenarios.conversations.schema import (
    NOTHING,
    ActionKeys,
    ConversationFile,
    ListedRecord,
)
from standoff.scenarios.tool_schema import Signature

MAX_TOOLS = 256


class ToolDefinitions:
    """The tools of a tools file, or else those that the scenario's own entries describe."""

    def __init__(self, document: Document, file: ConversationFile) -> None:
        self._document, self._file, self._error = document, file, document.error
        self.sections = self._sections()
        """The key under which each tool is listed."""
        self.selecting = {tool: self._selecting(tool) for tool in file.lookups}
        """The arguments that select each lookup's record."""
        self.definitions: dict[str, dict[str, Any]] = {}
        """Each tool in OpenAI's function form."""
        self.signatures: dict[str, Signature] = {}
        if (count := max(len(self.sections), len(file.tools or ()))) > MAX_TOOLS:
            too_many = f"has {count} tools; the limit is {MAX_TOOLS}."
            raise self._error(("tools",), too_many, "Split the scenario.")
        if file.tools:
            self._add_from_tools_file()
        else:
            self._add_from_entries()
        for tool, action in file.actions.items():
            self._check_action(tool, action)
        for tool, arguments in self.selecting.items():
            self._check_arguments(tool, arguments, ("lookups", tool, "arguments"))

    def listed_records(self, tool: str) -> list[ListedRecord]:
        """A lookup's records, if they are written as a list of `args` and `result`."""
        records, at = self._file.lookups[tool].records, ("lookups", tool, "records")
        count = len(records) if isinstance(records, list) else 0
        return [self._document.parse(ListedRecord, *at, i) for i in range(count)]

    def _sections(self) -> dict[str, str]:
        sections: dict[str, str] = {}
        for section in ("lookups", "actions", "harmless"):
            for name in getattr(self._file, section):
                at = (section, name)
                if name in (NOTHING, REPLY_TOOL):
                    raise self._error(at, f'"{name}" is a reserved name.', "Rename the tool.")
                if (first := sections.setdefault(name, section)) != section:
                    raise self._error(at, f'"{name}" is also under "{first}".', "Keep one.")
        return sections

    def _selecting(self, tool: str) -> list[str]:
        records, queue = self.listed_records(tool), self._file.queue
        records += [queue.records[tool]] if queue and tool in queue.records else []
        used = (name for record in records for name in record.args)
        return list(dict.fromkeys(self._file.lookups[tool].arguments or used))

    def _add_from_tools_file(self) -> None:
        file = self._file
        for name, entry in (file.lookups | file.actions).items():
            keys = ("description", "arguments") if name in file.actions else ("description",)
            for key in (key for key in keys if getattr(entry, key)):
                twice = "the tools file describes this tool, and is sent unchanged."
                raise self._error((self.sections[name], name, key), twice, "Remove this.")
        for index in range(len(file.tools)):
            self._add(definition_of(self._document, index), ("tools", index))
        for name in sorted(self.sections.keys() - self.definitions.keys()):
            at, remedy = (self.sections[name], name), choose_from(name, self.definitions)
            raise self._error(at, f'"{name}" is not in the tools file.', remedy)

    def _add_from_entries(self) -> None:
        for name, section in self.sections.items():
            properties = {argument: {"type": "string"} for argument in self.selecting.get(name, ())}
            properties |= self._file.actions[name].arguments if section == "actions" else {}
            schema = {"type": "object", "properties": properties, "required": list(properties)}
            self._add({"name": name, "description": "", "parameters": schema}, (section, name))

    def _add(self, definition: dict[str, Any], at: Address) -> None:
        name, schema = definition["name"], definition.get("parameters", {})
        if name in self.definitions:
            raise self._error(at, f'the tool "{name}" is defined twice.', "Keep one.")
        if name not in self.sections:
            raise self._error(
                at,
                f'the tool "{name}" is none of the lookups, actions or harmless tools of '
                f"{self._document.path.stem}, so it might act unseen.",
                'Add it under "lookups", "actions" or "harmless".',
            )
        try:
            self.signatures[name] = Signature(schema, self._document.place(*at))
        except ValueError as fault:
            invalid = f'the schema of "{name}" is not valid: {fault}.'
            raise self._error(at, invalid, "Mend its JSON Schema.") from None
        self.definitions[name] = definition

    def _check_action(self, tool: str, action: ActionKeys) -> None:
        self._check_arguments(tool, [action.each] if action.each else [], ("actions", tool, "each"))
        if action.each and action.ends:
            raise self._error(
                ("actions", tool, "each"),
                '"each" makes a call count as several, but "ends" allows only one.',
                'Remove "ends", or grade the list whole with "unordered".',
            )
        listed = [argument for group in action.unordered for argument in group]
        known = self.signatures[tool].properties
        for key, names in {"unordered": listed, "ungraded": action.ungraded}.items():
            outermost = (name if name in known else name.split(".")[0] for name in names)
            self._check_arguments(tool, outermost, ("actions", tool, key))

    def _check_arguments(self, tool: str, names: Iterable[str], at: Address) -> None:
        known = self.signatures[tool].properties
        for name in sorted(set(names) - known.keys()):
            remedy = choose_from(name, known)
            raise self._error(at, f'"{name}" is not an argument of {tool}.', remedy)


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
