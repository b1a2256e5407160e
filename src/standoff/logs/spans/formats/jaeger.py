"""The JSON of Jaeger's query service and its download button."""

from collections.abc import Iterator
from typing import Any

from standoff.errors import Place
from standoff.logs.spans.formats.otlp import with_events
from standoff.logs.spans.span import RAW, Span, error_in, nanoseconds
from standoff.traces.json_values import Json


def claims(value: Json) -> bool:
    """Whether it is a trace or a span."""
    return "traceID" in value and ("spans" in value or "spanID" in value)


def spans(value: Json, place: Place) -> Iterator[Span]:
    """Each span, with its attributes as they were written."""
    for raw in value.get("spans", [value]):
        tags = _fields(raw.get("tags"))
        logs = [_fields(log.get("fields")) for log in raw.get("logs") or []]
        parents = [link["spanID"] for link in raw.get("references") or []]
        parent = parents[0] if parents else raw.get("parentSpanID")
        yield Span(
            place.file,
            place.line,
            trace=str(raw["traceID"]).zfill(32),
            id=str(raw["spanID"]),
            start=nanoseconds(raw["startTime"], 1000),
            end=nanoseconds(int(raw["startTime"]) + int(raw["duration"]), 1000),
            failed=tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR",
            is_root=not parent,
            attributes=with_events(tags, [(log.get("event"), log) for log in logs]) or {RAW: raw},
            parent=str(parent) if parent else None,
            name=str(raw.get("operationName") or ""),
            library=str(tags.get("otel.scope.name") or tags.get("otel.library.name") or "Jaeger"),
            error=error_in(tags, *logs),
        )


def _fields(pairs: Any) -> Json:
    return {str(pair["key"]): pair.get("value") for pair in pairs or []}
