"""Whether a record had gone out of date by the time of an action."""

from bisect import bisect, bisect_left
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from standoff.expressions import Condition, ExpressionError
from standoff.expressions.clauses import ABSENT, fields, value_at
from standoff.policy.evidence_index import Sides, sieve_of
from standoff.policy.rules import Evidence, rule_budget
from standoff.traces.trace import Call, Reply, Trace

Change = Call | Reply
"""A call, or a message from the user."""


class _Effect(NamedTuple):
    """What a call may have changed."""

    own: Mapping[str, Any]
    sides: Sides
    subjects: list[list[Any]] | None
    """What it is about, besides whatever `where` holds for; None if there is no telling."""


class Changes:
    """All in one trace that may put one kind of record out of date."""

    def __init__(
        self,
        need: Evidence,
        trace: Trace,
        failed: Callable[[Reply], bool],
        count: Callable[[], None],
    ) -> None:
        self._count = count
        self._sieve = sieve_of(need.where)
        self._about = (
            [p for p in fields(need.where) if p[0] in ("action", "item")] if need.where else []
        )
        self._known: dict[Call, _Effect | None] = {}
        self._need = need
        self._trace = trace
        self._failed = failed
        changes: list[Change] = [call for call in trace.calls if need.expires_with(call.tool)]
        changes += [r for r in trace.replies if not r.call and need.expires_with_user]
        self._changes = sorted(changes, key=lambda change: change.index)
        self._ends = [self._end(change) for change in self._changes]
        self._latest_ends = list(accumulate(self._ends, max))

    def last_to(self, record: Reply, action: Call, values: Mapping[str, Any]) -> Change | None:
        """The last change to the record that `action` and `item` ask for. Raises if unsure."""
        asked, subject = self._sieve.asked(values), [value_at(values, p) for p in self._about]
        for change in self._between(record, action):
            if isinstance(change, Reply):
                return change
            if change not in self._known:
                self._known[change] = self._effect(change)
            if not (effect := self._known[change]):
                continue
            if not self._sieve.rules_out(asked, effect.sides):
                self._count()
                if not self._need.where or self._need.where.holds(
                    {**values, **effect.own}, rule_budget()
                ):
                    return change
            if effect.subjects is None:
                raise ExpressionError(f'"where" reads no field that {change.tool} has.', "")
            if subject in effect.subjects:
                return change
        return None

    def _between(self, record: Reply, action: Call) -> Iterator[Change]:
        """Those begun before the action and not over when the record was asked for, last first."""
        # The calls of a turn may run in any order, so a lookup beside a change may precede it.
        asked = (record.call or record).index
        stop = bisect_left(self._changes, action.index, key=lambda change: change.index)
        for i in reversed(range(bisect(self._latest_ends, asked), stop)):
            if self._ends[i] > asked and self._changes[i] is not record.call:
                yield self._changes[i]

    def _effect(self, change: Call) -> _Effect | None:
        """None if the call changed nothing. One without a result may well have gone through."""
        reply, where = self._trace.answers.get(change), self._need.where
        if change.step.failed or (reply and self._failed(reply)):
            return None
        own = reply.values if reply else {"args": change.arguments or {}}
        return _Effect(
            own, self._sieve.given(own), self._subjects(change, own, where) if where else []
        )

    def _subjects(
        self, change: Call, own: Mapping[str, Any], where: Condition
    ) -> list[list[Any]] | None:
        read = [path for path in fields(where) if path[0] in ("args", "result")]
        present = [path for path in read if path[1:] and value_at(own, path) is not ABSENT]
        # A refund's result is no order, though it may have an `id` of its own.
        if present == read and (self._need.comes_from(change.tool) or "result" not in where.names):
            return []
        # `where` was written for a lookup, and this call has other fields. So it is about the same
        # record if, as an action, it would ask for the same one.
        subjects = [[value_at(each, p) for p in self._about] for each in self._asked_by(change)]
        if subjects and not any(ABSENT in s for s in subjects) and (self._about or not present):
            return subjects
        return [] if present else None

    def _asked_by(self, call: Call) -> list[dict[str, Any]]:
        values = {"action": call.arguments or {}}
        if not self._need.for_each:
            return [values]
        try:
            items = self._need.for_each.evaluate(values, rule_budget())
        except ExpressionError:
            return []
        return [values | {"item": item} for item in items] if isinstance(items, list) else []

    def _end(self, change: Change) -> int:
        """The step by which it was over: its result, or failing that the end of its turn."""
        if isinstance(change, Reply):
            return change.index
        if answer := self._trace.answers.get(change):
            return answer.index
        replies = self._trace.replies
        later = bisect(replies, change.index, key=lambda reply: reply.index)
        return replies[later].index if later < len(replies) else len(self._trace.steps)


def replaces(need: Evidence, fresh: Reply, old: Reply) -> bool:
    """Whether a fresh record stands in for one that expired, where a need takes `all`."""
    if need.expires_with(old.source):
        return True  # The result of a change cannot be asked for again.
    asked, asked_before = fresh.values["args"], old.values["args"]
    if need.expires_with(fresh.source):
        return bool(asked_before.items() <= asked.items())
    return (fresh.source, asked) == (old.source, asked_before)
