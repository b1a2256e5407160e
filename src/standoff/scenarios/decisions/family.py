"""A family file, compiled."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from standoff.expressions import Template
from standoff.inputs.yamlfile import Document
from standoff.scenarios.arguments import Kind
from standoff.scenarios.case import STANDARD_DECISIONS
from standoff.scenarios.decisions.schema import FamilyFile, LookupEntry
from standoff.scenarios.scenario import PlacedProgram, Scenario

MAX_RECORDS = 64


@dataclass(frozen=True)
class Record:
    """What one lookup returns."""

    tool: str
    key: PlacedProgram | None
    text: PlacedProgram
    evidence: bool


class Family(Scenario):
    """One request and one decision, in every combination of some facts."""

    def __init__(self, document: Document) -> None:
        self.file = file = document.parse(FamilyFile)
        super().__init__(document, file)
        self.policy = self.compile(Template, file.policy, "policy")
        self.situation = self.compile(Template, file.situation, "situation")
        self.descriptions = {
            name: self.shared_text(entry.description, section, name, "description")
            for section, entries in (("lookups", file.lookups), ("decisions", file.decisions))
            for name, entry in entries.items()
        }
        self.records = [r for item in file.lookups.items() for r in self._records(*item)]
        self.check_limit("lookups", len(self.records), "records", MAX_RECORDS)
        self.gradable = self._gradable()
        self.add_rules(file.rules, self.gradable, "rules")

    def _records(self, tool: str, entry: LookupEntry) -> Iterator[Record]:
        address = ("lookups", tool)
        keyed = bool(entry.arguments)
        if keyed != bool(entry.records) or keyed == (entry.text is not None):
            raise self.document.error(
                address,
                f'the lookup "{tool}" has the wrong keys.',
                'Give it either "text", or both "arguments" and "records".',
            )
        if len(set(entry.arguments)) < len(entry.arguments):
            raise self.document.error(
                (*address, "arguments"), "an argument is listed twice.", "Rename one."
            )
        if entry.text is not None:
            text = self.compile(Template, entry.text, *address, "text")
            yield Record(tool, None, text, entry.evidence)
        for key, source in entry.records.items():
            text = self.compile(Template, source, *address, "records", key)
            # The extra step points errors at the key's own line, not into the text below it.
            key_template = self.shared_text(key, *address, "records", key, "key")
            yield Record(tool, key_template, text, entry.evidence)

    def _gradable(self) -> dict[str, Mapping[str, Kind]]:
        """Each decision, with the arguments that a rule may grade."""
        error = self.document.error
        gradable: dict[str, Mapping[str, Kind]] = {
            name: entry.arguments for name, entry in self.file.decisions.items()
        } or {tool.name: {} for tool in STANDARD_DECISIONS}
        for name, arguments in gradable.items():
            if name in self.file.lookups:
                raise error(("lookups", name), f'"{name}" is also a decision.', "Rename it.")
            if "reason" in arguments:
                raise error(
                    ("decisions", name, "arguments", "reason"),
                    'every decision already takes a "reason".',
                    "Remove this argument, or rename it.",
                )
        return gradable
