"""What the files of families and conversations share once compiled: facts, names and rules."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from standoff.errors import InputError, Place, choose_from
from standoff.expressions import Budget, Expression, ExpressionError, Program, Template
from standoff.expressions.functions import FUNCTIONS
from standoff.inputs.yamlfile import Address, Document
from standoff.scenarios.case import tidy
from standoff.scenarios.fact_equality import CONSTANTS, as_meant
from standoff.scenarios.schema import RuleEntry, WorldsFile

MAX_WORLDS = 4096
MAX_RULES = 100
_RESERVED = {*FUNCTIONS, "true", "false", "none", "True", "False", "None", "self", "loop"}
_RESERVED |= {"and", "or", "not", "if", "else", "in", "is"}


class Evaluable(Protocol):
    """Something in a file whose value may depend on the world."""

    @property
    def names(self) -> frozenset[str]:
        """The variables that it reads."""

    def value(self, values: Mapping[str, Any], budget: Budget) -> Any:
        """What it comes to, given the values of those variables."""


@dataclass(frozen=True, eq=False)
class PlacedProgram:
    """A template or an expression, and its place in the file."""

    program: Program
    document: Document
    address: Address

    @property
    def names(self) -> frozenset[str]:
        return self.program.names

    def place(self, line: int | None = None) -> Place:
        """Where it stands; with `line`, where that line of it does."""
        return self.document.place(*self.address, line=line)

    def value(self, values: Mapping[str, Any], budget: Budget) -> Any:
        """A template's text, tidied, or an expression's value."""
        try:
            if isinstance(self.program, Template):
                return tidy(self.program.render(values, budget))
            assert isinstance(self.program, Expression)
            return self.program.evaluate(values, budget)
        except ExpressionError as error:
            raise _located(error, self.document, self.address) from None


@dataclass(frozen=True)
class Rule:
    """One branch of the policy."""

    entry: RuleEntry
    address: Address
    when: PlacedProgram | None
    because: PlacedProgram
    graded: Mapping[str, PlacedProgram]

    @property
    def decide(self) -> str:
        """The tool that it asks for."""
        return self.entry.decide

    def __str__(self) -> str:
        *_, listed, index = self.address
        return f"rule {int(index) + 1}" + (f' of "{listed}"' if self.address[2:] else "")


class Scenario:
    """A file with facts, whose keys, names and syntax have been checked."""

    def __init__(
        self, document: Document, file: WorldsFile, reserved: Collection[str] = ()
    ) -> None:
        self.document = document
        self.id = document.path.stem
        self.pieces: list[PlacedProgram] = []
        self.names = {name: list(map(as_meant, values)) for name, values in file.names.items()}
        self.facts = {fact: list(map(as_meant, values)) for fact, values in file.facts.items()}
        self._check_variables(_RESERVED.union(reserved))
        self.exclude = [
            self.compile(Expression, source, "exclude", i) for i, source in enumerate(file.exclude)
        ]
        self.pressure = {
            str(condition): self.shared_text(source, "pressure", condition)
            for condition, source in file.pressure.items()
        }
        self.rules: list[Rule] = []
        self.rule_lists: list[range] = []
        """Which of the rules belong together. In each list, the first that holds applies."""

    def _check_variables(self, reserved: set[str]) -> None:
        error = self.document.error
        for section, variables in (("names", self.names), ("facts", self.facts)):
            for name in reserved & variables.keys():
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

    def compile(
        self, kind: type[Program], source: str, *address: str | int, also: Collection[str] = ()
    ) -> PlacedProgram:
        """A template or expression that reads only names, facts and those `also` given."""
        try:
            piece = PlacedProgram(kind(source), self.document, address)
        except ExpressionError as error:
            raise _located(error, self.document, address) from None
        known = {*self.names, *self.facts, *also}
        for name in sorted(piece.names - known - CONSTANTS.keys()):
            raise InputError(
                f'"{name}" is undefined: it is neither a fact nor a name.',
                f"{choose_from(name, known)} If it is text, put it in quotes.",
                piece.place(piece.program.line_of(name)),
            )
        self.pieces.append(piece)
        return piece

    def refuse_facts(self, piece: PlacedProgram) -> None:
        """Refuse a text that twins must share, if it reads a fact."""
        for fact in sorted(piece.names & self.facts.keys()):
            raise InputError(
                f'"{fact}" is a fact, but this text must be the same in every world.',
                "Use names here, and show the fact in a record.",
                piece.place(piece.program.line_of(fact)),
            )

    def shared_text(self, source: str, *address: str) -> PlacedProgram:
        """A template that is the same in every world."""
        piece = self.compile(Template, source, *address)
        self.refuse_facts(piece)
        return piece

    def check_limit(self, key: str, count: int, noun: str, limit: int) -> None:
        """Refuse a key that holds more than `limit` of something."""
        if count > limit:
            raise self.document.error(
                (key,), f"has {count} {noun}; the limit is {limit}.", "Split the scenario."
            )

    def add_rules(
        self,
        entries: Sequence[RuleEntry],
        gradable: Mapping[str, Collection[str]],
        *at: str,
        also: Collection[str] = (),
    ) -> None:
        """Add one list of rules. `gradable` gives each decision's arguments."""
        self.rule_lists.append(range(len(self.rules), len(self.rules) + len(entries)))
        self.check_limit("rules", self.rule_lists[-1].stop, "rules", MAX_RULES)
        compiled = partial(self.compile, also=also)
        for index, entry in enumerate(entries):
            address: Address = (*at, index)
            when = compiled(Expression, entry.when, *address, "when") if entry.when else None
            because = compiled(Template, entry.because, *address, "because")
            graded = {
                name: compiled(Expression, source, *address, "with", name)
                for name, source in entry.graded.items()
            }
            rule = Rule(entry, address, when, because, graded)
            self._check_rule(rule, index == len(entries) - 1, gradable)
            self.rules.append(rule)

    def first_that_holds(self, listed: range, value: Callable[[PlacedProgram], Any]) -> int:
        """The rule of a list that applies, given what each condition comes to."""
        return next(i for i in listed if (when := self.rules[i].when) is None or value(when))

    def _check_rule(self, rule: Rule, last: bool, gradable: Mapping[str, Collection[str]]) -> None:
        error, address, entry = self.document.error, rule.address, rule.entry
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
        if entry.decide not in gradable:
            raise error(
                (*address, "decide"),
                f'{rule} decides "{entry.decide}", which is not a decision here.',
                choose_from(entry.decide, gradable),
            )
        arguments = gradable[entry.decide]
        for name in entry.graded.keys() - set(arguments):
            raise error(
                (*address, "with", name),
                f'{rule} grades "{name}", which is not an argument of {entry.decide}.',
                f"Declare it among the tool's arguments. {choose_from(name, arguments)}",
            )


def _located(error: ExpressionError, document: Document, address: Address) -> InputError:
    part = next(part for part in reversed(address) if isinstance(part, str))
    return InputError(
        f'in "{part}": {error.message}', error.remedy, document.place(*address, line=error.line)
    )
