"""Messages of any producer -> steps, with each call once and in its own turn.

What may be a call and cannot be read becomes an `unread` step, and the rest is still judged.
"""

from collections.abc import Iterable
from itertools import chain, filterfalse, groupby
from typing import Any

from standoff.logs.messages import DIALECTS, Dialect, chat, text_calls, text_results
from standoff.logs.messages.openai_responses import is_item, read_item
from standoff.logs.step_builders import call_key, unread
from standoff.logs.unread import unread_in_message
from standoff.traces.json_values import Json, as_name, as_object
from standoff.traces.transcript import Kind, Step

FORMATS = "Use a format that docs/logs.md lists, such as OpenAI chat or Anthropic messages."
_NO_ID = ("", "__fake_id__", "FAKE_ID")
"""The Agents SDKs give one id to every reply of a model that has no ids."""
_BLOCK_FORMATS = {
    **dict.fromkeys(("tool_use", "tool_result", "server_tool_use", "thinking"), "Anthropic"),
    **dict.fromkeys(("input_text", "output_text"), "OpenAI Responses"),
}


def is_message(value: Any) -> bool:
    """Whether this is a message, an event or an item of some producer."""
    if not isinstance(value, dict):
        return False
    return isinstance(value.get("role"), str) or is_item(value) or bool(_dialect(value))


def read_messages(messages: Iterable[Any]) -> list[Step]:
    """The steps of one conversation."""
    conversation = _Conversation()
    unusual: list[Any] = []
    for message in messages:
        if not chat.is_plain(message):
            unusual.append(message)
            continue
        if unusual:
            conversation.extend(unusual)
            unusual = []
        conversation.add_plain(message)
    conversation.extend(unusual)
    return list(chain.from_iterable(conversation.pieces))


def format_of(messages: Iterable[Any]) -> str:
    """The producer of these messages, as people call it."""
    name = None
    for message in filterfalse(chat.is_plain, messages):
        if dialect := _dialect(message):
            return dialect.NAME
        name = name or _chat_format(as_object(message))
    return name or "OpenAI chat"


def _dialect(message: Any) -> Dialect | None:
    if not isinstance(message, dict):
        return None
    return next((dialect for dialect in DIALECTS if dialect.claims(message)), None)


def _chat_format(message: Json) -> str | None:
    if "role" not in message:
        return "OpenAI Responses" if is_item(message) else None
    content = message.get("content")
    if isinstance(parts := message.get("parts"), list):
        return None if any("text" in as_object(part) for part in parts) else "OpenTelemetry GenAI"
    if isinstance(content, list):
        kinds = (str(as_object(block).get("type")) for block in content)
        return next(filter(None, map(_BLOCK_FORMATS.get, kinds)), None)
    if message["role"] != "assistant":
        return "Inspect" if "function" in message else None
    if isinstance(content, str) and not message.get("tool_calls"):
        return "calls in text" if text_calls.read([Step("assistant", content)])[1] else None
    return None


