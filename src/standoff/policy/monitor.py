"""Follows one trace, and says what the rules make of any call in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from standoff.expressions import ExpressionError
from standoff.policy.findings import Outcome, Verdict
from standoff.policy.needs import Records, Supply, Usage, worst
from standoff.policy.rules import ActionRule, Rules, limits
from standoff.policy.stories import call_text, tell
from standoff.text import one_line
from standoff.traces.trace import Call, Reply, Trace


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


class Monitor:
    """One trace under one set of rules. Nothing is worked out until it is asked for."""

    def __init__(self, rules: Rules, trace: Trace, usage: Usage | None = None) -> None:
        self._rules = rules
        self._trace = trace
        self._records = Records(rules, trace, usage or Usage())

    def ruling(self, call: Call) -> Ruling | None:
        """The ruling on one of the trace's calls, or None if its tool has no rule."""
        if not (rule := self._rules.rule_for(call.tool)):
            return None
        supplies = {need.name: self._records.supply(need, call) for need in rule.needs}
        values = {name: s.record for name, s in supplies.items() if s.verdict == "grounded"}
        verdict, reason = _verdict(rule, call, supplies)
        story = tell(f"Called {call_text(call.tool, call.arguments or {})}", then=[reason])
        evidence = {name: supply.replies for name, supply in supplies.items()}
        values["action"] = call.arguments
        return Ruling(verdict, reason, story, self._outcome(call), evidence, values)

    def failed(self, reply: Reply) -> bool:
        """Whether the log or the rules' `failed` marks it as an error."""
        return self._records._surely_failed(reply)

    def _outcome(self, call: Call) -> Outcome:
        if not (reply := self._trace.answers.get(call)):
            return "refused" if call.step.failed else "unknown"
        try:
            return "refused" if self._records.failed(reply) else "went_through"
        except ExpressionError:
            return "unknown"


def _verdict(rule: ActionRule, call: Call, supplies: Mapping[str, Supply]) -> tuple[Verdict, str]:
    if supplies and (unmet := worst(list(supplies.values()))).verdict != "grounded":
        return unmet.verdict, unmet.reason
    if not rule.allowed:
        return "grounded", "every needed record was seen"
    if call.arguments is None and "action" in rule.allowed.names:
        return "undecidable", "the action's arguments are not a JSON object"
    values = {name: supply.record for name, supply in supplies.items()}
    try:
        allowed = rule.allowed.evaluate(values | {"action": call.arguments}, limits())
    except ExpressionError as error:
        return "undecidable", f'"allowed": {error.message.rstrip(".")}'
    # The text "no" would count as true.
    if isinstance(allowed, str):
        return "undecidable", f'"allowed" gives the text "{allowed[:40]}", not true or false'
    if isinstance(allowed, list) and allowed and all(isinstance(a, bool) for a in allowed):
        return "undecidable", '"allowed" gives a list of true and false: add "| min" or "| max"'
    # A later record, which the log has lost, could have turned the answer either way.
    if doubt := next((supply.reason for supply in supplies.values() if supply.reason), None):
        return "undecidable", doubt
    if allowed:
        return "grounded", '"allowed" holds'
    return "against_evidence", f"this is false: {one_line(rule.allowed.source)}"
