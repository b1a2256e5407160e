"""Whether an action's need was met by what had come back before it."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from standoff.expressions import Condition, ExpressionError
from standoff.expressions.clauses import ABSENT
from standoff.policy.evidence_index import Sides, sieve_of
from standoff.policy.expiry import Change, Changes, replaces
from standoff.policy.findings import Verdict
from standoff.policy.rules import Evidence, Rules, rule_budget
from standoff.policy.story_text import is_guard_refusal
from standoff.traces.trace import Call, Gap, Reply, Trace, seen_before
from standoff.traces.transcript import USER, Unreadable

MAX_TESTS = 250_000
SIEVE_FROM = 40
"""With fewer replies than this, a sieve costs more than it saves."""
WORST_FIRST = ("unchecked", "wrong_record", "failed_lookup", "stale", "undecidable", "grounded")


@dataclass(frozen=True)
class Supply:
    """How a need stands. `grounded` here means only that its record was seen."""

    verdict: Verdict
    reason: str
    """Why there is no record. With a record, why the agent may have seen another as well."""
    replies: tuple[Reply, ...] = ()
    record: Any = None
    item: Any = ABSENT
    """The item of `for_each` that has no record."""
    expired_by: Change | None = None


@dataclass
class WhereTally:
    """How often each `where` was tried and held, to point out one that never does."""

    tried: Counter[Evidence] = field(default_factory=Counter)
    held: Counter[Evidence] = field(default_factory=Counter)


def worst(supplies: list[Supply]) -> Supply:
    """The one that stands when there are several."""
    return min(supplies, key=lambda supply: WORST_FIRST.index(supply.verdict))


class Supplier:
    """One episode's replies, as the rules see them."""

    def __init__(self, rules: Rules, trace: Trace, usage: WhereTally) -> None:
        self._rules = rules
        self._trace = trace
        self._usage = usage
        self._replies: dict[Evidence, list[Reply]] = {}
        self._changes: dict[Evidence, Changes] = {}
        self._gaps: dict[tuple[Evidence, bool], list[Gap]] = {}
        self._failed: dict[Reply, bool] = {}
        self._sides: dict[tuple[Evidence, Reply], Sides] = {}
        self._tests = 0

    def failed(self, reply: Reply) -> bool:
        """Whether the format or the rules' `failed` says so. Raises if `failed` cannot tell."""
        if not reply.call:
            return False
        if reply not in self._failed:
            try:
                self._failed[reply] = (
                    reply.step.failed
                    or reply.call.step.failed
                    or is_guard_refusal(reply.source, reply.step.text)
                    or self._rules.marks_as_failed(
                        reply.values["args"], reply.step.text, reply.result
                    )
                )
            except ExpressionError as error:
                raise ExpressionError(f'"failed": {error.message}', error.remedy) from None
        return self._failed[reply]

    def supply(self, need: Evidence, action: Call) -> Supply:
        """The need's record, or why there is none."""
        values = {"action": action.arguments or {}}
        if action.arguments is None and _reads_action(need) and any(self._before(need, action)):
            return Supply("undecidable", "the action's arguments are not a JSON object")
        if not need.for_each:
            return self._match(need, action, values, need.name)
        try:
            items = need.for_each.evaluate(values, rule_budget())
        except ExpressionError as error:
            return Supply("undecidable", f'"for_each": {error.message.rstrip(".")}')
        if not isinstance(items, list | tuple):
            return Supply("undecidable", f'"for_each" of {need.name} is not a list')
        each = [
            self._match(need, action, values | {"item": item}, f"{need.name} (item {i})")
            for i, item in enumerate(items, 1)
        ]
        if each and worst(each).verdict != "grounded":
            return replace(worst(each), item=items[each.index(worst(each))])
        replies = dict.fromkeys(reply for supply in each for reply in supply.replies)
        doubt = max((supply.reason for supply in each), default="")
        return Supply("grounded", doubt, tuple(replies), [supply.record for supply in each])

    def _match(self, need: Evidence, action: Call, values: dict[str, Any], what: str) -> Supply:
        right: list[Reply] = []
        failed: list[Reply] = []
        others: list[Reply] = []
        sieve = sieve_of(need.where)
        asked = sieve.asked(values) if len(self._trace.replies) > SIEVE_FROM else None
        for reply in self._before(need, action):
            if asked and sieve.rules_out(asked, self._given(need, reply)):
                others.append(reply)
                continue
            self._count()
            try:
                matches = self._is_right(need, reply, values)
                # The part that was lost may hold what `where` looks for.
                if (
                    reply.result.cut
                    and (matches or _reads_result(need))
                    and not self.surely_failed(reply)
                ):
                    said = f"{what} is cut short or garbled in the log, at step {reply.index + 1}"
                    return Supply("undecidable", said, (reply,))
                (others if not matches else failed if self.failed(reply) else right).append(reply)
            except ExpressionError as error:
                return Supply("undecidable", error.message.rstrip("."), (reply,))
            if right and not need.all:
                break
        self._usage.tried[need] += bool(asked and others)
        gap = self._last_gap(need, action)
        doubt = f"the log may be missing {what}: at step {gap.index + 1}, {gap.why}" if gap else ""
        if right and (need.expires_after or need.expires_with_user):
            try:
                expired = self._expired(need, right, action, values)
            except ExpressionError as error:
                return Supply("undecidable", f'"expires_after": {error.message.rstrip(".")}')
            right = [reply for reply in right if reply not in expired]
            for old, change in expired.items():
                if any(replaces(need, fresh, old) for fresh in right):
                    continue
                if gap and gap.index > change.index:
                    return Supply("undecidable", doubt)
                if not failed or failed[0].index < change.index:
                    reason = f"{what} had expired at step {change.index + 1}"
                    return Supply("stale", reason, (old,), expired_by=change)
                return Supply("failed_lookup", f"the lookup of {what} failed", (failed[0],))
            if (lost := self._last_gap(need, action, changes=True)) and lost.index > right[
                -1
            ].index:
                reason = f"{what} may have expired: at step {lost.index + 1}, {lost.why}"
                return Supply("undecidable", reason)
        if right and need.all:
            right.reverse()
            return Supply("grounded", doubt, tuple(right), [r.values["result"] for r in right])
        if right:
            doubt = doubt if gap and gap.index > right[0].index else ""
            return Supply("grounded", doubt, tuple(right), right[0].values["result"])
        if gap:
            return Supply("undecidable", doubt)
        if failed:
            return Supply("failed_lookup", f"the lookup of {what} failed", (failed[0],))
        if other := next((reply for reply in others if not self.surely_failed(reply)), None):
            return Supply("wrong_record", f"nothing seen as {what} matches this action", (other,))
        if others:
            return Supply("unchecked", f"{what} was not seen: lookups of other records failed")
        return Supply("unchecked", f"{what} had not been seen before this turn")

    def _given(self, need: Evidence, reply: Reply) -> Sides:
        if (need, reply) not in self._sides:
            sides = None if reply.result.cut else sieve_of(need.where).given(reply.values)
            self._sides[need, reply] = sides
        return self._sides[need, reply]

    def _before(self, need: Evidence, action: Call) -> Iterator[Reply]:
        """The replies of the need's kind that the agent had seen, the latest first."""
        if need not in self._replies:
            self._replies[need] = [
                reply
                for reply in self._trace.replies
                if (need.comes_from(reply.source) if reply.call else need.from_user)
            ]
        return reversed(seen_before(self._replies[need], action))

    def _expired(
        self, need: Evidence, records: list[Reply], action: Call, values: dict[str, Any]
    ) -> dict[Reply, Change]:
        """Those of the records that were out of date, each with the last change to it."""
        if need not in self._changes:
            self._changes[need] = Changes(need, self._trace, self.surely_failed, self._count)
        changes, expired = self._changes[need], {}
        for record in records:
            if change := changes.last_to(record, action, values):
                expired[record] = change
        return expired

    def _last_gap(self, need: Evidence, action: Call, changes: bool = False) -> Gap | None:
        """The last gap before the action that may hide such a record, or a change to one."""
        if (need, changes) not in self._gaps:
            self._gaps[need, changes] = [g for g in self._trace.gaps if _may_hide(g, need, changes)]
        gaps = self._gaps[need, changes]
        earlier = bisect(gaps, action.index, key=lambda gap: gap.index)
        return gaps[earlier - 1] if earlier else None

    def _is_right(self, need: Evidence, reply: Reply, values: dict[str, Any]) -> bool:
        if not need.where:
            return True
        try:
            holds = _holds("where", need.where, values | reply.values)
        except ExpressionError:
            if self.surely_failed(reply):
                return False  # `where` was written for records, and this is an error's text.
            raise
        self._usage.tried[need] += 1
        self._usage.held[need] += holds
        return holds

    def surely_failed(self, reply: Reply) -> bool:
        """As `failed`, and False where that cannot tell."""
        try:
            return self.failed(reply)
        except ExpressionError:
            return False

    def _count(self) -> None:
        self._tests += 1
        if self._tests > MAX_TESTS:
            raise Unreadable(
                f"takes more than {MAX_TESTS:,} comparisons of an action with a result.",
                "If it holds several conversations, write one a line.",
            )


def _holds(key: str, condition: Condition, values: Mapping[str, Any]) -> bool:
    try:
        return condition.holds(values, rule_budget())
    except ExpressionError as error:
        raise ExpressionError(f'"{key}": {error.message}', error.remedy) from None


def _may_hide(gap: Gap, need: Evidence, changes: bool) -> bool:
    tools = need.expires_after if changes else need.tools
    if gap.tool == USER:
        return need.expires_with_user if changes else need.from_user
    if gap.tool:
        return any(pattern.matches(gap.tool) for pattern in tools)
    return bool(tools) or not gap.is_result


def _reads_result(need: Evidence) -> bool:
    return bool(need.where and "result" in need.where.names)


def _reads_action(need: Evidence) -> bool:
    return bool(need.where and need.where.names & {"action", "item"})
