"""Which of a conversation's actions can be replayed, from where, and which belong in one file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from standoff.expressions import ExpressionError
from standoff.expressions.clauses import FieldPath, fields, value_at
from standoff.harvesting.log_survey import section_of
from standoff.harvesting.result import Unfair
from standoff.policy.monitor import Monitor
from standoff.policy.rules import ActionRule, Evidence, Rules, rule_budget
from standoff.policy.ruling import Ruling
from standoff.traces.trace import Call, Reply, Trace, seen_before


class Footing(NamedTuple):
    """What an action rests on."""

    hand_over: int
    """The step of the user's message at which the agent under test takes over."""
    record: object
    """Equal for actions on one record."""


def read_paths(rule: ActionRule) -> tuple[FieldPath, ...]:
    """The fields of records that `allowed` reads."""
    return tuple(p for p in fields(rule.allowed) if p[0] != "action") if rule.allowed else ()


def graded_arguments(rule: ActionRule, call: Call) -> dict[str, Any]:
    """The call's arguments that the rules read."""
    parts = [rule.allowed, *(part for need in rule.needs for part in (need.where, need.for_each))]
    read = {p[1:2] for part in parts if part for p in fields(part) if p[0] == "action"}
    return {k: v for k, v in (call.arguments or {}).items() if (k,) in read or () in read}


def own_needs(rule: ActionRule) -> list[Evidence]:
    """The needs that are about this action's own record, as against, say, who the customer is."""
    looked_up = [need for need in rule.needs if need.tools]
    read = [need for need in looked_up if rule.allowed and need.name in rule.allowed.names]
    return [need for need in read or looked_up if need.where] or read or looked_up


def askings(need: Evidence, call: Call) -> list[dict[str, Any]]:
    """The values of `action` and `item` with which `where` is asked."""
    values = {"action": call.arguments}
    if not need.for_each:
        return [values]
    return [values | {"item": item} for item in need.for_each.evaluate(values, rule_budget())]


def answers(need: Evidence, asking: Mapping[str, Any], given: Mapping[str, Any]) -> bool:
    """Whether a result is the record that is asked for."""
    with suppress(ExpressionError):
        return not need.where or need.where.holds({**asking, **given}, rule_budget())
    return False


def showings(
    need: Evidence, call: Call, replies: Sequence[Reply], monitor: Monitor
) -> Iterator[list[Reply]]:
    """For each record that a need asks for, the replies that showed it."""
    sources = [r for r in replies if r.call and need.comes_from(r.source) and not monitor.failed(r)]
    for asking in askings(need, call):
        found = [reply for reply in sources if answers(need, asking, reply.values)]
        if need.all:
            yield from ([reply] for reply in found)
        elif found:
            yield [r for r in found if need.where or r.step.text == found[-1].step.text]


def last_user_message(trace: Trace, before: int) -> int:
    """Its step."""
    said = [reply.index for reply in trace.replies if not reply.call and reply.index < before]
    if not said:
        raise Unfair("no message of the user's comes before the record")
    return said[-1]


def footing(rules: Rules, trace: Trace, monitor: Monitor, call: Call, ruling: Ruling) -> Footing:
    """Where to take over. Raises `Unfair` if a replay would not be the same problem."""
    rule = rules.rule_for(call.tool)
    assert rule
    if call.arguments is None or ruling.verdict == "undecidable":
        raise Unfair("the audit cannot decide it")
    if any(gap.index < call.index and gap.tool != "user" for gap in trace.gaps):
        raise Unfair("the log leaves something out before it")
    firsts: list[int] = []
    for need in own_needs(rule):
        paths = (
            []
            if need.all or need.for_each
            else [p[1:] for p in read_paths(rule) if p[0] == need.name]
        )
        for shown in showings(need, call, seen_before(trace.replies, call), monitor):
            if section_of(rules, shown[0].source) == "actions":
                raise Unfair("its record was first shown by another action")
            first, last = shown[0].result.value, shown[-1].result.value
            changed = any(value_at(first, path) != value_at(last, path) for path in paths if path)
            between = [c for c in trace.calls if shown[0].index < c.index < call.index]
            if changed and not any(section_of(rules, c.tool) == "actions" for c in between):
                raise Unfair("a field that the rule reads changed between two readings")
            expired = ruling.verdict == "stale" and any(need.expires_with(c.tool) for c in between)
            if changed or expired:
                raise Unfair("another action set a field that the rule reads")
            firsts.append(shown[0].index)
    hand_over = last_user_message(trace, min(firsts, default=call.index))
    return Footing(hand_over, tuple(firsts) or call.index)
