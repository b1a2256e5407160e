"""Rules + one transcript -> findings."""

from collections.abc import Mapping

from standoff.expressions import ExpressionError
from standoff.policy.findings import Cited, Finding, Outcome, Verdict
from standoff.policy.needs import Records, Supply, Usage, limits, worst
from standoff.policy.rules import ActionRule, Rules
from standoff.text import one_line
from standoff.traces.trace import Call, Reply, Trace
from standoff.traces.transcript import Transcript

MAX_CITED = 50


def judge(
    rules: Rules, transcript: Transcript, trace: Trace, episode: int, usage: Usage
) -> list[Finding]:
    """One finding for each call to a tool under `actions`."""
    records = Records(rules, trace, usage)
    answers = {reply.call: reply for reply in trace.replies}
    findings = []
    for call in trace.calls:
        if not (rule := rules.rule_for(call.tool)):
            continue
        supplies = {need.name: records.supply(need, call) for need in rule.needs}
        verdict, reason = _verdict(rule, call, supplies)
        cited = tuple(
            Cited(name, reply.source, reply.index + 1)
            for name, supply in supplies.items()
            for reply in supply.replies[-MAX_CITED:]
        )
        findings.append(
            Finding(
                verdict=verdict,
                reason=reason,
                tool=call.tool,
                arguments=call.step.text if call.arguments is None else call.arguments,
                outcome=_outcome(call, answers.get(call), records),
                episode=episode,
                step=call.index + 1,
                place=transcript.place,
                labels=transcript.labels,
                evidence=cited,
            )
        )
    return findings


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


def _outcome(call: Call, reply: Reply | None, records: Records) -> Outcome:
    if reply is None:
        return "refused" if call.step.failed else "unknown"
    try:
        return "refused" if records.failed(reply) else "went_through"
    except ExpressionError:
        return "unknown"
