"""The events of a Google ADK session, which all of its agents share."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from standoff.logs.messages import gemini
from standoff.logs.step_builders import placed_as, unread
from standoff.traces.json_values import Json, as_object, first_of
from standoff.traces.transcript import Step

NAME = "Google ADK"
_REWINDS = ("rewind_before_invocation_id", "rewindBeforeInvocationId")


def claims(message: Json) -> bool:
    """Whether it is an event. One that only changes the state has no content."""
    if not isinstance(message.get("author"), str) or "role" in message:
        return False
    has_parts = "parts" in as_object(message.get("content"))
    return has_parts or "invocation_id" in message or "invocationId" in message


def translate(messages: list[Json]) -> Iterator[Json]:
    """A result is put after the calls of the parallel agents that could not see it."""
    events = [event for event in messages if not event.get("partial")]
    branches = [str(event.get("branch") or "") for event in events]
    translated = list(map(_message, events))
    callers = [index for index, message in enumerate(translated) if _steps(message, "call")]
    last_call = {branches[index]: index for index in callers}
    latest_first = sorted(last_call, key=last_call.__getitem__, reverse=True)

    @cache
    def hidden_until(branch: str) -> int:
        return next((last_call[other] for other in latest_first if not _sees(other, branch)), -1)

    delayed: dict[int, list[Json]] = defaultdict(list)
    owed: dict[str, dict[str | None, int]] = defaultdict(dict)
    for index, (branch, message) in enumerate(zip(branches, translated, strict=True)):
        if (results := _steps(message, "result")) and (until := hidden_until(branch)) > index:
            delayed[until].append(message)
            for viewer in (branch, ""):
                owed[viewer] |= {step.tool: until for step in results}
            continue
        if _steps(message, "call"):
            why = "a result came while another agent ran in parallel"
            missing = [tool for tool, until in owed.pop(branch, {}).items() if until >= index]
            yield {"role": "system", "content": [Step("gap", why, tool) for tool in missing]}
        yield message
        yield from delayed.pop(index, ())


def _message(event: Json) -> Json:
    message = gemini.message_of(as_object(event.get("content")))
    if event["author"] != "user" and message["role"] == "user":
        message["role"] = "system"
    if first_of(as_object(event.get("actions")), *_REWINDS):
        message["content"].append(unread("a rewind, which took earlier events from the agent"))
    return placed_as(event, message)


def _steps(message: Json, kind: str) -> list[Step]:
    return [block for block in message["content"] if isinstance(block, Step) and block.kind == kind]


def _sees(viewer: str, branch: str) -> bool:
    return not viewer or not branch or f"{viewer}.".startswith(f"{branch}.")
