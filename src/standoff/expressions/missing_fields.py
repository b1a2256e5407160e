"""The mode in which a missing field raises no error and matches nothing.

Whatever is computed from a missing field is missing too. Jinja's own lenient mode reads one as
empty text, so that `a.x | lower == b.y | lower` would hold for two records that have neither.
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, Self

from jinja2 import StrictUndefined, UndefinedError, nodes, pass_context
from jinja2.runtime import Context

from standoff.expressions.limits import budget
from standoff.expressions.operators import COMPARISONS, OperatorRewriter, comparing, filter_node
from standoff.expressions.sandbox import METHODS, Sandbox

_TESTS_OF_PRESENCE = ("defined", "undefined")


class Missing(StrictUndefined):
    """False, equal to nothing, and unchanged by arithmetic or by asking for its fields."""

    __slots__ = ()

    def _itself(self, *_: object) -> Self:
        return self

    def _never(self, *_: object) -> bool:
        return False

    __getitem__ = __neg__ = __pos__ = __add__ = __radd__ = _itself  # type: ignore[assignment]
    __sub__ = __rsub__ = __truediv__ = __rtruediv__ = _itself  # type: ignore[assignment]
    __floordiv__ = __rfloordiv__ = _itself  # type: ignore[assignment]
    __bool__ = __eq__ = __ne__ = _never  # type: ignore[assignment]
    __lt__ = __le__ = __gt__ = __ge__ = _never  # type: ignore[assignment]
    __hash__ = object.__hash__  # type: ignore[assignment]


class LenientSandbox(Sandbox):
    """The same language and bounds, with `Missing` for what is undefined."""

    def __init__(self) -> None:
        super().__init__(Missing)
        self.filters["_method"] = _where_it_exists(self.filters["_method"])
        for name in self.filters.keys() - {"default", "_charged", "_testable"}:
            self.filters[name] = _propagating_missing(self.filters[name])
        for name in self.tests.keys() - _TESTS_OF_PRESENCE:
            self.tests[name] = _propagating_missing(self.tests[name])  # type: ignore[arg-type]
        lenient = {name: partial(lenient_compare, name) for name in COMPARISONS}
        self.filters |= {"_compare": comparing(lenient), "_concat": _propagating_missing(_concat)}

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _propagating_missing(super().call)(context, function, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return _propagating_missing(super().call_binop)(context, operator, left, right)


class LenientRewriter(OperatorRewriter):
    """Routes `~` through the sandbox as well."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        return filter_node("_concat", *node.nodes) if isinstance(node, nodes.Concat) else node


def _propagating_missing(apply: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(apply)
    def propagating(*args: Any, **kwargs: Any) -> Any:
        if Missing in map(type, (*args, *kwargs.values())):
            return Missing()
        try:
            return apply(*args, **kwargs)
        except UndefinedError:
            return Missing()

    return propagating


def _where_it_exists(method: Callable[..., Any]) -> Callable[..., Any]:
    """One rule meets results of every type, and a mapping lacks `startswith` as it lacks a key."""

    @wraps(method)
    def call(context: Context, owner: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if not any(isinstance(owner, kind) and name in names for kind, names in METHODS.items()):
            return Missing()
        if name == "get" and len(args) == 1 and args[0] not in owner:
            return Missing()
        return method(context, owner, name, *args, **kwargs)

    return call


def lenient_compare(comparison: str, left: Any, right: Any) -> bool:
    """A comparison, by Jinja's name for it. It is false if a side is missing."""
    return _comparable(left, comparison, right) and COMPARISONS[comparison](left, right)


def _comparable(left: Any, comparison: str, right: Any) -> bool:
    if isinstance(left, Missing) or isinstance(right, Missing):
        return False
    if comparison in ("in", "notin"):
        return isinstance(right, (list, tuple, dict)) or (
            isinstance(right, str) and left is not None
        )
    return comparison in ("eq", "ne") or (left is not None and right is not None)


@pass_context
def _concat(_context: Context, *parts: Any) -> str:
    budget.get().charge_for(parts)
    return "".join(map(str, parts))
