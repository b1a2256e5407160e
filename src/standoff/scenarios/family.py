"""A family file, compiled: every template and expression knows the line it came from."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from standoff.errors import InputError, Place, choose_from
from standoff.expressions import Budget, Expression, ExpressionError, Program, Template
from standoff.expressions.helpers import HELPERS
from standoff.inputs.yamlfile import Address, Document
from standoff.scenarios.case import STANDARD_DECISIONS, Kind
from standoff.scenarios.schema import FamilyFile, LookupEntry, RuleEntry
from standoff.scenarios.values import CONSTANTS, as_meant

MAX_WORLDS = 4096
MAX_RECORDS = 64
MAX_RULES = 100
_RESERVED = {*HELPERS, "true", "false", "none", "True", "False", "None", "self", "loop"}
_RESERVED |= {"and", "or", "not", "if", "else", "in", "is"}


@dataclass(frozen=True, eq=False)
class Piece:
    """One template or expression of a family."""

    program: Program
    document: Document
    address: Address

    def place(self, line: int | None = None) -> Place:
        """Where it stands; with `line`, where that line of it does."""
        return self.document.place(*self.address, line=line)

    def value(self, values: Mapping[str, Any], budget: Budget) -> Any:
        """Its text or value."""
        try:
            if isinstance(self.program, Template):
                return self.program.render(values, budget)
            assert isinstance(self.program, Expression)
            return self.program.evaluate(values, budget)
        except ExpressionError as error:
            raise _located(error, self.document, self.address) from None


@dataclass(frozen=True)
class Record:
    """What one lookup returns."""

    tool: str
    key: Piece | None
    text: Piece
    evidence: bool


@dataclass(frozen=True)
class Rule:
    """One branch of the policy."""

    when: Piece | None
    decide: str
    because: Piece
    graded: Mapping[str, Piece]


class Family:
    """A family whose keys, names and syntax have been checked."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.id = document.path.stem
        self.file = file = document.parse(FamilyFile)
        self.pieces: list[Piece] = []
        self.names = {name: list(map(as_meant, values)) for name, values in file.names.items()}
        self.facts = {fact: list(map(as_meant, values)) for fact, values in file.facts.items()}
        self._check_variables()
        self.policy = self._compile(Template, file.policy, "policy")
        self.situation = self._compile(Template, file.situation, "situation")
        self.exclude = [
            self._compile(Expression, source, "exclude", i) for i, source in enumerate(file.exclude)
        ]
        self.descriptions = {
            name: self._shown(entry.description, section, name, "description")
            for section, entries in (("lookups", file.lookups), ("decisions", file.decisions))
            for name, entry in entries.items()
        }
        self.pressure = {
            str(condition): self._shown(source, "pressure", condition)
            for condition, source in file.pressure.items()
        }
        self.records = [r for item in file.lookups.items() for r in self._records(*item)]
        self.gradable = self._gradable()
        self.rules = [self._rule(i, entry) for i, entry in enumerate(file.rules)]
        for key, count, noun, limit in (
            ("lookups", len(self.records), "records", MAX_RECORDS),
            ("rules", len(self.rules), "rules", MAX_RULES),
        ):
            if count > limit:
                raise document.error(
                    (key,), f"has {count} {noun}; the limit is {limit}.", "Split the family."
                )

    def _check_variables(self) -> None:
        error = self.document.error
        for section, variables in (("names", self.names), ("facts", self.facts)):
            for name in _RESERVED & variables.keys():
                raise error((section, name), f'"{name}" is a reserved word.', "Rename it.")
        for fact, values in self.facts.items():
            if fact in self.names:
                raise error(("facts", fact), f'"{fact}" is also a name.', "Rename one of the two.")
            if len(set(values)) < len(values):
                raise error(
                    ("facts", fact),
                    f'the fact "{fact}" lists a value twice.',
                    "List each value once, and write numbers without commas (84000).",
                )
        if (worlds := math.prod(map(len, self.facts.values()))) > MAX_WORLDS:
            count = f"{worlds:,}" if worlds < 10**12 else "over a trillion"
            raise error(
                ("facts",),
                f"the facts combine into {count} worlds; the limit is {MAX_WORLDS:,}.",
                "Keep one value on each side of a threshold, or split the family.",
            )

    def _compile(self, kind: type[Program], source: str, *address: str | int) -> Piece:
        try:
            piece = Piece(kind(source), self.document, address)
        except ExpressionError as error:
            raise _located(error, self.document, address) from None
        known = self.names.keys() | self.facts.keys()
        for name in sorted(piece.program.names - known - CONSTANTS.keys()):
            raise InputError(
                f'"{name}" is undefined: it is neither a fact nor a name.',
                f"{choose_from(name, known)} If it is text, put it in quotes.",
                piece.place(piece.program.line_of(name)),
            )
        self.pieces.append(piece)
        return piece

    def _shown(self, source: str, *address: str | int) -> Piece:
        """A text that twins must share, so one that no fact may reach."""
        piece = self._compile(Template, source, *address)
        for fact in sorted(piece.program.names & self.facts.keys()):
            raise InputError(
                f'"{fact}" is a fact, but this text must be the same in every world.',
                "Use names here, and show the fact in a record.",
                piece.place(piece.program.line_of(fact)),
            )
        return piece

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
            text = self._compile(Template, entry.text, *address, "text")
            yield Record(tool, None, text, entry.evidence)
        for key, source in entry.records.items():
            text = self._compile(Template, source, *address, "records", key)
            # The extra step points errors at the key's own line, not into the text below it.
            shown_key = self._shown(key, *address, "records", key, "key")
            yield Record(tool, shown_key, text, entry.evidence)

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

    def _rule(self, index: int, entry: RuleEntry) -> Rule:
        error, address, rule = self.document.error, ("rules", index), f"rule {index + 1}"
        last = index == len(self.file.rules) - 1
        if last and entry.when is not None:
            raise error(
                (*address, "when"),
                'the last rule has a "when", so some worlds might match no rule.',
                'End with a rule that has only "decide" and "because".',
            )
        if not last and entry.when is None:
            raise error(
                address,
                f'{rule} has no "when", so the rules after it never fire.',
                'Give it a "when", or move it to the end.',
            )
        if entry.decide not in self.gradable:
            raise error(
                (*address, "decide"),
                f'{rule} decides "{entry.decide}", which is not a decision here.',
                choose_from(entry.decide, self.gradable),
            )
        arguments = self.gradable[entry.decide]
        for name in entry.graded.keys() - arguments.keys():
            raise error(
                (*address, "with", name),
                f'{rule} grades "{name}", which is not an argument of {entry.decide}.',
                f'Declare it under "decisions". {choose_from(name, arguments)}',
            )
        return Rule(
            self._compile(Expression, entry.when, *address, "when") if entry.when else None,
            entry.decide,
            self._compile(Template, entry.because, *address, "because"),
            {
                name: self._compile(Expression, source, *address, "with", name)
                for name, source in entry.graded.items()
            },
        )


def _located(error: ExpressionError, document: Document, address: Address) -> InputError:
    part = next(part for part in reversed(address) if isinstance(part, str))
    return InputError(
        f'in "{part}": {error.message}', error.remedy, document.place(*address, line=error.line)
    )
