"""OTLP JSON as collectors and Tempo write it, the console exporter, and flat lists of spans."""

import re
from base64 import b64decode
from collections.abc import Iterable, Iterator
from typing import Any

from standoff.errors import Place
from standoff.logs.spans.formats.genai_events import EVENTS
from standoff.logs.spans.formats.openinference import KIND
from standoff.logs.spans.formats.payloads import mapping
from standoff.logs.spans.span import RAW, Span, error_in, nanoseconds
from standoff.traces.json_values import Json, as_name, as_object, first_of

_LISTS = (
    *("resourceSpans", "resource_spans", "scopeSpans", "scope_spans"),
    *("instrumentationLibrarySpans", "instrumentation_library_spans"),
)
_ENVELOPES = ("trace", "result")
_SCOPES = ("scope", "instrumentationLibrary", "instrumentation_scope", "instrumentationScope")
_SPAN_IDS = ("spanId", "span_id", "context.span_id")
_PARENTS = ("parentSpanId", "parent_span_id", "parent_id", "parentId")
_WHOLE_EVENTS = (
    *("gen_ai.client.inference.operation.details", "gen_ai.content.prompt"),
    "gen_ai.content.completion",
)
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")


def claims(value: Json) -> bool:
    """Whether it is a span, or an export or a part of one."""
    context = value["context"] if isinstance(value.get("context"), dict) else value
    if any(key in context for key in _SPAN_IDS) and value.keys() & {"attributes", "span_kind"}:
        return True
    if "messages" in value or "role" in value:
        return False
    inside = [value.get(key) for key in _ENVELOPES]
    inside += [value[key][0] for key in ("batches", "spans") if _is_filled(value.get(key))]
    is_timed = "traceId" in value and ("spanId" in value or "duration" in value)
    return (
        is_timed
        or any(key in value for key in _LISTS)
        or any(isinstance(part, dict) and claims(part) for part in inside)
    )


def spans(value: Json, place: Place, library: str = "OpenTelemetry") -> Iterator[Span]:
    """Each span, with its attributes as they were written."""
    library = str(mapping(first_of(value, *_SCOPES)).get("name") or library)
    if key := next((key for key in (*_LISTS, "batches", "spans") if key in value), None):
        for part in value[key]:
            yield from spans(part, place, library)
    elif key := next(
        (k for k in _ENVELOPES if isinstance(value.get(k), dict) and claims(value[k])), None
    ):
        yield from spans(value[key], place, library)
    elif value.keys() - {*_SCOPES, "resource", "schemaUrl", "schema_url"}:
        yield _span(value, place, library)


def with_events(attributes: Json, events: Iterable[tuple[Any, Json]]) -> Json:
    """The attributes, and what the span's named events add to them."""
    listed = []
    for name, fields in events:
        if name in _WHOLE_EVENTS:
            attributes = fields | attributes
        elif str(name).startswith("gen_ai."):
            listed.append(fields | {"event.name": name})
    return attributes | {EVENTS: listed} if listed else attributes


def _is_filled(value: Any) -> bool:
    return isinstance(value, list) and bool(value)


def _span(raw: Json, place: Place, library: str) -> Span:
    ids = raw | (raw.get("context") or {})
    # Phoenix's tables give attributes, and the kind, columns of their own.
    columns = {k[11:]: v for k, v in raw.items() if k.startswith("attributes.") and v is not None}
    if raw.get("span_kind") in ("LLM", "TOOL", "AGENT", "CHAIN"):
        columns[KIND] = raw["span_kind"]
    events = [
        (first_of(event, "name", "event_name"), _attributes(event.get("attributes")))
        for event in first_of(raw, "events", "span_events") or []
    ]
    status = raw.get("status") or raw.get("status_code")
    code = first_of(status, "code", "status_code") if isinstance(status, dict) else status
    said = first_of(as_object(status), "message", "description") or raw.get("status_message")
    parent = first_of(raw, *_PARENTS) or mapping(raw.get("parentSpanContext")).get("spanId")
    attributes = with_events(_attributes(columns) | _attributes(raw.get("attributes")), events)
    return Span(
        place.file,
        place.line,
        trace=_id(first_of(ids, "traceId", "trace_id") or ids["context.trace_id"]),
        id=_id(first_of(ids, *_SPAN_IDS) or ids["spanId"]),
        start=_time(raw, "start"),
        end=_time(raw, "end"),
        failed=code == 2 or str(code).upper().endswith("ERROR"),
        is_root=not parent,
        attributes=attributes or {RAW: raw},
        parent=_id(parent) if parent else None,
        name=str(raw.get("name") or ""),
        library=library,
        error=as_name(said) or error_in(attributes, *(fields for _, fields in events)),
    )


def _id(value: Any) -> str:
    text = str(value)
    return b64decode(text).hex() if _BASE64_ID.fullmatch(text) else text.removeprefix("0x")


def _time(raw: Json, edge: str) -> int:
    if (exact := first_of(raw, f"{edge}TimeUnixNano", f"{edge}_time_unix_nano")) is not None:
        return nanoseconds(exact, 1)
    value = first_of(raw, f"{edge}_time", f"{edge}Time")
    if isinstance(value, list):  # JavaScript's seconds and nanoseconds.
        seconds, rest = value
        return nanoseconds(int(seconds) * 10**9 + int(rest), 1)
    return nanoseconds(value)


def _attributes(raw: Any) -> Json:
    raw = mapping(raw) or raw
    fields = raw if isinstance(raw, dict) else _pairs(raw or [])
    return dict(pair for key, value in fields.items() for pair in _dotted(key, value))


def _dotted(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Attributes that a store has nested, under the names that they were sent with."""
    is_list = isinstance(value, list) and key.startswith("llm.")
    is_open = key.startswith("llm.") and not key.endswith(("json_schema", "arguments", "content"))
    is_space = "." not in key or key in ("openinference.span", "gen_ai.tool", "gen_ai.tool.call")
    is_space = is_space or key in ("gen_ai.operation", "gen_ai.input", "gen_ai.output")
    if is_list or (isinstance(value, dict) and (is_open or is_space)):
        for name, inner in enumerate(value) if is_list else value.items():
            yield from _dotted(f"{key}.{name}", inner)
    else:
        yield key, value


def _pairs(pairs: list[Json]) -> Json:
    return {str(pair["key"]): _any_value(pair.get("value") or {}) for pair in pairs}


def _any_value(value: Json) -> Any:
    for kind, inner in value.items():
        if kind.startswith("array"):
            return [_any_value(part) for part in inner.get("values", [])]
        if kind.startswith("kvlist"):
            return _pairs(inner.get("values", []))
        return int(inner) if kind.startswith("int") else inner
    return None
