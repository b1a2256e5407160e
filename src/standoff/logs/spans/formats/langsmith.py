"""LangSmith runs: listed flat, nested under `child_runs`, or as a post and then a patch."""

from collections.abc import Iterator, Sequence
from typing import Any

from standoff.errors import Place
from standoff.logs.spans import span as genai
from standoff.logs.spans.formats.payloads import (
    final_state,
    mapping,
    model_call,
    present,
    tool_call,
)
from standoff.logs.spans.span import Span, nanoseconds
from standoff.traces.json_values import Json, as_name, first_of, object_at

FORMAT = "LangSmith"
_PATCH = "langsmith.patch"


def claims(value: Json) -> bool:
    """Whether it is a run, or the patch that ends one."""
    is_patch = value.get("operation") == "patch" and "trace_id" in value
    return is_patch or ("run_type" in value and "attributes" not in value and "name" in value)


def spans(value: Json, place: Place, above: Span | None = None) -> Iterator[Span]:
    """The run and those below it."""
    id = str(first_of(value, "id", "run_id") or value["dotted_order"])
    parent = value.get("parent_run_id") or (above and above.id)
    start = nanoseconds(value.get("start_time") or value["end_time"])
    is_patch = value.get("operation") == "patch"
    span = Span(
        place.file,
        place.line,
        trace=str(value.get("trace_id") or (above and above.trace) or _root(value) or parent or id),
        id=f"{id} patch" if is_patch else id,
        start=start,
        end=nanoseconds(value["end_time"]) if value.get("end_time") else start,
        failed=bool(value.get("error")),
        is_root=not parent,
        attributes={_PATCH: [value.get("inputs"), value.get("outputs")]}
        if is_patch
        else _run(value, not parent),
        format=FORMAT,
        parent=str(parent) if parent else None,
        name=str(value.get("name") or ""),
        library=FORMAT,
        model=as_name(object_at(value, "extra", "metadata").get("ls_model_name")),
        error=as_name(value.get("error")),
    )
    yield span
    for child in value.get("child_runs") or []:
        yield from spans(child, place, span)


def patched(spans: Sequence[Span]) -> list[Span]:
    """These, with each patch applied to its run."""
    patches = {s.id.removesuffix(" patch"): s for s in spans if _PATCH in s.attributes}
    whole = []
    for span in (span for span in spans if _PATCH not in span.attributes):
        if patch := patches.pop(span.id, None):
            content = _content(
                span.attributes.get(genai.OPERATION), span.is_root, *patch.attributes[_PATCH]
            )
            attributes = span.attributes | content
            failed = patch.failed or genai.ERROR in attributes
            whole.append(
                span._replace(
                    end=patch.end, failed=failed, error=patch.error, attributes=attributes
                )
            )
        else:
            whole.append(span)
    # Without its post, nothing says what kind of run it was.
    return whole + [span._replace(attributes={genai.SUSPECT: "tool"}) for span in patches.values()]


def _root(run: Json) -> str:
    return str(run.get("dotted_order") or "").partition(".")[0].partition("Z")[2]


def _run(run: Json, is_root: bool) -> Json:
    extra = mapping(run.get("extra"))
    metadata = mapping(extra.get("metadata")) | mapping(
        first_of(run, "metadata", "custom_metadata")
    )
    kind = str(run["run_type"]).lower()
    operation = {"llm": genai.CHAT, "chat_model": genai.CHAT, "tool": genai.RUNS_TOOL}.get(kind)
    found = {
        genai.OPERATION: operation or genai.OTHER,
        genai.SESSION: first_of(metadata, "thread_id", "session_id", "conversation_id"),
        genai.DEFINITIONS: mapping(extra.get("invocation_params")).get("tools"),
    }
    if operation == genai.RUNS_TOOL:
        found |= {genai.TOOL: run["name"], genai.CALL_ID: extra.get("tool_call_id")}
    return present(found) | _content(operation, is_root, run.get("inputs"), run.get("outputs"))


def _content(operation: Any, is_root: bool, inputs: Any, outputs: Any) -> Json:
    if operation == genai.CHAT:
        return model_call(inputs, outputs or None)
    if operation != genai.RUNS_TOOL:
        return final_state(outputs) if is_root else {}
    is_wrapped = isinstance(outputs, dict) and outputs.keys() == {"output"}
    return tool_call(inputs, outputs["output"] if is_wrapped else outputs or None)
