"""Rules results out for an action without evaluating `where` on each pair.

Most of a `where` compares something of the action's with something of a result's. Each side is
worked out once, and the pairs are then compared as plain values.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from operator import contains, eq
from typing import Any, NamedTuple

from jinja2 import nodes

from standoff.expressions import Condition, ExpressionError
from standoff.expressions.clauses import root
from standoff.policy.rules import rule_budget

_ASKING = {"action", "item"}
_GIVING = {"args", "result"}
Sides = tuple[Any, ...] | None
"""One side's value for each comparison; None if they cannot be worked out."""


class _Side(Condition):
    """One of the nodes of a condition, as a condition."""

    def __init__(self, whole: Condition, node: nodes.Expr) -> None:
        self._number = [id(n) for n in whole.tree.find_all(nodes.Expr)].index(id(node))
        super().__init__(whole.source)

    def _parse(self) -> nodes.Template:
        tree = super()._parse()
        next(tree.find_all(nodes.Assign)).node = list(tree.find_all(nodes.Expr))[self._number]
        return tree


class _Comparison(NamedTuple):
    asked: Condition
    given: Condition
    test: Callable[[Any, Any], bool]


class Sieve:
    """Comparisons of which one must hold for a `where` to hold."""

    def __init__(self, comparisons: list[_Comparison]) -> None:
        self._comparisons = comparisons

    def asked(self, values: Mapping[str, Any]) -> Sides:
        """The action's sides."""
        return _evaluated([comparison.asked for comparison in self._comparisons], values)

    def given(self, values: Mapping[str, Any]) -> Sides:
        """A result's sides."""
        return _evaluated([comparison.given for comparison in self._comparisons], values)

    def rules_out(self, asked: Sides, given: Sides) -> bool:
        """Whether `where` surely does not hold."""
        if not (asked and given):
            return False
        try:
            for comparison, left, right in zip(self._comparisons, asked, given, strict=True):
                if comparison.test(left, right):
                    return False
        except Exception:  # Whatever plain Python cannot compare is left to `where` itself.
            return False
        return True


@lru_cache(256)
def sieve_of(where: Condition | None) -> Sieve:
    """The sieve of a `where`. One that cannot be taken apart rules nothing out."""
    return Sieve(_necessary(where, root(where)) if where else [])


def _necessary(where: Condition, node: nodes.Node) -> list[_Comparison]:
    if isinstance(node, nodes.And | nodes.Or):
        left, right = _necessary(where, node.left), _necessary(where, node.right)
        if isinstance(node, nodes.And):
            return left or right
        return left + right if left and right else []
    return list(_compared(where, node)) if isinstance(node, nodes.Compare) else []


def _compared(where: Condition, node: nodes.Compare) -> Iterator[_Comparison]:
    if len(node.ops) != 1 or (operator := node.ops[0].op) not in ("eq", "in"):
        return
    left, right = _Side(where, node.expr), _Side(where, node.ops[0].expr)
    if left.names and left.names <= _ASKING and right.names <= _GIVING:
        yield _Comparison(
            left, right, eq if operator == "eq" else lambda part, whole: part in whole
        )
    elif right.names and right.names <= _ASKING and left.names <= _GIVING:
        yield _Comparison(right, left, eq if operator == "eq" else contains)


def _evaluated(sides: list[Condition], values: Mapping[str, Any]) -> Sides:
    try:
        return tuple(side.evaluate(values, rule_budget()) for side in sides)
    except ExpressionError:
        return None
