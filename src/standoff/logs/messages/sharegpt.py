"""ShareGPT's turns, and the roles for calls and results that training data adds to them."""

from collections.abc import Iterator

from standoff.traces.json_values import Json, as_text, first_of, without

NAME = "ShareGPT"
_CALLS = ("function_call", "tool_call", "function-call")
_RESULTS = ("observation", "function_response", "function-response", "tool_response", "tool_result")
_ROLES = dict.fromkeys(("gpt", "chatgpt", "bot"), "assistant") | dict.fromkeys(_RESULTS, "tool")


def claims(message: Json) -> bool:
    """Whether it has `from` and `value`, or one of those roles."""
    if "role" in message:
        return message["role"] in _CALLS or message["role"] in _RESULTS
    # A transfer of money has these keys too.
    return isinstance(message.get("from"), str) and "value" in message and "to" not in message


def translate(messages: list[Json]) -> Iterator[Json]:
    """A turn in a role for calls becomes an assistant's message with the call in tags."""
    for message in messages:
        role = str(first_of(message, "role", "from"))
        content = first_of(message, "value", "content")
        rest = without(message, "from", "value")
        if role in _CALLS:
            text = as_text(content or "")
            is_tagged = not text or "<tool_call>" in text.partition("{")[0]
            thought, ending, answer = text.rpartition("</think>")
            content = text if is_tagged else f"{thought}{ending}<tool_call>{answer}</tool_call>"
            role = "assistant"
        yield rest | {"role": _ROLES.get(role, role), "content": content}
