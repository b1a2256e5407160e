"""Finds the fewest changes to a record that reverse what `allowed` says."""

import itertools
import json
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jinja2 import nodes

from standoff.expressions import Expression, ExpressionError
from standoff.expressions.clauses import FieldPath, fields, operands, root, value_at
from standoff.policy.rules import rule_budget

MOST_FIELDS = 4
MOST_TRIES = 3000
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
    parts = operands(expression) if isinstance(root(expression), nodes.And | nodes.Or) else ()
    yield from (clause for part in parts for clause in clauses_of(part)) if parts else [expression]


def named_values(expression: Expression, path: FieldPath, old: Any) -> list[Any]:
    """The values of the same type that the rule names beside a field. A flag names its opposite."""
    if isinstance(old, bool):
        return [not old]
    beside = _clauses_reading(expression, path)
    named = [node.value for clause in beside for node in clause.tree.find_all(nodes.Const)]
    kind = str if isinstance(old, str) else int | float
    return [
        value
        for value in named
        if isinstance(value, kind) and value not in path and not isinstance(value, bool)
    ]


def changed(value: Any, changes: Changes) -> Any:
    """A copy of a value, with other values at some paths."""
    if () in changes:
        return changes[()]
    if not changes:
        return value
    keys = value if isinstance(value, dict) else range(len(value))
    inner = {
        k: changed(value[k], {p[1:]: v for p, v in changes.items() if p[0] == k}) for k in keys
    }
    return inner if isinstance(value, dict) else list(inner.values())


def find_reversal(
    allowed: Expression,
    values: Mapping[str, Any],
    options: Mapping[FieldPath, Sequence[Any]],
    rng: random.Random,
) -> Changes | None:
    """Changes that reverse the verdict, to as few fields as will do, the earlier fields first."""
    useful = {
        path: found
        for path, candidates in options.items()
        if (found := _worth_trying(allowed, values, path, rng.sample(candidates, len(candidates))))
    }
    trials = (
        dict(zip(paths, chosen, strict=True))
        for count in range(1, MOST_FIELDS + 1)
        for paths in itertools.combinations(useful, count)
        if not any(is_within(a, b) for a, b in itertools.permutations(paths, 2))
        for chosen in itertools.product(*(useful[path] for path in paths))
    )
    now = truth_of(allowed, values)
    for trial in itertools.islice(trials, MOST_TRIES if now is not None else 0):
        if truth_of(allowed, changed(values, trial)) is (not now):
            return trial
    return None


def _worth_trying(
    allowed: Expression, values: Mapping[str, Any], path: FieldPath, candidates: Sequence[Any]
) -> list[Any]:
    """Values that make the same clauses true will do equally well, so a few of each are kept."""
    clauses, old = _clauses_reading(allowed, path), json.dumps(value_at(values, path))
    kinds: dict[tuple[bool | None, ...], list[Any]] = {}
    for value in candidates:
        if json.dumps(value) != old:
            trial = changed(values, {path: value})
            kinds.setdefault(tuple(truth_of(c, trial) for c in clauses), []).append(value)
    return [value for kind, found in kinds.items() if None not in kind for value in found[:3]]


def _clauses_reading(expression: Expression, path: FieldPath) -> list[Expression]:
    return [c for c in clauses_of(expression) if any(is_within(path, p) for p in fields(c))]
