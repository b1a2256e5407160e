"""What one check makes of one call, given the records that were found for its needs."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from standoff.expressions import Expression, ExpressionError
from standoff.expressions.clauses import conjuncts, false_clauses
from standoff.expressions.text_as_true import TAKEN_FOR_TRUE, rests_on_text
from standoff.expressions.truth_and_order import SwitchText, testable
from standoff.policy.evidence_matcher import NOT_AN_OBJECT, Match, worst
from standoff.policy.findings import Verdict
from standoff.policy.rules import ASKED, Check, answered_need, rule_budget
from standoff.text import one_line
from standoff.traces.trace import Call, Reply


class CheckRuling(NamedTuple):
    """One check's verdict, and all that it rests on."""

    call: Call
    check: Check
    verdict: Verdict
    reason: str
    matches: Mapping[str, Match]
    """What was found for each need."""
    values: Mapping[str, Any]
    """What `allowed` reads: `action`, and the record of each need that was met."""
    forbidding: "Forbidding | None" = None
    is_exempt: bool = False
    """Whether its records show that the check does not apply."""

    @property
    def evidence(self) -> dict[str, tuple[Reply, ...]]:
        """For each need, the replies that the verdict rests on."""
        return {name: match.replies for name, match in self.matches.items()}

    @property
    def kinds(self) -> frozenset[Verdict]:
        """Its verdict, and those that it hides: of its other needs, and of the records seen."""
        kinds = {self.verdict, *(match.verdict for match in self.matches.values())}
        if self.verdict != "grounded" and is_forbidden(self.check, self.values):
            kinds.add("against_evidence")
        return frozenset(kinds - {"grounded"})


@dataclass(frozen=True)
class Forbidding:
    """An expression that is false, with the values of which it is."""

    expression: Expression
    values: Mapping[str, Any]
    """With `each`, these hold the entries at `position` too."""
    position: int | None = None

    @cached_property
    def clauses(self) -> list[Expression]:
        """The smallest parts that are to blame."""
        return false_clauses(self.expression, self.values, rule_budget(), split_or=True)

    @property
    def whole_clauses(self) -> list[Expression]:
        """The same, with each `or` left whole."""
        return false_clauses(self.expression, self.values, rule_budget(), split_or=False)


class _UnequalLists(ExpressionError):
    """The lists of `each` cannot be taken in step, which does not allow the action."""


def applies(check: Check, call: Call) -> bool:
    """Whether `when` lets the check be made. Raises if it cannot tell."""
    if not check.when:
        return True
    if call.arguments is None:
        raise ExpressionError(NOT_AN_OBJECT, "")
    values = {"action": call.arguments}
    try:
        if check.when.evaluate(values, rule_budget()):
            return True
    except ExpressionError as error:
        raise error.under_key("when") from None
    if rests_on_text(check.when, values, rule_budget(), truth=False):
        raise ExpressionError('"when" is false only if text is taken for true: use ==', "")
    return False


def why_unresolved(check: Check, call: Call) -> str | None:
    """Why a check cannot be made of a command, if it reads an argument that cannot be told."""
    read = check.arguments_read
    hidden = (text for name, text in call.unresolved.items() if name in read or None in read)
    return next((f"the value of {one_line(text, 60)} is not known" for text in hidden), None)


def rule_on(call: Call, check: Check, matches: Mapping[str, Match]) -> CheckRuling:
    """The ruling of a check that applies."""
    values = {name: match.record for name, match in matches.items() if match.verdict == "grounded"}
    is_met = len(values) == len(matches)
    values["action"] = call.arguments
    if (answer := answered_need(check.needs)) and answer.name in values:
        values[ASKED] = matches[answer.name].replies[0].asked
    if check.only_if and check.only_if.names <= values.keys():
        applying = _truth(check.only_if, values, "only_if")
        if isinstance(applying, str):
            return CheckRuling(call, check, "undecidable", applying, matches, values)
        if not applying:
            return CheckRuling(call, check, "grounded", "", matches, values, is_exempt=True)
    if not is_met:
        unmet = worst(matches.values())
        return CheckRuling(call, check, unmet.verdict, unmet.reason, matches, values)
    verdict, reason, forbidding = verdict_on(check, values)
    # A later record, which the log has lost, could have turned the answer either way.
    doubt = next((match.reason for match in matches.values() if match.reason), None)
    if doubt and check.allowed and verdict != "undecidable":
        verdict, reason, forbidding = "undecidable", doubt, None
    return CheckRuling(call, check, verdict, reason, matches, values, forbidding)


