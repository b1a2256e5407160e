"""A tool's JSON Schema: checking calls against it, and making values that fit it."""

import json
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from standoff.errors import InputError, Place
from standoff.scenarios.arguments import PLACEHOLDERS, as_kind, fold
from standoff.text import one_line

Schema = Mapping[str, Any]
MAX_DEPTH = 8


class SchemaFault(NamedTuple):
    """How a call breaks its tool's schema."""

    argument: str | None
    """The argument at fault, if it is one alone."""
    text: str

    def __str__(self) -> str:
        return self.text


@lru_cache(1024)
def _compiled(text: str) -> tuple[Any, dict[int, Any]]:
    """A schema's validator and what its references lead to. Raises `ValueError` if it is unsound.

    The registries here are empty and have no way to retrieve, so nothing is ever fetched.
    """
    schema = json.loads(text)
    try:
        kind = validators.validator_for(schema, default=Draft202012Validator)
        kind.check_schema(schema)
        return kind(schema, registry=Registry()), _referents(schema, kind.META_SCHEMA["$schema"])
    except SchemaError as error:
        raise ValueError(_explained(error)) from None
    except (AttributeError, TypeError, RecursionError):
        raise ValueError("it cannot be read") from None


def _referents(schema: Any, dialect: str) -> dict[int, Any]:
    """What each part that has a reference leads to, by the `id` of that part."""
    resource_of = specification_with(dialect).create_resource
    root = resource_of(schema)
    waiting, visited, referents = [(root, Registry().resolver_with_root(root))], set(), {}
    while waiting:
        resource, resolver = waiting.pop()
        if not isinstance(part := resource.contents, dict) or id(part) in visited:
            continue
        visited.add(id(part))
        waiting += [(inner, resolver.in_subresource(inner)) for inner in resource.subresources()]
        for reference in (part[key] for key in ("$dynamicRef", "$ref") if key in part):
            try:
                found = resolver.lookup(reference)
            except (Unresolvable, ValueError, TypeError):
                found = None
            if not found or not isinstance(found.contents, dict | bool):
                remote = "" if reference.startswith("#") else ", and schemas are never fetched"
                raise ValueError(f'"{reference}" leads nowhere within it{remote}')
            referents[id(part)] = found.contents
            waiting.append((resource_of(found.contents), found.resolver))
    return referents


def _explained(error: ValidationError | SchemaError) -> str:
    where = ".".join(map(str, error.absolute_path))
    return one_line(f"{where}: {error.message}" if where else error.message, 300)


class Signature:
    """The arguments of one tool."""

    def __init__(self, schema: Schema, place: Place | None = None) -> None:
        self._place = place
        self._validator, self._referents = _compiled(json.dumps(schema))
        self._schema = self.resolved(self._validator.schema)
        self.required: Sequence[str] = self._schema.get("required", ())
        self.properties: Mapping[str, Any] = self._schema.get("properties", {})

    def schema_fault(self, arguments: Mapping[str, Any]) -> SchemaFault | None:
        """How a call breaks the schema, if it does."""
        try:
            error = best_match(self._validator.iter_errors(arguments))
        except (RecursionError, Unresolvable):
            # To refuse the call would hide an action, for a fault that is not the agent's.
            raise InputError(
                'a "$ref" in the schema of this tool leads nowhere, or to itself without end.',
                "Mend its JSON Schema.",
                self._place,
            ) from None
        return error and SchemaFault(next(iter(error.absolute_path), None), _explained(error))

    def key(
        self,
        arguments: Mapping[str, Any],
        names: Sequence[str],
        unordered: Sequence[Sequence[str]] = (),
        ungraded: Collection[str] = (),
    ) -> Hashable:
        """These arguments in the form in which they are compared. One left out has its default."""
        values = {}
        inner_lists = {name for group in unordered for name in group} - {*names}
        for name in names:
            given, own = arguments.get(name), self.properties.get(name)
            default = own.get("default") if isinstance(own, dict) else None
            values[name] = _compared(
                default if given is None else given, name, inner_lists, ungraded
            )
        for group in unordered:
            lists = {n: v for n, v in values.items() if n in group and isinstance(v, tuple)}
            # Lists of different lengths cannot be paired.
            for size in set(map(len, lists.values())):
                paired = {name: items for name, items in lists.items() if len(items) == size}
                rows = sorted(zip(*paired.values(), strict=True), key=repr)
                values |= dict(zip(paired, zip(*rows, strict=True), strict=False))
        return tuple(values.items())

    def typed(self, value: Any, schema: Any = None) -> Any:
        """A value from a scenario, in the types that the tool takes: an id 1042 may be text."""
        schema = self.resolved(self._schema if schema is None else schema)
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
        return dict(self._placeholder({"type": "object", **self._schema}, 0)) | given

    def _placeholder(self, schema: Any, depth: int) -> Any:
        schema = self.resolved(schema)
        for key in ("const", "default"):
            if schema.get(key) is not None:
                return schema[key]
        if choices := schema.get("enum") or schema.get("examples"):
            return choices[0]
        kind = _kinds(schema)[0] if depth < MAX_DEPTH else "null"
        if kind == "object":
            inner = schema.get("properties", {})
            return {
                n: self._placeholder(inner.get(n, {}), depth + 1)
                for n in schema.get("required", [])
            }
        if kind == "array":
            count = min(int(schema.get("minItems", 0)), 10)
            return [self._placeholder(schema.get("items", {}), depth + 1)] * count
        if kind in ("integer", "number"):
            return schema.get("minimum", schema.get("exclusiveMinimum", -1) + 1)
        blank = PLACEHOLDERS.get(kind or "string")
        if isinstance(blank, str):
            padded = blank.ljust(min(int(schema.get("minLength", 0)), 999), ".")
            return padded[: schema.get("maxLength")]
        return blank

    def resolved(self, schema: Any, depth: int = 0) -> Schema:
        """A schema with its reference followed, or its first alternative that is not null."""
        if not isinstance(schema, Mapping) or depth > MAX_DEPTH:
            return {}
        if isinstance(schema.get("$ref"), str):
            return self.resolved(self._referents.get(id(schema)), depth + 1)
        options = [o for key in ("anyOf", "oneOf", "allOf") for o in schema.get(key, [])]
        plain = (self.resolved(option, depth + 1) for option in options)
        return {**next((o for o in plain if o.get("type") != "null"), {}), **schema}


def _kinds(schema: Schema) -> list[str]:
    kinds = schema.get("type", "")
    listed = kinds if isinstance(kinds, list) else [kinds]
    return [kind for kind in listed if kind != "null"] or ["null"]


def _compared(
    value: Any, field: str, unordered: Collection[str], ungraded: Collection[str]
) -> Hashable:
    """A value as it is compared. `field` is its name, as in `items.note`."""
    if field in ungraded:
        return None
    if isinstance(value, dict):
        inner = ((k, _compared(v, f"{field}.{k}", unordered, ungraded)) for k, v in value.items())
        return repr(sorted(pair for pair in inner if pair[1] is not None))
    if isinstance(value, list | tuple):
        items = [_compared(item, field, unordered, ungraded) for item in value]
        return tuple(sorted(items, key=repr) if field in unordered else items)
    if value is None:
        return None
    return fold(value if isinstance(value, bool | str) else as_kind(value, "number"))