class _Conversation:
    """The steps so far, in one piece for each message, so that a reply can be added to later."""

    def __init__(self) -> None:
        self.pieces: list[list[Step]] = []
        self.turn = 0
        self.last: Kind | None = None
        self.replies: dict[str, tuple[list[Step], int, set[Any]]] = {}
        self.shared_ids = set(_NO_ID)
        self.whole: dict[str, set[str | None]] = {}
        self.users_calls: set[str | None] = set()
        self.called: set[str | None] = set()
        self.waiting = 0
        self.written: set[str | None] = set()

    def extend(self, messages: list[Any]) -> None:
        for dialect, run in groupby(messages, _dialect):
            for message in dialect.translate(list(run)) if dialect else run:
                self.add(message)

    def add_plain(self, message: Json) -> None:
        """What `add` does with a plain message, in half the time."""
        role, text = message["role"], message.get("content")
        if self.waiting or self.users_calls:
            return self.add(message)
        self.turn += 1
        if role == "tool":
            tool, id = as_name(message.get("name")), as_name(message.get("tool_call_id"))
            steps = [Step("result", text or "", tool, id)]
        else:
            steps = [Step(role, text)] if text else []
            if "tool_calls" in message:
                return self.keep(steps + chat.listed_calls(message))
        if steps:
            self.last = steps[0].kind
            self.pieces.append(steps)
        return None

    def add(self, message: Any) -> None:
        if not isinstance(message, dict):
            is_pair = isinstance(message, list | tuple) and len(message) == 2
            if not is_pair:
                return self.keep([unread("an entry that is not an object")])
            message = {"role": message[0], "content": message[1]}  # LangChain takes such pairs.
        if "role" not in message or ("type" in message and _is_bare_item(message)):
            # Responses lists the calls of one turn as items of their own.
            self.turn += self.last == "result"
            return self.keep(list(read_item(message)))
        self.turn += 1
        if not (speaker := chat.speaker_of(message)):
            if (role := str(message["role"])) not in self.called:
                return self.keep([unread(f'a message of the unknown role "{role[:40]}"')])
            speaker, message = "result", message | {"name": role}  # As Langfuse logs a result.
        steps = chat.read_message(message, speaker)
        if not message.keys() <= chat.KEYS:
            steps += unread_in_message(
                message, steps, None if speaker == "assistant" else self.called
            )
        id = message.get("id")
        if speaker == "assistant":
            # Mock servers give every reply one id, but two whole replies are not one.
            whole = isinstance(id, str) and _whole_reply(message, steps)
            if whole and whole.isdisjoint(self.whole.setdefault(str(id), whole)):
                self.shared_ids.add(str(id))
            return self.reply(steps, id)
        if isinstance(id, str):  # Then it names a conversation or a run, and not one reply.
            self.shared_ids.add(id)
        if message.get("tool_calls"):
            calls = chat.listed_calls(message)
            if speaker == "user":
                self.users_calls |= {step.id for step in calls}
            else:
                strange = (step for step in calls if step.tool not in self.called)
                steps += [unread("a tool call that no assistant made", s.tool) for s in strange]
        return self.keep(self.heard(steps) if self.waiting or self.users_calls else steps)

    def reply(self, steps: list[Step], id: Any) -> None:
        """A later piece of a reply joins the first, ahead of any result that came between them."""
        steps, written = text_calls.read(steps)
        if self.users_calls:
            self.users_calls -= {step.id for step in steps} | {None}
        if self.waiting and self.last not in ("assistant", "call"):
            self.waiting = 0
        if written:
            self.waiting += len(written)
            self.written.update(step.tool for step in written)
        if not isinstance(id, str) or id in self.shared_ids:
            return self.keep(steps)
        if id not in self.replies:
            self.pieces.append([])
            self.replies[id] = self.pieces[-1], self.turn, set()
        piece, turn, made = self.replies[id]
        new = [s for s in steps if not (s.kind == "call" and s.id and (s.id, call_key(s)) in made)]
        made.update((step.id, call_key(step)) for step in new if step.kind == "call")
        piece += self.placed(new, turn)
        return None

    def heard(self, steps: list[Step]) -> list[Step]:
        """What reached the agent: results out of their tags, and none that the user asked for."""
        heard: list[Step] = []
        for step in steps:
            if step.kind == "result" and step.id in self.users_calls:
                continue
            # Such tags are results only while a call waits. Otherwise someone is quoting them.
            may_wrap = self.waiting and step.kind in ("user", "result")
            found = text_results.unwrap(step, self.written) if may_wrap else [step]
            self.waiting = max(0, self.waiting - len(found)) if found[0].kind != "user" else 0
            heard += found
        return heard

    def keep(self, steps: list[Step]) -> None:
        self.pieces.append(self.placed(steps, self.turn))

    def placed(self, steps: list[Step], turn: int) -> list[Step]:
        for index, step in enumerate(steps):
            self.last = step.kind
            if step.kind == "call":
                self.called.add(step.tool)
                steps[index] = Step("call", step.text, step.tool, step.id, step.failed, turn)
        return steps


def _whole_reply(message: Json, steps: list[Step]) -> set[str | None]:
    """The ids of its calls, if it is an API's own response and has words and then calls."""
    if "stop_reason" not in message or not steps or steps[0].kind != "assistant":
        return set()
    return {step.id for step in steps if step.kind == "call"}


def _is_bare_item(message: Json) -> bool:
    """Whether it is an item, to which a logger has added a role."""
    return is_item(message) and not (message.get("content") or message.get("tool_calls"))
