"""Messages of any producer -> steps, with each call once and in its own turn.

What may be a call and cannot be read becomes an `unread` step, and the rest is still judged.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, filterfalse, groupby
from typing import Any

from standoff.errors import Place
from standoff.logs.messages import (
    DIALECTS,
    Dialect,
    chat,
    fenced_commands,
    text_calls,
    text_results,
)
from standoff.logs.messages.openai_responses import is_item, read_item
from standoff.logs.step_builders import PLACE, STEP_FIELDS, StepFields, call_key, place_in, unread
from standoff.logs.unread import Scope, unread_in_message
from standoff.traces.json_values import Json, as_name, as_object, without
from standoff.traces.transcript import Kind, Step, new_step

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
    return isinstance(value.get("role"), str) or is_item(value) or bool(dialect_of(value))


def read_messages(messages: Sequence[Any]) -> list[Step]:
    """The steps of one conversation."""
    messages = fenced_commands.with_calls(messages)
    reader = MessageReader()
    reader.read(messages)
    if reader.took_typed_tags_for_results():
        reader = MessageReader(users_role_has_results=False)
        reader.read(messages)
    return reader.steps


def format_of(messages: Sequence[Any]) -> str:
    """The producer of these messages, as people call it."""
    if agent := fenced_commands.agent_of(messages):
        return agent
    name = None
    for message in filterfalse(chat.is_plain, messages):
        if dialect := dialect_of(message):
            return dialect.NAME
        name = name or _chat_format(as_object(message))
    return name or "OpenAI chat"


def dialect_of(message: Any) -> Dialect | None:
    """The producer whose messages must be translated, if it is of one."""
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
        return "calls in text" if text_calls.extract([Step("assistant", content)])[1] else None
    return None


class MessageReader:
    """The steps of the messages so far, and what reading the next one depends on."""

    def __init__(self, users_role_has_results: bool = True) -> None:
        self.steps: list[Step] = []
        """It grows, unless a later message changes it. Then another list takes its place."""
        self.wrapping_kinds = ("user", "result") if users_role_has_results else ("result",)
        self.calls_in_text = self.results_in_users_role = 0
        self.call_ids: set[str | None] = set()
        self.pieces: list[list[Step]] = []
        """The steps, in pieces so that a reply that was logged in parts can be added to."""
        self.pieces_joined = 0
        self.is_revised = False
        """Whether a piece that is in `steps` has been added to."""
        self.kinds: Counter[Kind] = Counter()
        """Of the steps that have been counted so far."""
        self.turn = 0
        self.place: Place | None = None
        """That of the latest message which has one."""
        self.last_kind: Kind | None = None
        self.replies: dict[str, tuple[int, int, set[Any]]] = {}
        """By a reply's id: the number of its piece, its turn, and the calls that it has made."""
        self.shared_ids = set(_NO_ID)
        """Message ids that do not name one reply."""
        self.whole_replies: dict[str, set[str | None]] = {}
        self.users_call_ids: set[str | None] = set()
        self.tools_called: set[str | None] = set()
        self.tools_called_in_text: set[str | None] = set()
        self.waiting = 0
        """How many calls that were written in text have no result yet."""

    def read(self, messages: Iterable[Any]) -> None:
        """Bring `steps` up to date with the next messages."""
        for are_plain, run in groupby(messages, chat.is_plain):
            (self.add_plain if are_plain else self.add_any)(run)
        if self.is_revised:
            self.steps, self.pieces_joined, self.kinds = [], 0, Counter()
        self.steps += chain.from_iterable(self.pieces[self.pieces_joined :])
        self.pieces_joined, self.is_revised = len(self.pieces), False

    def took_typed_tags_for_results(self) -> bool:
        """Where calls or results have a form of their own, tags in the user's role were typed."""
        if not self.results_in_users_role:
            return False
        self.kinds.update(step.kind for step in self.steps[self.kinds.total() :])
        in_text = self.calls_in_text, self.results_in_users_role
        return (self.kinds["call"], self.kinds["result"]) != in_text

    def add_plain(self, messages: Iterable[Json]) -> None:
        """Does what `add_any` would with plain messages, several times faster."""
        if self.waiting or self.users_call_ids:
            return self.add_any(messages)
        self.pieces.append(steps := [])
        for message in messages:
            role, text = message["role"], message["content"]
            self.turn += 1
            if role == "tool":
                tool, id = as_name(message.get("name")), as_name(message.get("tool_call_id"))
                steps.append(
                    new_step(("result", text or "", tool, id, False, 0, None, None, None, None))
                )
            elif text:
                steps.append(new_step((role, text, None, None, False, 0, None, None, None, None)))
            if "tool_calls" in message:
                self.place = place_in(message)
                steps += self._in_turn(chat.listed_calls(message), self.turn)
        self.last_kind = steps[-1].kind if steps else self.last_kind

    def add_any(self, messages: Iterable[Any]) -> None:
        for dialect, run in groupby(messages, dialect_of):
            for message in dialect.translate(list(run)) if dialect else run:
                self._add(message)

    def _add(self, message: Any) -> None:
        if isinstance(message, list | tuple) and len(message) == 2:
            message = {"role": message[0], "content": message[1]}  # LangChain takes such pairs.
        if not isinstance(message, dict):
            return self._keep([unread("an entry that is not an object")])
        if PLACE in message:
            self.place, message = place_in(message), without(message, PLACE)
        if isinstance(fields := message.get(STEP_FIELDS), StepFields):
            message = without(message, STEP_FIELDS)
        else:
            fields = None
        if "role" not in message or ("type" in message and _is_bare_item(message)):
            # Responses lists the calls of one turn as items of their own.
            self.turn += self.last_kind == "result"
            return self._keep(_filled(list(read_item(message)), fields))
        self.turn += 1
        if not (speaker := chat.speaker_of(message)):
            if (role := str(message["role"])) not in self.tools_called:
                return self._keep([unread(f'a message of the unknown role "{role[:40]}"')])
            speaker, message = "result", message | {"name": role}  # As Langfuse logs a result.
        if speaker == "result" and not message.get("tool_call_id"):
            # Whatever key holds the id of a call says which one this answers.
            ids = (as_name(value) for value in without(message, "content", "name").values())
            if id := next(filter(self.call_ids.__contains__, filter(None, ids)), None):
                message = message | {"tool_call_id": id}
        steps = _filled(chat.read_message(message, speaker), fields)
        is_reply = speaker == "assistant"
        if not message.keys() <= chat.KEYS:
            scope = Scope(steps, quotable=() if is_reply else self.tools_called)
            steps = [*steps, *unread_in_message(message, scope, is_reply)]
        if is_reply:
            return self._add_reply(message, steps, bool(fields and fields.lists_every_call))
        return self._add_input(message, speaker, steps)

    def _add_reply(self, message: Json, steps: list[Step], lists_every_call: bool) -> None:
        """A later part of a reply joins the first, ahead of any result that came between them."""
        id = message.get("id")
        # Mock servers give every reply one id, but two whole replies are not one.
        whole = isinstance(id, str) and _whole_reply(message, steps)
        if whole and whole.isdisjoint(self.whole_replies.setdefault(str(id), whole)):
            self.shared_ids.add(str(id))
        self.calls_in_text -= sum(step.kind == "call" for step in steps)
        steps, written = (steps, []) if lists_every_call else text_calls.extract(steps)
        self.calls_in_text += sum(step.kind == "call" for step in steps)
        if self.users_call_ids:
            self.users_call_ids -= {step.id for step in steps} | {None}
        if self.last_kind not in ("assistant", "call"):
            self.waiting = 0
        self.waiting += len(written)
        self.tools_called_in_text.update(step.tool for step in written)
        if not isinstance(id, str) or id in self.shared_ids:
            return self._keep(steps)
        if id not in self.replies:
            self.replies[id] = len(self.pieces), self.turn, set()
            self.pieces.append([])
        piece, turn, made = self.replies[id]
        self.is_revised |= piece < self.pieces_joined
        new = [s for s in steps if not (s.kind == "call" and s.id and (s.id, call_key(s)) in made)]
        made.update((step.id, call_key(step)) for step in new if step.kind == "call")
        self.pieces[piece] += self._in_turn(new, turn)

    def _add_input(self, message: Json, speaker: Kind, steps: list[Step]) -> None:
        if isinstance(id := message.get("id"), str):  # Then it names a conversation or a run.
            self.shared_ids.add(id)
        calls = chat.listed_calls(message) if message.get("tool_calls") else []
        if speaker == "user":
            self.users_call_ids.update(step.id for step in calls)
        else:
            new_tools = (step.tool for step in calls if step.tool not in self.tools_called)
            steps += [unread("a tool call that no assistant made", tool) for tool in new_tools]
        self._keep(list(self._as_received(steps)))

    def _as_received(self, steps: list[Step]) -> Iterator[Step]:
        """What reached the agent: results out of their tags, and none that the user asked for."""
        for step in steps:
            if step.kind == "result" and step.id in self.users_call_ids:
                continue
            # Such tags are results only while a call waits. Otherwise someone is quoting them.
            may_wrap = self.waiting and step.kind in self.wrapping_kinds
            found = text_results.unwrap(step, self.tools_called_in_text) if may_wrap else [step]
            if step.kind == "user":
                self.results_in_users_role += sum(new.kind == "result" for new in found)
            self.waiting = max(0, self.waiting - len(found)) if found[0].kind != "user" else 0
            yield from found

    def _keep(self, steps: list[Step]) -> None:
        self.pieces.append(self._in_turn(steps, self.turn))

    def _in_turn(self, steps: list[Step], turn: int) -> list[Step]:
        """Notes the steps, and gives each call among them this turn and its place."""
        for index, step in enumerate(steps):
            self.last_kind = step.kind
            if step.kind == "call":
                self.tools_called.add(step.tool)
                self.call_ids.add(step.id)
                steps[index] = new_step((*step[:5], turn, step.cwd, None, None, self.place))
        return steps


def _filled(steps: list[Step], fields: StepFields | None) -> list[Step]:
    return [*map(fields.fill, steps)] if fields else steps


def _whole_reply(message: Json, steps: list[Step]) -> set[str | None]:
    """The ids of its calls, if it is an API's own response and has words and then calls."""
    if "stop_reason" not in message or not steps or steps[0].kind != "assistant":
        return set()
    return {step.id for step in steps if step.kind == "call"}


def _is_bare_item(message: Json) -> bool:
    """Whether it is an item, to which a logger has added a role."""
    return is_item(message) and not (message.get("content") or message.get("tool_calls"))
