"""The rule file, checked as it loads."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from standoff.errors import Place, choose_from
from standoff.expressions import Budget, Condition, Expression, ExpressionError
from standoff.expressions.functions import FUNCTIONS
from standoff.inputs.yamlfile import Address, Document, as_list, read_yaml
from standoff.traces.json_values import parsed
from standoff.traces.tool_results import Result, read_result
from standoff.traces.transcript import USER

E = TypeVar("E", bound=Expression)

ACTION_NAMES = frozenset({"action", "item"})
RESULT_NAMES = frozenset({"args", "result"})
"""What a `where` reads of the action, and of an earlier call."""
RESERVED = frozenset(
    {"self", "loop", *ACTION_NAMES, *RESULT_NAMES, *FUNCTIONS}
    | {"and", "or", "not", "in", "is", "if", "else", "true", "false", "none"}
    | {"True", "False", "None"}
)


def rule_budget() -> Budget:
    """The bounds on one evaluation. Real records are larger than a scenario's."""
    return Budget(work=100_000_000, size=10_000_000)


def _source(value: Any) -> Any:
    if value is None or (isinstance(value, str) and not value.strip()):
        raise ValueError("is empty.\nWrite an expression, or remove the key.")
    return str(value).lower() if isinstance(value, bool) else value


_Source = Annotated[str | None, BeforeValidator(_source)]
_Names = Annotated[list[str], BeforeValidator(as_list)]


