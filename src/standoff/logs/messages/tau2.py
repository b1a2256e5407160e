"""The messages of tau2-bench, where the user has tools too."""

from collections.abc import Iterator

from standoff.traces.json_values import Json, as_list, as_object

NAME = "tau2-bench"


def claims(message: Json) -> bool:
    """Whether it is a tool's message that says who asked, or holds several."""
    return message.get("role") == "tool" and ("requestor" in message or "tool_messages" in message)


def translate(messages: list[Json]) -> Iterator[Json]:
    """The results that the agent asked for."""
    for message in messages:
        for answer in map(as_object, as_list(message.get("tool_messages", message))):
            if answer.get("requestor") != "user":
                yield {"role": "tool", "tool_call_id": answer.get("id")} | answer
