"""The agents of an Inspect sample whose calls are only in its `events`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from standoff.logs.messages.reader import read_messages
from standoff.logs.sessions.entries import call_message, result_message
from standoff.traces.json_values import Json, as_list, object_at, objects_in
from standoff.traces.transcript import LogTranscript, Step

_ATTACHMENT = "attachment://"


@dataclass
class _Agent:
    name: str
    messages: dict[object, Json] = field(default_factory=dict)
    own_call_ids: set[str] = field(default_factory=set)
    """Its other calls are judged in the sample's own messages."""
    last_reply: object = None


def sub_agents(sample: Json, main: LogTranscript) -> Iterator[LogTranscript]:
    """The transcript of each agent that made a call which the main transcript lacks."""
    agents = _Agents(sample, main.steps)
    events = list(_flattened(sample.get("events"), None))
    spans = {str(e.get("id")): e for e in events if e.get("event") == "span_begin"}
    for event in events:
        if event.get("event") in ("model", "tool"):
            agents.add(event, _ancestors(event, spans))
    for agent in agents.all:
        if own := agent.own_call_ids:
            steps = read_messages(with_attachments([*agent.messages.values()], sample))
            others = (i for i, s in enumerate(steps) if s.kind == "call" and s.id not in own)
            labels = {**main.labels, "agent": agent.name[:80]}
            yield replace(main, steps=steps, labels=labels, tools=(), repeated=frozenset(others))


class _Agents:
    """Sorts a sample's model and tool events by the agent that they belong to."""

    def __init__(self, sample: Json, read: Sequence[Step]) -> None:
        self.all: list[_Agent] = []
        self._pool = objects_in(object_at(sample, "events_data").get("messages"))
        self._in_main = Counter((step.tool, step.id) for step in read if step.kind == "call")
        self._by_span: dict[object, list[_Agent]] = defaultdict(list)
        self._waiting: dict[tuple[str, str], list[_Agent]] = defaultdict(list)

    def add(self, event: Json, above: list[Json]) -> None:
        if not any(span.get("type") in ("scorers", "scorer") for span in above):
            (self._add_request if event["event"] == "model" else self._add_result)(event, above)

    def _add_request(self, event: Json, above: list[Json]) -> None:
        messages = {_key(message): message for message in _input(event, self._pool)}
        span = str(event.get("span_id"))
        continued = (a for a in reversed(self._by_span[span]) if a.last_reply in messages)
        agent = next(continued, None) or self._begin(span, above)
        agent.messages |= messages
        choices = objects_in(object_at(event, "output").get("choices"))
        if choices and (reply := object_at(choices[0], "message")) and not event.get("error"):
            agent.last_reply = _key(reply)
            agent.messages[agent.last_reply] = reply
            for call in map(_tool_and_id, objects_in(reply.get("tool_calls"))):
                self._count(agent, call)
                self._waiting[call].append(agent)

    def _add_result(self, event: Json, above: list[Json]) -> None:
        tool, id = call = _tool_and_id(event)
        if self._waiting[call]:
            agent = self._waiting[call].pop()
        else:  # No model is recorded to have asked for it.
            owner = next((s.get("id") for s in above if s.get("type") != "tool"), None)
            span = ("tools", str(owner if above else event.get("span_id")))
            agent = next(iter(self._by_span[span]), None) or self._begin(span, above)
            agent.messages[object()] = call_message(tool, event.get("arguments"), id)
            self._count(agent, call)
        # A later input replaces this with what the model was really told.
        content = object_at(event, "error").get("message") or event.get("result")
        agent.messages["result", id] = result_message(content, id, event.get("error"))

    def _begin(self, span: object, above: list[Json]) -> _Agent:
        names = (str(s.get("name")) for s in above if s.get("type") == "agent")
        self.all.append(agent := _Agent(next(names, "sub-agent")))
        self._by_span[span].append(agent)
        return agent

    def _count(self, agent: _Agent, call: tuple[str, str]) -> None:
        self._in_main[call] -= 1
        if self._in_main[call] < 0:
            agent.own_call_ids.add(call[1])


def with_attachments(value: Any, sample: Json) -> Any:
    """The value, with the long texts put back that Inspect stores apart in the sample."""
    if not (attachments := object_at(sample, "attachments")):
        return value
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        text = attachments.get(value.removeprefix(_ATTACHMENT), value)
        return value if str(text).startswith("data:") else text
    if isinstance(value, list):
        return [with_attachments(inner, sample) for inner in value]
    if isinstance(value, dict):
        return {key: with_attachments(inner, sample) for key, inner in value.items()}
    return value


def offered_tools(sample: Json) -> Any:
    """The tools of the first request to a model."""
    requests = (e for e in objects_in(sample.get("events")) if e.get("event") == "model")
    return with_attachments(next(requests, {}).get("tools"), sample)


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
    """A request's messages, which newer logs give as ranges of a shared pool."""
    refs = as_list(event.get("input_refs"))
    ranges = (r for r in refs if isinstance(r, list) and [*map(type, r)] == [int, int])
    return objects_in(event.get("input")) or [m for start, end in ranges for m in pool[start:end]]


def _key(message: Json) -> object:
    if message.get("role") == "tool":
        return "result", str(message.get("tool_call_id"))
    return str(message.get("id") or [message.get(key) for key in ("role", "content", "tool_calls")])


def _tool_and_id(value: Json) -> tuple[str, str]:
    return str(value.get("function")), str(value.get("id"))
