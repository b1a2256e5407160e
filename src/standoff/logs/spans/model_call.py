"""One request to a model, as steps."""

from dataclasses import dataclass, field

from standoff.logs.spans.formats.payloads import decoded
from standoff.logs.spans.span import INPUT, OUTPUT, SYSTEM, Span
from standoff.traces.json_values import as_text
from standoff.traces.transcript import Step


@dataclass
class ModelCall:
    """One model span, and the results that tool spans give for the calls that it made."""

    span: Span
    input: list[Step]
    output: list[Step]
    results: dict[int, Step | None] = field(default_factory=dict)
    """By the place in `output` of each call that a tool's span ran."""

    @property
    def has_calls(self) -> bool:
        """Whether its messages show any call."""
        return any(step.kind == "call" for step in self.input + self.output)


def request_of(span: Span) -> ModelCall:
    """Read a span's messages."""
    heard = span.messages(INPUT)
    prompt = _words(decoded(span.attributes.get(SYSTEM) or ""))
    if prompt and not any(step.kind == "system" for step in heard):
        heard.insert(0, Step("system", prompt))
    return ModelCall(span, heard, span.messages(OUTPUT))


def _words(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_words, value))
    if isinstance(value, dict):
        return _words(value.get("parts") or value.get("content") or value.get("text") or "")
    return as_text(value)
