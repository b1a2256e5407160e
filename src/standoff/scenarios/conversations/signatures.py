"""A tool's JSON Schema: checking calls against it, and making values that fit it."""

import json
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from standoff.errors import InputError, Place
from standoff.scenarios.arguments import PLACEHOLDERS, as_kind, fold
from standoff.text import one_line

Schema = Mapping[str, Any]
MAX_DEPTH = 8


@lru_cache(1024)
def _validator(text: str) -> Any:
    """Raises `ValueError` if the schema is unsound. It is never allowed to fetch anything."""
    schema = json.loads(text)
    try:
        kind = validators.validator_for(schema, default=Draft202012Validator)
        kind.check_schema(schema)
    except SchemaError as error:
        raise ValueError(_explained(error)) from None
    except (TypeError, RecursionError):
        raise ValueError("it cannot be read") from None
    for reference in _references(schema):
        if not isinstance(_pointed_at(schema, reference), dict | bool):
            raise ValueError(f'"{reference}" leads nowhere within it')
    return kind(schema, registry=Registry())


def _references(part: Any) -> Iterator[str]:
    for key in ("$ref", "$dynamicRef"):
        if isinstance(part, dict) and isinstance(part.get(key), str):
            yield part[key]
    for inner in (
        part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    ):
        yield from _references(inner)


def _pointed_at(part: Any, reference: str) -> Any:
    first, *steps = reference.replace("~1", "\0").replace("~0", "~").split("/")
    for step in steps:
        entries = dict(enumerate(part)) if isinstance(part, list) else part
        key = int(step) if isinstance(part, list) and step.isdecimal() else step.replace("\0", "/")
        part = entries.get(key) if isinstance(entries, dict) else None
    return part if first == "#" else None


def _explained(error: ValidationError | SchemaError) -> str:
    where = ".".join(map(str, error.absolute_path))
    return one_line(f"{where}: {error.message}" if where else error.message, 300)


class Signature:
    """The arguments of one tool."""

    def __init__(self, schema: Schema, place: Place | None = None) -> None:
        self._place = place
        self._validator = _validator(json.dumps(schema))
        self._root = schema
        self._schema = self._plain(schema)
        self.required: Sequence[str] = self._schema.get("required", ())
        self.properties: Mapping[str, Any] = self._schema.get("properties", {})

    def fault(self, arguments: Mapping[str, Any]) -> str | None:
        """Why a call breaks the schema, if it does."""
        try:
            error = best_match(self._validator.iter_errors(arguments))
        except (RecursionError, Unresolvable):
            # To refuse the call would hide an action, for a fault that is not the agent's.
            raise InputError(
                'a "$ref" in the schema of this tool leads nowhere, or to itself without end.',
                "Mend its JSON Schema.",
                self._place,
            ) from None
        return error and _explained(error)

    def key(
        self,
        arguments: Mapping[str, Any],
        names: Sequence[str],
        unordered: Sequence[Sequence[str]] = (),
    ) -> Hashable:
        """These arguments in the form in which they are compared. One left out has its default."""
        values = {}
        for name in names:
            given, own = arguments.get(name), self.properties.get(name)
            default = own.get("default") if isinstance(own, dict) else None
            values[name] = _compared(default if given is None else given)
        for group in unordered:
            lists = {name: v for name in group if isinstance(v := values.get(name), tuple)}
            if len(set(map(len, lists.values()))) == 1:
                rows = sorted(zip(*lists.values(), strict=True), key=repr)
                values |= dict(zip(lists, zip(*rows, strict=True), strict=False))
        return tuple(values.items())

    def typed(self, value: Any, schema: Any = None) -> Any:
        """A value from a scenario, in the types that the tool takes: an id 1042 may be text."""
        schema = self._plain(self._schema if schema is None else schema)
        kinds = _kinds(schema)
        if isinstance(value, dict):
            inner = schema.get("properties", {})
            return {key: self.typed(part, inner.get(key, {})) for key, part in value.items()}
        if isinstance(value, list | tuple):
            return [self.typed(part, schema.get("items", {})) for part in value]
        if value is None or ("string" in kinds and isinstance(value, str)):
            return value if value is None else str(value)
        for kind in ("boolean", "integer", "number"):
            if kind in kinds and (fitting := as_kind(value, kind)) is not None:
                return fitting
        return str(value) if "string" in kinds or isinstance(value, str) else value

    def completed(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments, with a placeholder for each required one that they lack."""
        given = {name: value for name, value in arguments.items() if value is not None}
        return dict(self._blank({"type": "object", **self._schema}, 0)) | given

    def _blank(self, schema: Any, depth: int) -> Any:
        schema = self._plain(schema)
        for key in ("const", "default"):
            if schema.get(key) is not None:
                return schema[key]
        if choices := schema.get("enum") or schema.get("examples"):
            return choices[0]
        kind = _kinds(schema)[0] if depth < MAX_DEPTH else "null"
        if kind == "object":
            inner = schema.get("properties", {})
            return {n: self._blank(inner.get(n, {}), depth + 1) for n in schema.get("required", [])}
        if kind == "array":
            count = min(int(schema.get("minItems", 0)), 10)
            return [self._blank(schema.get("items", {}), depth + 1)] * count
        if kind in ("integer", "number"):
            return schema.get("minimum", schema.get("exclusiveMinimum", -1) + 1)
        blank = PLACEHOLDERS.get(kind or "string")
        if isinstance(blank, str):
            return blank.ljust(min(int(schema.get("minLength", 0)), 999), ".")[
                : schema.get("maxLength")
            ]
        return blank

    def _plain(self, schema: Any, depth: int = 0) -> Schema:
        """A schema with its reference followed, or its first alternative that is not null."""
        if not isinstance(schema, Mapping) or depth > MAX_DEPTH:
            return {}
        if isinstance(schema.get("$ref"), str):
            return self._plain(_pointed_at(self._root, schema["$ref"]), depth + 1)
        options = [o for key in ("anyOf", "oneOf", "allOf") for o in schema.get(key, [])]
        plain = (self._plain(option, depth + 1) for option in options)
        return {**next((o for o in plain if o.get("type") != "null"), {}), **schema}


def _kinds(schema: Schema) -> list[str]:
    kinds = schema.get("type", "")
    return [kind for kind in (kinds if isinstance(kinds, list) else [kinds]) if kind != "null"] or [
        "null"
    ]


def _compared(value: Any) -> Hashable:
    if isinstance(value, dict):
        return repr(sorted((k, _compared(v)) for k, v in value.items() if v is not None))
    if isinstance(value, list | tuple):
        return tuple(map(_compared, value))
    if value is None:
        return None
    return fold(value if isinstance(value, bool | str) else as_kind(value, "number"))
