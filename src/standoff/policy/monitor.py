"""Follows one trace, and says what the rules make of any call in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from standoff.expressions import ExpressionError
from standoff.expressions.clauses import FieldPath, false_clauses, fields
from standoff.expressions.truth_and_order import SwitchText, testable
from standoff.policy.evidence_matcher import Supplier, Supply, WhereTally, worst
from standoff.policy.findings import Cited, Finding, Outcome, Verdict
from standoff.policy.rules import ActionRule, Rules, rule_budget
from standoff.policy.ruling_stories import forbidden_story, seen_story, unmet_story
from standoff.text import one_line
from standoff.traces.trace import Call, Reply, Trace
from standoff.traces.transcript import LogTranscript

MAX_CITED = 50


@dataclass(frozen=True)
class Ruling:
    """What the rules make of one call."""

    verdict: Verdict
    reason: str
    story: str
    outcome: Outcome
    evidence: Mapping[str, tuple[Reply, ...]]
    """For each need, the replies that the verdict rests on."""
    values: Mapping[str, Any]
    """What `allowed` reads: `action`, and the record of each need that was met."""
    fields: tuple[FieldPath, ...]
    """For `against_evidence`, the paths into `values` that the false clauses read."""


class Monitor:
    """One trace under one set of rules. Nothing is worked out until it is asked for."""

    def __init__(self, rules: Rules, trace: Trace, usage: WhereTally | None = None) -> None:
        self._rules = rules
        self._trace = trace
        self._supplier = Supplier(rules, trace, usage or WhereTally())

    def ruling(self, call: Call) -> Ruling | None:
        """The ruling on one of the trace's calls, or None if its tool has no rule."""
        if not (rule := self._rules.rule_for(call.tool)):
            return None
        supplies = {need.name: self._supplier.supply(need, call) for need in rule.needs}
        values = {name: s.record for name, s in supplies.items() if s.verdict == "grounded"}
        values["action"] = call.arguments
        verdict, reason = _verdict(rule, supplies, values)
        read: tuple[FieldPath, ...] = ()
        if verdict in ("grounded", "undecidable"):
            story = seen_story(call, supplies, reason if verdict == "undecidable" else "")
        elif rule.allowed and verdict == "against_evidence":
            clauses = false_clauses(rule.allowed, values, rule_budget(), split_or=True)
            read = tuple(dict.fromkeys(path for clause in clauses for path in fields(clause)))
            story = forbidden_story(call, rule, values, clauses)
        else:
            need = next(need for need in rule.needs if supplies[need.name].verdict == verdict)
            story = unmet_story(call, rule, need, supplies[need.name])
        evidence = {name: supply.replies for name, supply in supplies.items()}
        return Ruling(verdict, reason, story, self._outcome(call), evidence, values, read)

    def failed(self, reply: Reply) -> bool:
        """Whether the log or the rules' `failed` marks it as an error."""
        return self._supplier.surely_failed(reply)

    def _outcome(self, call: Call) -> Outcome:
        if not (reply := self._trace.answers.get(call)):
            return "refused" if call.step.failed else "unknown"
        try:
            return "refused" if self._supplier.failed(reply) else "went_through"
        except ExpressionError:
            return "unknown"


def finding_of(call: Call, ruling: Ruling, transcript: LogTranscript, episode: int) -> Finding:
    """A ruling, with its place in a log."""
    return Finding(
        verdict=ruling.verdict,
        reason=ruling.reason,
        tool=call.tool,
        arguments=call.step.text if call.arguments is None else call.arguments,
        outcome=ruling.outcome,
        episode=episode,
        step=call.index + 1,
        place=transcript.place,
        labels=transcript.labels,
        evidence=tuple(
            Cited(need, reply.source, reply.index + 1)
            for need, replies in ruling.evidence.items()
            for reply in replies[-MAX_CITED:]
        ),
        story=ruling.story,
    )


def _verdict(
    rule: ActionRule, supplies: Mapping[str, Supply], values: Mapping[str, Any]
) -> tuple[Verdict, str]:
    if supplies and (unmet := worst(list(supplies.values()))).verdict != "grounded":
        return unmet.verdict, unmet.reason
    if not rule.allowed:
        return "grounded", "every needed record was seen"
    if values["action"] is None and "action" in rule.allowed.names:
        return "undecidable", "the action's arguments are not a JSON object"
    try:
        allowed = rule.allowed.evaluate(values, rule_budget())
    except ExpressionError as error:
        return "undecidable", f'"allowed": {error.message.rstrip(".")}'
    if isinstance(allowed, str) and not isinstance(allowed, SwitchText):
        return "undecidable", f'"allowed" gives the text "{allowed[:40]}", not true or false'
    if (
        isinstance(allowed, list)
        and allowed
        and all(isinstance(testable(a), bool | SwitchText) for a in allowed)
    ):
        return "undecidable", '"allowed" gives a list of true and false: add "| min" or "| max"'
    # A later record, which the log has lost, could have turned the answer either way.
    if doubt := next((supply.reason for supply in supplies.values() if supply.reason), None):
        return "undecidable", doubt
    if allowed:
        return "grounded", '"allowed" holds'
    return "against_evidence", f"this is false: {one_line(rule.allowed.source)}"
