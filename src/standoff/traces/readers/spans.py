"""OpenTelemetry spans, from OTLP JSON or from the Python SDK's console exporter."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from standoff.errors import Place
from standoff.traces.readers.messages import Json, as_text, read_messages, result_text
from standoff.traces.transcript import Step, Unreadable

INPUT, OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
ARGUMENTS, RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
_MODEL_OPERATIONS = ("chat", "text_completion", "generate_content")
_DETAILS_EVENT = "gen_ai.client.inference.operation.details"
_SCOPES = ("scopeSpans", "scope_spans")
_MAX_TIME = 2**63


class Span(NamedTuple):
    """What an audit needs of one span. Times are in nanoseconds."""

    file: str
    line: int | None
    trace: str
    id: str
    start: int
    end: int
    failed: bool
    is_root: bool
    attributes: Json

    @property
    def place(self) -> Place:
        """Where it was read."""
        return Place(self.file, self.line)

    @property
    def is_tool(self) -> bool:
        """Whether it is the execution of a tool."""
        operation = self.attributes.get("gen_ai.operation.name")
        return operation == "execute_tool" or (not operation and bool(self.tool))

    @property
    def is_model(self) -> bool:
        """Whether it is one request to a model."""
        operation = self.attributes.get("gen_ai.operation.name")
        asks = not operation and any(k in self.attributes for k in ("gen_ai.request.model", INPUT))
        return operation in _MODEL_OPERATIONS or (asks and not self.is_tool)

    @property
    def tool(self) -> str | None:
        """The name of the tool that it ran."""
        return self.text("gen_ai.tool.name")

    @property
    def call_id(self) -> str | None:
        """The id of the call that it ran."""
        return self.text("gen_ai.tool.call.id")

    def text(self, key: str) -> str | None:
        """An attribute as text."""
        value = self.attributes.get(key)
        return None if value in (None, "") else as_text(value)

    def messages(self, key: str) -> list[Step]:
        """The steps in an attribute that holds messages, as a structure or as JSON text."""
        value = self.attributes.get(key) or []
        try:
            value = json.loads(value) if isinstance(value, str) else value
        except ValueError:
            value = None
        if not isinstance(value, list):
            raise Unreadable(
                f"{key} of span {self.id[:40]} is not a JSON list.",
                "If it was cut short, raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT.",
            )
        return read_messages(value)

    def result(self) -> Step | None:
        """What the tool returned, if that was recorded."""
        if RESULT not in self.attributes and not self.failed:
            return None
        content = self.attributes.get(RESULT, self.attributes.get("error.type"))
        return Step("result", result_text(content), self.tool, self.call_id, self.failed)


def is_spans(value: Any) -> bool:
    """Whether it is a span, a list of spans, or one resource's part of an OTLP export."""
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], dict) and is_spans(value[0])
    if not isinstance(value, dict):
        return False
    context = value.get("context") if isinstance(value.get("context"), dict) else value
    identified = isinstance(context, dict) and ("spanId" in context or "span_id" in context)
    return (identified and "attributes" in value) or any(
        key in value for key in (*_SCOPES, "resourceSpans", "traceId") if "messages" not in value
    )


def read_spans(value: Any, place: Place) -> list[Span]:
    """The GenAI spans in it. Others are of no interest."""
    try:
        spans = [_span(raw, place) for raw in _flattened(value)]
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise Unreadable(
            "holds a span whose ids, times or attributes cannot be read.",
            "Export OTLP JSON, or the output of the SDK's ConsoleSpanExporter.",
        ) from None
    return [span for span in spans if span.attributes.keys() - {"error.type"}]


def _flattened(value: Any) -> Iterator[Json]:
    if isinstance(value, list):
        for part in value:
            yield from _flattened(part)
    elif key := next((k for k in ("resourceSpans", *_SCOPES, "spans") if k in value), None):
        yield from _flattened(value[key])
    elif value.keys() - {"scope", "resource", "schemaUrl", "schema_url"}:
        yield value


def _span(raw: Json, place: Place) -> Span:
    ids = raw.get("context") or raw
    attributes = _attributes(raw.get("attributes"))
    for event in raw.get("events") or []:
        if event.get("name") == _DETAILS_EVENT:
            attributes = _attributes(event.get("attributes")) | attributes
    status = raw.get("status") or {}
    code = status.get("code", status.get("status_code"))
    return Span(
        place.file,
        place.line,
        trace=str(ids.get("traceId") or ids["trace_id"]).removeprefix("0x"),
        id=str(ids.get("spanId") or ids["span_id"]).removeprefix("0x"),
        start=_time(raw, "start"),
        end=_time(raw, "end"),
        failed=code in (2, "ERROR", "STATUS_CODE_ERROR") or "error.type" in attributes,
        is_root=not any(raw.get(key) for key in ("parentSpanId", "parent_span_id", "parent_id")),
        attributes=attributes,
    )


def _time(raw: Json, edge: str) -> int:
    value = raw.get(f"{edge}TimeUnixNano", raw.get(f"{edge}_time_unix_nano"))
    value = raw[f"{edge}_time"] if value is None else value
    if isinstance(value, str) and not value.isdigit():
        moment = datetime.fromisoformat(value)
        since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
        value = since // timedelta(microseconds=1) * 1000
    if abs(int(value)) >= _MAX_TIME:
        raise OverflowError
    return int(value)


def _attributes(raw: Any) -> Json:
    attributes = raw if isinstance(raw, dict) else _pairs(raw or [])
    return {k: v for k, v in attributes.items() if k.startswith("gen_ai.") or k == "error.type"}


def _pairs(pairs: list[Json]) -> Json:
    return {pair["key"]: _any_value(pair.get("value") or {}) for pair in pairs}


def _any_value(value: Json) -> Any:
    for kind, inner in value.items():
        if kind.startswith("array"):
            return [_any_value(part) for part in inner.get("values", [])]
        if kind.startswith("kvlist"):
            return _pairs(inner.get("values", []))
        return int(inner) if kind.startswith("int") else inner
    return None
