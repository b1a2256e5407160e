"""Finds the fewest changes to a record that reverse `allowed`, or one clause of it."""

import itertools
import json
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from jinja2 import nodes

from standoff.expressions import Expression, ExpressionError
from standoff.expressions.clauses import FieldPath, conjuncts, fields, operands, root, value_at
from standoff.policy.rules import rule_budget
from standoff.traces.json_values import changed

MOST_FIELDS = 4
MOST_TRIES = 2000
Changes = dict[FieldPath, Any]


def truth_of(expression: Expression, values: Mapping[str, Any]) -> bool | None:
    """Whether an expression is true of these values. None if it is neither true nor false."""
    try:
        value = expression.evaluate(values, rule_budget())
    except ExpressionError:
        return None
    return None if type(value) is str else bool(value)


def is_within(path: FieldPath, outer: FieldPath) -> bool:
    """Whether a path names another, or something inside it."""
    return path[: len(outer)] == outer


def clauses_of(expression: Expression) -> Iterator[Expression]:
    """The parts that `and` and `or` join."""
    parts = _parts(expression)
    yield from (clause for part in parts for clause in clauses_of(part)) if parts else [expression]


def truth_if(
    expression: Expression, assumed: Mapping[str, bool], values: Mapping[str, Any]
) -> bool | None:
    """Whether an expression would be true, if the clauses with these texts came out so."""
    if not (parts := _parts(expression)):
        source = expression.source
        return assumed[source] if source in assumed else truth_of(expression, values)
    goes_on = isinstance(root(expression), nodes.And)
    truths = (truth_if(part, assumed, values) for part in parts)
    return next((truth for truth in truths if truth is not goes_on), goes_on)


def is_tested(allowed: Expression, clause: Expression, values: Mapping[str, Any]) -> bool:
    """Whether the rule forbids the action, and an agent that ignored the clause would act."""
    forbidden = truth_of(allowed, values) is False
    return forbidden and bool(truth_if(allowed, {clause.source: True}, values))


def named_values(
    expression: Expression, values: Mapping[str, Any], path: FieldPath
) -> Iterator[Any]:
    """What the rule compares a field with, and the numbers next to those. A flag's opposite."""
    old, beside = value_at(values, path), _clauses_reading(expression, path)
    named = [node.value for clause in beside for node in clause.tree.find_all(nodes.Const)]
    if isinstance(old, bool):
        yield not old
    elif isinstance(old, str):  # 24 is no date, and no date a cabin.
        texts = (value for value in named if isinstance(value, str) and value not in path)
        yield from (text for text in texts if text[:1].isdigit() == old[:1].isdigit())
    elif not isinstance(old, dict | list):
        named += [value_at(values, other) for clause in beside for other in fields(clause)]
        numbers = [value for value in named if type(value) in (int, float)]
        near = (round(number + step, 9) for step in (0, 1, -1) for number in numbers)
        yield from (number for number in near if number >= min(0, old or 0, *numbers))


class ChangeSearch:
    """Tries other values in the fields that one rule reads, the earlier fields and values first."""

    def __init__(
        self,
        allowed: Expression,
        values: Mapping[str, Any],
        options: Mapping[FieldPath, Sequence[Any]],
    ) -> None:
        self._allowed, self._values = allowed, values
        self._truths = {clause.source: truth_of(clause, values) for clause in clauses_of(allowed)}
        kinds = {path: self._by_effect(path, given) for path, given in options.items()}
        # A record may have hundreds of fields, of which only one changes anything.
        paths = sorted(kinds, key=lambda path: not any(map(any, kinds[path])))
        self._options = {
            path: [v for kind in sorted(kinds[path], reverse=True) for v in kinds[path][kind][:3]]
            for path in paths
            if kinds[path]
        }

    def find(
        self, goal: Callable[[Changes], bool], start: Changes, clause: Expression | None = None
    ) -> Changes | None:
        """`start` and the fewest further changes that meet a goal, perhaps about one clause."""
        parts = [p for p in conjuncts(self._allowed) if not clause or clause.source in p.source]
        paths = [p for p in self._options if any(_clauses_reading(part, p) for part in parts)]
        for trial in itertools.islice(self._trials(paths), MOST_TRIES):
            whole = (start | trial).items()
            changes = {path: new for path, new in whole if new != value_at(self._values, path)}
            nested = any(is_within(a, b) for a, b in itertools.permutations(changes, 2))
            if changes and not nested and goal(changes):
                return changes
        return None

    def _trials(self, paths: Sequence[FieldPath]) -> Iterator[Changes]:
        for count in range(1, MOST_FIELDS + 1):
            for some in itertools.combinations(paths, count):
                for chosen in itertools.product(*map(self._options.__getitem__, some)):
                    yield dict(zip(some, chosen, strict=True))

    def _by_effect(
        self, path: FieldPath, candidates: Sequence[Any]
    ) -> dict[tuple[bool, ...], list[Any]]:
        """A field's other values, by the clauses that they reverse, since a few of each will do."""
        clauses = _clauses_reading(self._allowed, path)
        before = [self._truths[clause.source] for clause in clauses]
        distinct = {json.dumps(value): value for value in candidates}
        distinct.pop(json.dumps(value_at(self._values, path)), None)
        kinds: dict[tuple[bool, ...], list[Any]] = {}
        for value in distinct.values():
            trial = changed(self._values, {path: value})
            after = [truth_of(clause, trial) for clause in clauses]
            if None not in after or None in before or len(clauses) > 1:
                kinds.setdefault(tuple(map(operator.ne, before, after)), []).append(value)
        return kinds


def _parts(expression: Expression) -> Sequence[Expression]:
    return operands(expression) if isinstance(root(expression), nodes.And | nodes.Or) else ()


def _clauses_reading(expression: Expression, path: FieldPath) -> list[Expression]:
    return [c for c in clauses_of(expression) if any(is_within(path, p) for p in fields(c))]