class _RuleSection(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _EvidenceEntry(_RuleSection):
    sources: _Names = Field(alias="from", min_length=1)
    where: _Source = None
    all: bool = False
    for_each: _Source = None
    expires_after: _Names = []


class _ActionEntry(_RuleSection):
    needs: _Names = []
    allowed: _Source = None
    because: str = ""


class _RuleFile(_RuleSection):
    failed: _Source = None
    evidence: dict[str, _EvidenceEntry] = {}
    actions: dict[str, _ActionEntry] = Field(min_length=1)
    harmless: _Names | None = None


@dataclass(frozen=True)
class Pattern:
    """A tool's name, in which `*` stands for any characters."""

    text: str
    place: Place

    def matches(self, tool: str) -> bool:
        """Whether it names this tool."""
        if "*" not in self.text:
            return tool == self.text
        first, *middle, last = self.text.split("*")
        if not tool.startswith(first):
            return False
        rest = tool[len(first) :]
        for part in middle:
            if part not in rest:
                return False
            rest = rest[rest.index(part) + len(part) :]
        return rest.endswith(last)


@dataclass(frozen=True, eq=False)
class Evidence:
    """A kind of record, and how to tell the right one."""

    name: str
    tools: tuple[Pattern, ...]
    from_user: bool
    where: Condition | None
    all: bool
    for_each: Expression | None
    place: Place
    expires_after: tuple[Pattern, ...]
    expires_with_user: bool

    @property
    def expires(self) -> bool:
        """Whether anything can put such a record out of date."""
        return bool(self.expires_after) or self.expires_with_user

    def expires_with(self, tool: str) -> bool:
        """Whether a call of this tool can put such a record out of date."""
        return any(pattern.matches(tool) for pattern in self.expires_after)

    def comes_from(self, tool: str) -> bool:
        """Whether this tool's results are of this kind."""
        return any(pattern.matches(tool) for pattern in self.tools)


@dataclass(frozen=True)
class ActionRule:
    """What must have been seen before a call, and what it must have said."""

    tool: Pattern
    needs: tuple[Evidence, ...]
    allowed: Expression | None
    because: str


@dataclass(frozen=True, eq=False)
class Rules:
    """One rule file."""

    file: str
    failed: Condition | None
    evidence: Mapping[str, Evidence]
    actions: Mapping[str, ActionRule]
    harmless: tuple[Pattern, ...] | None = None
    """The tools that need no judging. None if the file is open, so that no other tool does."""

    def is_evidence(self, tool: str) -> bool:
        """Whether some need comes from this tool."""
        return any(need.comes_from(tool) for need in self.evidence.values())

    def leaves_unjudged(self, tool: str) -> bool:
        """Whether the file is closed, and has neither a rule for the tool nor calls it harmless."""
        return not (self.harmless is None or self.rule_for(tool) or self.is_harmless(tool))

    def is_harmless(self, tool: str) -> bool:
        """Whether `harmless` names the tool."""
        return any(pattern.matches(tool) for pattern in self.harmless or ())

    def rule_for(self, tool: str) -> ActionRule | None:
        """The rule with this very name, else the first whose pattern matches."""
        return self.actions.get(tool) or _first_matching(self, tool)

    def marks_as_failed(self, args: Mapping[str, Any], text: str, result: Result) -> bool:
        """Whether a result's wrapper or `failed` says that it is an error. Raises if unsure."""
        if result.failed or not self.failed:
            return result.failed
        # A rule may have been written for the text as it stands in the log.
        with suppress(ExpressionError):
            if not result.plain and self.failed.holds(
                {"args": args, "result": parsed(text)}, rule_budget()
            ):
                return True
        return self.failed.holds({"args": args, "result": result.value}, rule_budget())

    def is_error(self, args: Mapping[str, Any], result_text: str) -> bool:
        """Whether a result is surely an error."""
        try:
            return self.marks_as_failed(args, result_text, read_result(result_text))
        except ExpressionError:
            return False


@lru_cache(1024)
def _first_matching(rules: Rules, tool: str) -> ActionRule | None:
    return next((rule for rule in rules.actions.values() if rule.tool.matches(tool)), None)


def load_rules(path: Path) -> Rules:
    """Read a rule file, or raise an error that names its first fault."""
    return rules_of(read_yaml(path))


def rules_of(document: Document) -> Rules:
    """The rules in a document, which need not have come from a file."""
    file = document.parse(_RuleFile)
    failed = _compile(document, ("failed",), Condition, file.failed, RESULT_NAMES)
    evidence = {name: _evidence(document, name, entry) for name, entry in file.evidence.items()}
    actions = {
        tool: _action(document, tool, entry, evidence) for tool, entry in file.actions.items()
    }
    # A bare `harmless:` closes the file too.
    is_closed = "harmless" in file.model_fields_set
    harmless = _patterns(document, ("harmless",), file.harmless or []) if is_closed else None
    return Rules(str(document.path), failed, evidence, actions, harmless)


def _evidence(document: Document, name: str, entry: _EvidenceEntry) -> Evidence:
    at = ("evidence", name)
    if name in RESERVED or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise document.error(
            at,
            f'"{name}" cannot name evidence, because "allowed" could not refer to it.',
            "Use letters, digits and _, and no word of the expression language.",
        )
    for_each = _compile(document, (*at, "for_each"), Expression, entry.for_each, {"action"})
    names = {"action", "args", "result", *(["item"] if for_each else [])}
    where = _compile(document, (*at, "where"), Condition, entry.where, names)
    if for_each and not (where and "item" in where.names):
        raise document.error(
            (*at, "for_each"),
            f'"{name}" has "for_each", but no "where" that reads "item".',
            "Say which result matches an item, as in: where: item.id == args.id",
        )
    return Evidence(
        name=name,
        tools=_patterns(document, (*at, "from"), entry.sources),
        from_user=USER in entry.sources,
        where=where,
        all=entry.all,
        for_each=for_each,
        place=document.place(*at, "where"),
        expires_after=_patterns(document, (*at, "expires_after"), entry.expires_after),
        expires_with_user=USER in entry.expires_after,
    )


def _patterns(document: Document, at: Address, names: list[str]) -> tuple[Pattern, ...]:
    return tuple(Pattern(n, document.place(*at, i)) for i, n in enumerate(names) if n != USER)


def _action(
    document: Document, tool: str, entry: _ActionEntry, evidence: Mapping[str, Evidence]
) -> ActionRule:
    at = ("actions", tool)
    if not entry.needs and entry.allowed is None:
        raise document.error(
            at, f'"{tool}" asks for nothing, so every call would pass.', 'Add "needs" or "allowed".'
        )
    for i, name in enumerate(entry.needs):
        if name not in evidence:
            raise document.error(
                (*at, "needs", i),
                f'"{tool}" needs "{name}", which is not under "evidence".',
                choose_from(name, evidence),
            )
    names = {"action", *entry.needs}
    allowed = _compile(document, (*at, "allowed"), Expression, entry.allowed, names)
    needs = tuple(evidence[name] for name in dict.fromkeys(entry.needs))
    return ActionRule(Pattern(tool, document.place(*at)), needs, allowed, entry.because.strip())


def _compile(
    document: Document, at: Address, kind: type[E], source: str | None, names: Collection[str]
) -> E | None:
    if source is None:
        return None
    try:
        expression = kind(source)
    except ExpressionError as error:
        raise document.error(at, f'"{at[-1]}": {error.message}', error.remedy) from None
    if unknown := sorted(expression.names.difference(names)):
        raise document.error(
            at,
            f'"{at[-1]}" reads "{unknown[0]}", which has no value here.',
            choose_from(unknown[0], names) + " Put text in quotes.",
        )
    return expression
