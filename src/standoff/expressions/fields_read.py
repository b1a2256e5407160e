"""Finds the fields that an expression reads without naming their path, as `map` and `[item]` do."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from standoff.expressions.clauses import FieldPath, fields, value_at
from standoff.expressions.compiler import Expression
from standoff.expressions.limits import Budget, ExpressionError

_MAX_DEPTH = 20


def fields_read(
    expression: Expression, values: Mapping[str, Any], limits: Budget
) -> list[FieldPath]:
    """The fields that it names, but in place of a list or an object, what it reads inside that."""
    named = [path for path in fields(expression) if path[0] in values]
    if not any(isinstance(value_at(values, path), dict | list) for path in named):
        return named
    read: dict[FieldPath, None] = {}
    watched = {path[0]: _watched(value_at(values, path[:1]), path[:1], read) for path in named}
    with suppress(ExpressionError):
        expression.evaluate({str(name): value for name, value in watched.items()}, limits)
    paths = dict.fromkeys([*named, *read])
    outer = {path[:length] for path in paths for length in range(1, len(path))}
    return [path for path in paths if path not in outer]


class _WatchedObject(dict[str, Any]):
    """Notes the path of each key that is asked for."""

    def __init__(self, own: dict[str, Any], path: FieldPath, read: dict[FieldPath, None]) -> None:
        super().__init__(own)
        self._own, self._path, self._read = own, path, read

    def __getitem__(self, key: str) -> Any:
        if isinstance(key, str):
            self._read[*self._path, key] = None
        return _watched(self._own[key], (*self._path, key), self._read)

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self:
            return default
        return self[key]

    def values(self) -> Any:
        return [_watched(inner, (*self._path, key), self._read) for key, inner in self.items()]


def _watched(value: Any, path: FieldPath, read: dict[FieldPath, None]) -> Any:
    if len(path) > _MAX_DEPTH:
        return value
    if isinstance(value, list):
        return [_watched(entry, (*path, index), read) for index, entry in enumerate(value)]
    return _WatchedObject(value, path, read) if isinstance(value, dict) else value
