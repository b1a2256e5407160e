"""Follows one trace as it grows, and says what the rules make of any call in it."""

from collections.abc import Collection, Mapping
from typing import Any

from standoff.expressions import ExpressionError
from standoff.expressions.text_as_true import TAKEN_FOR_TRUE, rests_on_text
from standoff.expressions.truth_and_order import SwitchText, testable
from standoff.policy.evidence_matcher import NOT_AN_OBJECT, EvidenceMatcher, Match, worst
from standoff.policy.findings import Outcome, Verdict
from standoff.policy.reply_conditions import Evaluator
from standoff.policy.rules import ActionRule, Evidence, Rules, rule_budget
from standoff.policy.ruling import Ruling
from standoff.text import one_line
from standoff.traces.trace import Call, Reply, Trace


class Monitor:
    """One trace under one set of rules.

    Steps may be added to the trace between rulings. Each is read once, so a ruling late in a
    conversation costs no more than an early one.
    """

    def __init__(self, rules: Rules, trace: Trace) -> None:
        self.matchers: dict[Evidence, EvidenceMatcher] = {}
        self._rules = rules
        self._trace = trace
        self._evaluator = Evaluator(rules)

    def ruling(self, call: Call) -> Ruling | None:
        """The ruling on one of the trace's calls, or None if its tool has no rule."""
        if not (rule := self._rules.rule_for(call.tool)):
            return None
        matches = {need.name: self._matcher(need).match(call) for need in rule.needs}
        values = {name: m.record for name, m in matches.items() if m.verdict == "grounded"}
        values["action"] = call.arguments
        verdict, reason = _verdict(rule, matches, values)
        return Ruling(call, rule, verdict, reason, self._outcome(call), matches, values)

    def rulings(self, skipping: Collection[int] = ()) -> list[Ruling]:
        """The ruling on each call that has a rule, but for those at these steps."""
        calls = (call for call in self._trace.calls if call.index not in skipping)
        return [ruling for call in calls if (ruling := self.ruling(call))]

    def failed(self, reply: Reply) -> bool:
        """Whether the log or the rules' `failed` marks it as an error."""
        return self._evaluator.surely_failed(reply)

    def _matcher(self, need: Evidence) -> EvidenceMatcher:
        if need not in self.matchers:
            self.matchers[need] = EvidenceMatcher(need, self._trace, self._evaluator)
        return self.matchers[need]

    def _outcome(self, call: Call) -> Outcome:
        if not (reply := self._trace.answers.get(call)):
            return "refused" if call.step.failed else "unknown"
        try:
            return "refused" if self._evaluator.failed(reply) else "went_through"
        except ExpressionError:
            return "unknown"


def _verdict(
    rule: ActionRule, matches: Mapping[str, Match], values: Mapping[str, Any]
) -> tuple[Verdict, str]:
    """The verdict and its reason."""
    if matches and (unmet := worst(matches.values())).verdict != "grounded":
        return unmet.verdict, unmet.reason
    if not rule.allowed:
        return "grounded", "every needed record was seen"
    if values["action"] is None and "action" in rule.allowed.names:
        return "undecidable", NOT_AN_OBJECT
    try:
        allowed = rule.allowed.evaluate(values, rule_budget())
    except ExpressionError as error:
        return "undecidable", error.under_key("allowed").reason
    # A later record, which the log has lost, could have turned the answer either way.
    doubts = (match.reason for match in matches.values() if match.reason)
    if doubt := _why_not_true_or_false(allowed) or next(doubts, None):
        return "undecidable", doubt
    if allowed and rests_on_text(rule.allowed, values, rule_budget()):
        return "undecidable", f'"allowed" {TAKEN_FOR_TRUE}'
    if allowed:
        return "grounded", '"allowed" holds'
    return "against_evidence", f"this is false: {one_line(rule.allowed.source)}"


def _why_not_true_or_false(allowed: Any) -> str | None:
    if isinstance(allowed, str) and not isinstance(allowed, SwitchText):
        return f'"allowed" gives the text "{allowed[:40]}", not true or false'
    entries = allowed if isinstance(allowed, list) else []
    if entries and all(isinstance(testable(entry), bool | SwitchText) for entry in entries):
        return '"allowed" gives a list of true and false: add "| min" or "| max"'
    return None
