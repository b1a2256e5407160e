"""The Jinja environment: which filters and methods exist, and what each may build.

A dot reads data and never a Python attribute, so `order.items` is the record's `items` key.
"""

import re
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, Undefined, pass_context
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

from standoff.errors import choose_from
from standoff.expressions.functions import FUNCTIONS
from standoff.expressions.limits import MAX_DIGITS, STEP, ExpressionError, budget, too_many_digits
from standoff.expressions.operators import COMPARISONS, comparing, replace_filters_and_tests
from standoff.expressions.truth_and_order import SplicedDigits, quantity, testable

FILTERS = (
    *("abs", "capitalize", "count", "default", "first", "float", "format", "int", "items", "join"),
    *("last", "length", "list", "lower", "map", "max", "min", "reject", "rejectattr", "replace"),
    *("reverse", "round", "select", "selectattr", "sort", "string", "sum", "title", "trim"),
    *("unique", "upper"),
)
TEXT_METHODS = (
    *("capitalize", "count", "endswith", "format", "isdigit", "join", "ljust", "lower", "lstrip"),
    *("replace", "rjust", "rstrip", "split", "splitlines", "startswith", "strip", "title"),
    *("upper", "zfill"),
)
METHODS: dict[type, Sequence[str]] = {
    str: TEXT_METHODS,
    dict: ("get", "items", "keys", "values"),
    list: ("count", "index"),
}
_INDEXABLE = (dict, Undefined, Sequence)
_LOOP_FIELDS = ("first", "index", "index0", "last", "length", "revindex")
_WIDE_PERCENT = re.compile(r"%(\([^)]*\))?[-+ #0]*(\d*\.)?(\d{4}|\*)")


class Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's immutable sandbox, narrowed to lists of what is allowed."""

    intercepted_binops = frozenset({"*", "**", "%", "+"})

    def __init__(self, undefined: type[Undefined] = StrictUndefined) -> None:
        super().__init__(undefined=undefined, optimized=False)
        self.globals = dict(FUNCTIONS)
        replace_filters_and_tests(self)
        self.filters = {name: _bounded(name, self.filters[name]) for name in FILTERS}
        self.filters |= {"_charged": _charged, "_loop": _loop, "_method": _method}
        self.filters |= {"_compare": comparing(COMPARISONS), "_testable": testable}

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, _INDEXABLE):
            try:
                return obj[argument]
            except (LookupError, TypeError):
                pass
        elif isinstance(obj, LoopContext) and argument in _LOOP_FIELDS:
            return getattr(obj, argument)
        return self.undefined(hint=f'there is no field "{str(argument)[:60]}"')

    getattr = getitem  # type: ignore[assignment]

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            _check_percent(left, right)
        elif operator == "**" and abs(right) > 10 * MAX_DIGITS // 3:
            raise too_many_digits()
        elif operator == "*":
            for repeated, times in ((left, right), (right, left)):
                if isinstance(repeated, str | list | tuple) and isinstance(times, int):
                    budget.get().allow(len(repeated) * times)
        result = super().call_binop(context, operator, left, right)
        texts = (side for side in (left, right) if isinstance(side, str))
        return (
            SplicedDigits(result)
            if isinstance(result, str) and all(map(quantity, texts))
            else result
        )


# Taking the context stops Jinja from evaluating these, and all inside them, while it compiles.
@pass_context
def _charged(_context: Context, value: Any) -> Any:
    if callable(value) and not isinstance(value, Undefined):
        raise ExpressionError("uses a function as a value.", "Call it, with its arguments.")
    budget.get().charge_for(value)
    return value


@pass_context
def _loop(_context: Context, values: Any, body_size: int) -> list[Any]:
    items = list(values)
    budget.get().spend(len(items) * (STEP + body_size))
    return items


@pass_context
def _method(_context: Context, owner: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(owner, Undefined):
        return owner[name]
    allowed = next((names for kind, names in METHODS.items() if isinstance(owner, kind)), ())
    if name not in allowed:
        raise ExpressionError(f'this value has no method "{name}".', choose_from(name, allowed))
    if name == "format":
        return _Formatter().vformat(owner, args, kwargs)
    if name == "join" and args:
        _check_growth(name, args[0], [owner])
    else:
        _check_growth(name, owner, [*args, *kwargs.values()])
    result = getattr(owner, name)(*args, **kwargs)
    return list(result) if name in ("items", "keys", "values") else result


def _bounded(name: str, apply: Callable[..., Any]) -> Callable[..., Any]:
    start = 1 if hasattr(apply, "jinja_pass_arg") else 0

    @wraps(apply)
    def bounded(*args: Any, **kwargs: Any) -> Any:
        _check_growth(name, args[start], [*args[start + 1 :], *kwargs.values()])
        result = apply(*args, **kwargs)
        if not isinstance(result, Iterator):
            return result
        items, size = [], 0
        for item in result:
            size += budget.get().charge_for(item)
            budget.get().allow(size)
            items.append(item)
        return items

    return bounded


def _check_growth(name: str, value: Any, arguments: Sequence[Any]) -> None:
    """Charge for reading a value, and refuse calls whose result would dwarf their input."""
    limits = budget.get()
    if name in ("length", "count", "first", "last", "get", "default", "startswith", "endswith"):
        limits.spend(STEP + (len(value) // STEP if isinstance(value, str | list) else 0))
        return
    size = limits.charge_for(value)
    longest = max((limits.charge_for(argument) for argument in arguments), default=0)
    numbers = [abs(argument) for argument in arguments if isinstance(argument, int)]
    if name == "format":
        _check_percent(str(value), arguments)
    elif name in ("replace", "join"):
        limits.allow(size * longest // 16)
    elif name in ("select", "selectattr", "reject", "rejectattr", "sum", "strip", "trim"):
        limits.spend(size * longest // STEP)
    elif name in ("ljust", "rjust", "zfill"):
        limits.allow(max(numbers, default=0))
    elif name == "round" and max(numbers, default=0) > MAX_DIGITS:
        raise too_many_digits()


def _check_percent(form: str, values: Any) -> None:
    if _WIDE_PERCENT.search(form):
        raise _too_wide()
    budget.get().allow(form.count("%") * budget.get().charge_for(values) // 16)


def _too_wide() -> ExpressionError:
    return ExpressionError("asks for a field that is too wide.", "Use a width under 1000.")


class _Formatter(string.Formatter):
    """`str.format` without its access to attributes."""

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if not re.fullmatch(r"\w+", field_name):
            raise ExpressionError(
                f'the format field "{field_name}" is not allowed.', "Pass the value itself."
            )
        return super().get_field(field_name, args, kwargs)

    def format_field(self, value: Any, format_spec: str) -> Any:
        if re.search(r"\d{4}", format_spec):
            raise _too_wide()
        text = super().format_field(value, format_spec)
        budget.get().charge_for(text)
        return text
