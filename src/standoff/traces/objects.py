"""A library's own message objects, as the plain data that it would have logged."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any


def as_data(value: Any) -> Any:
    """With every pydantic model and dataclass in it turned into a mapping."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, dict | Mapping):
        return {key: as_data(inner) for key, inner in value.items()}
    if isinstance(value, list | Sequence | Iterator) and not isinstance(value, bytes):
        return [as_data(inner) for inner in value]
    if hasattr(value, "model_dump"):
        return as_data(value.model_dump())
    if is_dataclass(value):
        return {field.name: as_data(getattr(value, field.name)) for field in fields(value)}
    return str(value)