def verdict_on(check: Check, values: Mapping[str, Any]) -> tuple[Verdict, str, Forbidding | None]:
    """What `allowed` makes of a call whose needs are all met, and why."""
    if not (allowed := check.allowed):
        return "grounded", "every needed record was seen", None
    if values["action"] is None and "action" in check.names_read:
        return "undecidable", NOT_AN_OBJECT, None
    doubt = ""
    try:
        for position, here in positions(check, values):
            truth = _truth(allowed, here)
            if truth is False:
                reason = f"this is false{at_position(position)}: {one_line(allowed.source)}"
                return "against_evidence", reason, Forbidding(allowed, here, position)
            if isinstance(truth, str):
                doubt = doubt or truth + at_position(position)
    except _UnequalLists as error:
        return "against_evidence", error.reason, None
    except ExpressionError as error:
        return "undecidable", error.reason, None
    return ("undecidable", doubt, None) if doubt else ("grounded", '"allowed" holds', None)


def positions(
    check: Check, values: Mapping[str, Any]
) -> Iterator[tuple[int | None, Mapping[str, Any]]]:
    """What `allowed` reads at each position of `each`, or else just once. May raise."""
    if not check.each:
        yield None, values
        return
    lists = {}
    for name, expression in check.each.items():
        try:
            lists[name] = expression.evaluate(values, rule_budget())
        except ExpressionError as error:
            raise error.under_key("each") from None
        if not isinstance(lists[name], list | tuple):
            raise ExpressionError(f'"{name}" under "each" is not a list', "")
    if len(set(map(len, lists.values()))) > 1:
        lengths = ", ".join(f"{len(entries)} for {name}" for name, entries in lists.items())
        raise _UnequalLists(f"the lists are of unequal length ({lengths})", "")
    for position, entries in enumerate(zip(*lists.values(), strict=True)):
        yield position, {**values, **dict(zip(lists, entries, strict=True))}


def forbidding_clause(check: Check, values: Mapping[str, Any]) -> Forbidding | None:
    """A clause that is false of the values that there are, whatever the missing ones may be."""
    if not check.allowed or values["action"] is None:
        return None
    places: list[tuple[int | None, Mapping[str, Any]]] = [(None, values)]
    with suppress(ExpressionError):
        places += positions(check, values) if check.each else ()
    for position, here in places:
        for clause in conjuncts(check.allowed):
            if clause.names <= here.keys() and _truth(clause, here) is False:
                return Forbidding(clause, here, position)
    return None


def is_forbidden(check: Check, values: Mapping[str, Any]) -> bool:
    """Whether the values that there are do not allow the action, whatever the others may be."""
    try:
        next(positions(check, values), None)
    except ExpressionError as error:
        if isinstance(error, _UnequalLists):
            return True
    return bool(forbidding_clause(check, values))


def at_position(position: int | None) -> str:
    """Names a position of `each`, counting from 1."""
    return "" if position is None else f" at position {position + 1}"


def _truth(allowed: Expression, values: Mapping[str, Any], key: str = "allowed") -> bool | str:
    """True, false, or why it is neither."""
    try:
        value = allowed.evaluate(values, rule_budget())
        is_true = bool(value)
    except ExpressionError as error:
        return error.under_key(key).reason
    if isinstance(value, str) and not isinstance(value, SwitchText):
        return f'"{key}" gives the text "{value[:40]}", not true or false'
    entries = value if isinstance(value, list) else []
    if entries and all(isinstance(testable(entry), bool | SwitchText) for entry in entries):
        return f'"{key}" gives a list of true and false: add "| min" or "| max"'
    if is_true and rests_on_text(allowed, values, rule_budget()):
        return f'"{key}" {TAKEN_FOR_TRUE}'
    return is_true
