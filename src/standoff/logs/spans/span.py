"""A span in OpenTelemetry's GenAI terms, into which every other convention is put."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from standoff.errors import Place
from standoff.logs.step_builders import result_text
from standoff.traces.json_values import Json, as_name, as_text
from standoff.traces.transcript import Step, Unreadable

GENAI = "OpenTelemetry GenAI"
OPERATION, AGENT = "gen_ai.operation.name", "gen_ai.agent.name"
INPUT, OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
SYSTEM, DEFINITIONS = "gen_ai.system_instructions", "gen_ai.tool.definitions"
TOOL, CALL_ID = "gen_ai.tool.name", "gen_ai.tool.call.id"
ARGUMENTS, RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
CONVERSATION, SESSION = "gen_ai.conversation.id", "session.id"
RESPONSE, PREVIOUS = "gen_ai.response.id", "gen_ai.request.previous_response.id"
ERROR, MCP = "error.type", "mcp.method.name"
RAW = "standoff.raw"
"""The whole of a span in which no attributes were found."""
MENTIONS = "standoff.mentions"
"""Where the span names a tool that matters."""
SUSPECT = "standoff.suspect"
"""Holds `tool` or `model` if a span looks like such a call, in a convention that is not read."""
CHAT, RUNS_TOOL, RUNS_AGENT, OTHER = "chat", "execute_tool", "invoke_agent", "other"

_MODEL_OPERATIONS = (CHAT, "text_completion", "generate_content")
_ERRORS = (
    *("exception.message", "error.message", "otel.status_description"),
    "langfuse.observation.status_message",
)
_MAX_TIME = 2**63

SpanKey = tuple[str, str]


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
    format: str = GENAI
    parent: str | None = None
    name: str = ""
    library: str = ""
    """The instrumentation that recorded it."""
    model: str | None = None
    error: str | None = None
    """The message with which it failed."""

    @property
    def key(self) -> SpanKey:
        """What tells it from every other span."""
        return self.trace, self.id

    @property
    def place(self) -> Place:
        """The file and line that hold it."""
        return Place(self.file, self.line)

    @property
    def source(self) -> tuple[str, str, bool]:
        """What differs when two instrumentations record one event."""
        return self.format, self.library, MCP in self.attributes

    @property
    def is_tool(self) -> bool:
        """Whether it is the execution of a tool."""
        operation = self.attributes.get(OPERATION)
        return operation == RUNS_TOOL or (not operation and bool(self.tool))

    @property
    def is_model(self) -> bool:
        """Whether it is one request to a model."""
        operation = self.attributes.get(OPERATION)
        asks = not operation and any(k in self.attributes for k in ("gen_ai.request.model", INPUT))
        return operation in _MODEL_OPERATIONS or (asks and not self.is_tool)

    @property
    def is_agent(self) -> bool:
        """Whether it is one run of an agent."""
        return self.attributes.get(OPERATION) == RUNS_AGENT

    @property
    def is_call(self) -> bool:
        """Whether it is a call to a tool, a model or an agent."""
        return self.is_tool or self.is_model or self.is_agent

    @property
    def has_messages(self) -> bool:
        """Whether it holds a model's input or output."""
        return not self.is_tool and (INPUT in self.attributes or OUTPUT in self.attributes)

    @property
    def has_content(self) -> bool:
        """Whether it holds a tool's arguments or result."""
        return ARGUMENTS in self.attributes or RESULT in self.attributes

    @property
    def tool(self) -> str | None:
        """The name of the tool that it ran."""
        return self.text(TOOL)

    @property
    def call_id(self) -> str | None:
        """The id of the call that it ran."""
        return self.text(CALL_ID)

    @property
    def conversation(self) -> str | None:
        """The conversation or session that it names."""
        return self.text(CONVERSATION) or self.text(SESSION)

    def text(self, key: str) -> str | None:
        """An attribute as text."""
        value = self.attributes.get(key)
        return None if value in (None, "") else as_text(value)

    def overlaps(self, other: "Span") -> bool:
        """Whether both were under way at some moment."""
        same = (self.start, self.end) == (other.start, other.end)
        return same or (self.start < other.end and other.start < self.end)

    def messages(self, key: str) -> list[Any]:
        """The messages in an attribute that holds them, as a structure or as JSON text."""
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
        return value

    def with_failure(self, call: Step) -> Step:
        """The call that it ran, marked with its error if it failed."""
        return call._replace(failed=True, error=self.error) if self.failed else call

    def result(self) -> Step | None:
        """What the tool returned, if that was recorded."""
        if RESULT not in self.attributes and not self.failed:
            return None
        content = self.attributes.get(RESULT, self.attributes.get(ERROR))
        return Step("result", result_text(content), self.tool, self.call_id, self.failed)


def error_in(*holders: Json) -> str | None:
    """The first message of a failure in these attributes, of a span or of its events."""
    return next(filter(None, (as_name(h.get(key)) for h in holders for key in _ERRORS)), None)


def nanoseconds(value: Any, unit: int | None = None) -> int:
    """A date, or a count of `unit` nanoseconds. With no unit, a small count is of seconds."""
    if isinstance(value, str) and not value.isdigit():
        moment = datetime.fromisoformat(value)
        since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
        value, unit = since // timedelta(microseconds=1), 1000
    count = value if isinstance(value, float) else int(value)
    time = int(count * (unit or (10**9 if abs(count) < _MAX_TIME // 10**9 else 1)))
    if abs(time) >= _MAX_TIME:
        raise OverflowError
    return time
