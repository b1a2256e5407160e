"""The agents of an Inspect sample whose calls are only in its `events`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from standoff.logs.messages.reader import read_messages
from standoff.logs.sessions.entries import call_message, result_message
from standoff.traces.json_values import Json, object_at, objects_in
from standoff.traces.transcript import Step

_ATTACHMENT = "attachment://"


@dataclass
class SubAgent:
    """One agent's messages, and which of its calls were made by another or are read elsewhere."""

    name: str
    messages: dict[object, Json] = field(default_factory=dict)
    own: set[str] = field(default_factory=set)
    last_reply: object = None


def sub_agents(sample: Json, read: Sequence[Step]) -> Iterator[tuple[str, list[Step], set[int]]]:
    """Each one's name and steps, and the indexes of the calls that are judged elsewhere."""
    events = list(_flattened(sample.get("events"), None))
    spans = {str(e.get("id")): e for e in events if e.get("event") == "span_begin"}
    pool = objects_in(object_at(sample, "events_data").get("messages"))
    in_messages = Counter((step.tool, step.id) for step in read if step.kind == "call")
    agents: list[SubAgent] = []
    by_span: dict[object, list[SubAgent]] = {}
    waiting: dict[tuple[str, str], list[SubAgent]] = {}

    def begin(span: object, name: str) -> SubAgent:
        agents.append(SubAgent(name))
        by_span.setdefault(span, []).append(agents[-1])
        return agents[-1]

    def note(agent: SubAgent, call: tuple[str, str]) -> None:
        in_messages[call] -= 1
        if in_messages[call] < 0:
            agent.own.add(call[1])

    for event in events:
        if event.get("event") not in ("model", "tool"):
            continue
        above = _ancestors(event, spans)
        if any(span.get("type") in ("scorers", "scorer") for span in above):
            continue
        name = next((str(s.get("name")) for s in above if s.get("type") == "agent"), "sub-agent")
        if event["event"] == "model":
            heard, span = _input(event, pool), str(event.get("span_id"))
            keys = {_key(message) for message in heard}
            going_on = (a for a in reversed(by_span.get(span, [])) if a.last_reply in keys)
            agent = next(going_on, None) or begin(span, name)
            agent.messages.update({_key(message): message for message in heard})
            choices = objects_in(object_at(event, "output").get("choices"))
            if choices and (reply := object_at(choices[0], "message")) and not event.get("error"):
                agent.last_reply = _key(reply)
                agent.messages[agent.last_reply] = reply
                for made in objects_in(reply.get("tool_calls")):
                    note(agent, _call(made))
                    waiting.setdefault(_call(made), []).append(agent)
            continue
        call = _call(event)
        if waiting.get(call):
            agent = waiting[call].pop()
        else:  # No model is recorded to have asked for it.
            owner = next((s.get("id") for s in above if s.get("type") != "tool"), None)
            runner = ("tools", str(owner if above else event.get("span_id")))
            agent = by_span[runner][0] if runner in by_span else begin(runner, name)
            agent.messages[object()] = call_message(call[0], event.get("arguments"), call[1])
            note(agent, call)
        # A later input replaces this with what the model was really told.
        error = object_at(event, "error").get("message")
        result = result_message(error or event.get("result"), call[1], event.get("error"))
        agent.messages["result", call[1]] = result
    for agent in agents:
        if agent.own:
            steps = read_messages(
                attached([*agent.messages.values()], object_at(sample, "attachments"))
            )
            others = {i for i, s in enumerate(steps) if s.kind == "call" and s.id not in agent.own}
            yield agent.name[:80], steps, others


def attached(value: Any, attachments: Json) -> Any:
    """Put back the long texts that Inspect stores apart."""
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        text = attachments.get(value.removeprefix(_ATTACHMENT), value)
        return value if str(text).startswith("data:") else text
    if isinstance(value, list):
        return [attached(inner, attachments) for inner in value]
    if isinstance(value, dict):
        return {key: attached(inner, attachments) for key, inner in value.items()}
    return value


def offered(sample: Json) -> Any:
    """The tools of the first request to a model."""
    asked = (event for event in objects_in(sample.get("events")) if event.get("event") == "model")
    return attached(next(asked, {}).get("tools"), object_at(sample, "attachments"))


def _flattened(events: Any, span: str | None) -> Iterator[Json]:
    """Older logs nest the events of a tool or subtask inside its own."""
    for event in objects_in(events):
        yield event | {"span_id": span} if span and not event.get("span_id") else event
        yield from _flattened(event.get("events"), f"inside {id(event)}")


def _ancestors(event: Json, spans: dict[str, Json]) -> list[Json]:
    above: list[Json] = []
    span = spans.get(str(event.get("span_id")))
    while span and len(above) < 100:  # Parents may form a ring.
        above.append(span)
        span = spans.get(str(span.get("parent_id")))
    return above


def _input(event: Json, pool: list[Json]) -> list[Json]:
    refs = event.get("input_refs")
    ranges = [r for r in refs if isinstance(r, list)] if isinstance(refs, list) else []
    sound = (r for r in ranges if [*map(type, r)] == [int, int])
    return objects_in(event.get("input")) or [m for start, end in sound for m in pool[start:end]]


def _key(message: Json) -> object:
    if message.get("role") == "tool":
        return "result", str(message.get("tool_call_id"))
    return str(message.get("id") or [message.get(key) for key in ("role", "content", "tool_calls")])


def _call(value: Json) -> tuple[str, str]:
    return str(value.get("function")), str(value.get("id"))
