"""BeeAI, which writes one span for each event in a tool's run: its start, outcome and finish."""

import re
from collections import defaultdict
from collections.abc import Sequence

from standoff.logs.spans import span as genai
from standoff.logs.spans.formats import openinference
from standoff.logs.spans.formats.payloads import present
from standoff.logs.spans.span import Span
from standoff.traces.json_values import Json

FORMAT = openinference.FORMAT

_EVENT = re.compile(r"tool\.(?P<tool>.+)\.(?P<event>start|success|error|retry|finish)-\d+")


def translate(name: str, attributes: Json) -> Json:
    """The span's GenAI attributes, if it is such an event."""
    if not (named := _EVENT.fullmatch(name)) or attributes.get(openinference.KIND) != "TOOL":
        return {}
    arguments = attributes.get("tool.parameters") if named["event"] == "start" else None
    return present({genai.TOOL: named["tool"], genai.ARGUMENTS: arguments})


def runs_of_events(spans: Sequence[Span]) -> list[Span]:
    """Spans that are in order, with the events of each run made one span."""
    kept: list[Span] = []
    running: dict[tuple[str, str | None, str | None], list[int]] = defaultdict(list)
    for span in spans:
        named = _EVENT.fullmatch(span.name) if span.is_tool else None
        runs = running[span.trace, span.parent, span.tool] if named else []
        if not named or named["event"] == "start":
            runs.append(len(kept))
            kept.append(span)
        elif not runs and named["event"] in ("success", "error"):
            kept.append(span)  # Its start was lost.
        elif len(runs) == 1 and named["event"] in ("success", "error"):
            # An outcome does not say whose it is, so runs that overlap get none.
            start, failed = kept[runs[0]], span.failed or named["event"] == "error"
            attributes = start.attributes | span.attributes
            kept[runs.pop()] = start._replace(
                end=span.start, failed=failed, error=span.error, attributes=attributes
            )
    return kept
