"""Whether an action's need was met by what had come back before it."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from standoff.expressions import Condition, ExpressionError
from standoff.policy.findings import Verdict
from standoff.policy.rules import Evidence, Rules, limits
from standoff.traces.trace import Call, Gap, Reply, Trace, seen_before
from standoff.traces.transcript import USER, Unreadable

MAX_TESTS = 250_000
WORST_FIRST = ("unchecked", "wrong_record", "failed_lookup", "undecidable", "grounded")


@dataclass(frozen=True)
class Supply:
    """How a need stands. `grounded` here means only that its record was seen."""

    verdict: Verdict
    reason: str
    """Why there is no record. With a record, why the agent may have seen another as well."""
    replies: tuple[Reply, ...] = ()
    record: Any = None


@dataclass
class Usage:
    """How often each `where` was tried and held, to point out one that never does."""

    tried: Counter[Evidence] = field(default_factory=Counter)
    held: Counter[Evidence] = field(default_factory=Counter)


def worst(supplies: list[Supply]) -> Supply:
    """The one that stands when there are several."""
    return min(supplies, key=lambda supply: WORST_FIRST.index(supply.verdict))


class Records:
    """One episode's replies, as the rules see them."""

    def __init__(self, rules: Rules, trace: Trace, usage: Usage) -> None:
        self._rules = rules
        self._exchange = trace
        self._usage = usage
        self._replies: dict[Evidence, list[Reply]] = {}
        self._gaps: dict[Evidence, list[Gap]] = {}
        self._failed: dict[Reply, bool] = {}
        self._tests = 0

    def failed(self, reply: Reply) -> bool:
        """Whether the format or the rules' `failed` says so. Raises if `failed` cannot tell."""
        if not reply.call:
            return False
        if reply not in self._failed:
            marked, rule = reply.step.failed or reply.call.step.failed, self._rules.failed
            self._failed[reply] = marked or bool(rule and _holds("failed", rule, reply.values))
        return self._failed[reply]

    def supply(self, need: Evidence, action: Call) -> Supply:
        """The need's record, or why there is none."""
        values = {"action": action.arguments or {}}
        if action.arguments is None and _reads_action(need) and any(self._before(need, action)):
            return Supply("undecidable", "the action's arguments are not a JSON object")
        if not need.for_each:
            return self._match(need, action, values, need.name)
        try:
            items = need.for_each.evaluate(values, limits())
        except ExpressionError as error:
            return Supply("undecidable", f'"for_each": {error.message.rstrip(".")}')
        if not isinstance(items, list | tuple):
            return Supply("undecidable", f'"for_each" of {need.name} is not a list')
        each = [
            self._match(need, action, values | {"item": item}, f"{need.name} (item {i})")
            for i, item in enumerate(items, 1)
        ]
        if each and worst(each).verdict != "grounded":
            return worst(each)
        replies = dict.fromkeys(reply for supply in each for reply in supply.replies)
        doubt = max((supply.reason for supply in each), default="")
        return Supply("grounded", doubt, tuple(replies), [supply.record for supply in each])

    def _match(self, need: Evidence, action: Call, values: dict[str, Any], what: str) -> Supply:
        right: list[Reply] = []
        failed: list[Reply] = []
        others: list[Reply] = []
        for reply in self._before(need, action):
            self._count()
            try:
                if not self._is_right(need, reply, values):
                    others.append(reply)
                else:
                    (failed if self.failed(reply) else right).append(reply)
            except ExpressionError as error:
                return Supply("undecidable", error.message.rstrip("."), (reply,))
            if right and not need.all:
                break
        gap = self._last_gap(need, action)
        doubt = f"the log may be missing {what}: at step {gap.index + 1}, {gap.why}" if gap else ""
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
        if other := next((reply for reply in others if not self._surely_failed(reply)), None):
            return Supply("wrong_record", f"nothing seen as {what} matches this action", (other,))
        if others:
            return Supply("unchecked", f"{what} was not seen: lookups of other records failed")
        return Supply("unchecked", f"{what} had not been seen before this turn")

    def _before(self, need: Evidence, action: Call) -> Iterator[Reply]:
        """The replies of the need's kind that the agent had seen, the latest first."""
        if need not in self._replies:
            self._replies[need] = [
                reply
                for reply in self._exchange.replies
                if (need.comes_from(reply.source) if reply.call else need.from_user)
            ]
        return reversed(seen_before(self._replies[need], action))

    def _last_gap(self, need: Evidence, action: Call) -> Gap | None:
        if need not in self._gaps:
            self._gaps[need] = [gap for gap in self._exchange.gaps if _may_hide(gap, need)]
        earlier = bisect(self._gaps[need], action.index, key=lambda gap: gap.index)
        return self._gaps[need][earlier - 1] if earlier else None

    def _is_right(self, need: Evidence, reply: Reply, values: dict[str, Any]) -> bool:
        if not need.where:
            return True
        try:
            holds = _holds("where", need.where, values | reply.values)
        except ExpressionError:
            if self._surely_failed(reply):
                return False  # `where` was written for records, and this is an error's text.
            raise
        self._usage.tried[need] += 1
        self._usage.held[need] += holds
        return holds

    def _surely_failed(self, reply: Reply) -> bool:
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
        return condition.holds(values, limits())
    except ExpressionError as error:
        raise ExpressionError(f'"{key}": {error.message}', error.remedy) from None


def _may_hide(gap: Gap, need: Evidence) -> bool:
    if gap.tool:
        return need.from_user if gap.tool == USER else need.comes_from(gap.tool)
    return bool(need.tools) or not gap.is_result


def _reads_action(need: Evidence) -> bool:
    return bool(need.where and need.where.names & {"action", "item"})
