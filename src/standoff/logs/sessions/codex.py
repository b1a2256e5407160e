"""Codex: rollouts, with or without the envelope of later versions, and `codex exec --json`."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from standoff.errors import Place
from standoff.logs.logged_request import UNIQUE_ID
from standoff.logs.messages.reader import is_message
from standoff.logs.model_and_day import model_and_day
from standoff.logs.sessions.codex_calls import (
    MCP_PREFIX,
    SHELL,
    Output,
    arguments_of,
    event_id,
    folder_in,
    folder_of,
    read_event,
    read_output,
    tool_of,
)
from standoff.logs.sessions.codex_scripts import Scripts
from standoff.logs.sessions.entries import (
    Entry,
    LineAddress,
    SessionTranscript,
    call_message,
    result_message,
    steps_of,
)
from standoff.logs.sessions.undone_calls import mark_undone, undone_calls
from standoff.logs.step_builders import COMPACTED, PLACE, placed_as, ran_in, result_text
from standoff.logs.tool_definitions import read_tools
from standoff.logs.unread import unread_in_record
from standoff.traces.command_results import STILL_RUNNING
from standoff.traces.json_values import Json, as_object, object_at, objects_in
from standoff.traces.transcript import LogTranscript, Step

_ENVELOPES = ("response_item", "event_msg", "turn_context", "compacted", "world_state")
_EXEC_EVENTS = ("item.started", "item.updated", "item.completed")
_NOT_TYPED = (
    *("<environment_context>", "<user_instructions>", "# AGENTS.md instructions"),
    *("<user_shell_command>", "<turn_aborted>", "<subagent_notification>", "<skill>"),
)
_NO_TURNS = (
    "this Codex log does not tell the model's turns apart, so evidence is an upper bound.\n"
    "A lookup counts if it ended before the action began. Audit the rollout, which has the turns."
)
_INHERITED = Step("gap", "the earlier turns are in the rollout that this one was forked from")
_SUB_AGENT = Step("unread", "the calls of a sub-agent, which only the rollouts hold")


class _RollBack(NamedTuple):
    """Where the user took back their last turns."""

    turns: object


def locate(line: Json) -> LineAddress | None:
    """Where the line belongs, if Codex wrote it. Only a session's first line names it."""
    kind = line.get("type")
    if header := _header(line):
        # What `exec --json` prints of a thread is no continuation of that thread's rollout.
        return LineAddress(ascii((header.get("id"), header.get("thread_id"))), is_header=True)
    wraps = (kind in _ENVELOPES and "payload" in line) or (kind in _EXEC_EVENTS and "item" in line)
    return LineAddress() if wraps or line.get("record_type") == "state" else None


def read(lines: list[Entry], place: Place) -> Iterator[SessionTranscript]:
    """The conversation in these lines, after each branch of it that the user rolled back."""
    header = _first_header(lines)
    session = header.get("id", header.get("thread_id"))
    labels = {"session": session[:80]} if isinstance(session, str) else {}
    known = model_and_day(objects_in(lines))
    tools = read_tools(header.get("dynamic_tools"))
    reader = _LineReader(lines)
    for branch, shared in _branches([*_opening(header), *reader.entries()]):
        steps, repeated = mark_undone(steps_of(branch), shared)
        if len(repeated) < len(steps):
            ids = [step.id for step in steps if len(step.id or "") >= UNIQUE_ID]
            caveat = None if reader.has_turns else _NO_TURNS
            transcript = LogTranscript(
                place, steps, labels, caveat, "Codex", tools, repeated, **known
            )
            yield SessionTranscript(transcript, {id: id for id in ids})


def present_steps(lines: list[Entry]) -> list[Step]:
    """What the agent has after these lines, and the calls that were rolled back."""
    *_, (branch, _) = _branches([*_opening(_first_header(lines)), *_LineReader(lines).entries()])
    return steps_of(branch)


def _first_header(lines: list[Entry]) -> Json:
    return next(filter(None, (_header(line) for line in lines if isinstance(line, dict))), {})


def _opening(header: Json) -> list[Entry]:
    prompt = object_at(header, "base_instructions").get("text") or header.get("instructions")
    opening: list[Entry] = [Step("system", prompt)] if isinstance(prompt, str) and prompt else []
    return opening + ([_INHERITED] if header.get("history_base") else [])


def _branches(logged: list[Entry | _RollBack]) -> Iterator[tuple[list[Entry], int]]:
    """Each branch's entries, and how many steps it shares with the branch before."""
    entries: list[Entry] = []
    shared = 0
    for number, entry in enumerate(logged):
        if isinstance(entry, _RollBack):
            yield entries, shared
            kept = _turns_kept(entries, entry.turns)
            lost = Step("gap", "an unknown number of turns were taken back")
            undone = undone_calls(steps_of(entries[kept or 0 :]), number)
            entries = [*([lost] if kept is None else entries[:kept]), *undone]
            shared = len(steps_of(entries))
        else:
            entries.append(entry)
    yield entries, shared


def _turns_kept(entries: list[Entry], turns: object) -> int | None:
    """How many entries the agent still has once these turns are taken back, if that is known."""
    if not isinstance(turns, int) or turns < 0:
        return None
    starts = [i for i, entry in enumerate(entries) if as_object(entry).get("role") == "user"]
    return (starts[-turns:] or [0])[0] if turns else len(entries)


class _LineReader:
    """Items are what the model wrote and saw. Events add failures, and calls without an item."""

    def __init__(self, lines: list[Entry]) -> None:
        self.has_turns = True
        """False once a call has been read from an event that belongs to no turn."""
        self._lines = lines
        own = [line for line in lines if isinstance(line, dict)]
        items, events = [*filter(None, map(_item, own))], [*filter(None, map(_event, own))]
        self._recorded = {str(item["call_id"]) for item in items if item.get("call_id")}
        self._speakers = {str(item.get("role")) for item in items}
        self._has_every_event = any(event.get("type") == "UserMessage" for event in events)
        """Whether it is of a version that writes an event for all that happens."""
        self._with_event = set(map(event_id, events))
        self._tools: dict[str, str] = {}
        self._failed: set[str] = set()
        self._begun: set[str] = set()
        self._scripts = Scripts()
        self._cwd = folder_in(".", _first_header(lines).get("cwd"))
        self._running: dict[str, tuple[Any, list[str]]] = {}
        """By its session, the id of a command that has not ended, and its output so far."""
        self._polled: dict[str, str] = {}
        """By the id of a call, the session that it polls."""

    def entries(self) -> Iterator[Entry | _RollBack]:
        pieces: list[Sequence[Entry | _RollBack]] = []
        for line in self._lines:
            if isinstance(line, Step):
                pieces.append([line])
            elif item := _item(line):
                pieces.append(self._read_item(placed_as(line, item)))
            elif line.get("type") == "turn_context":
                self._cwd = folder_in(self._cwd, object_at(line, "payload").get("cwd"))
            elif line.get("type") == "compacted":
                pieces.append([COMPACTED])
            elif (event := _event(line)).get("type") == "thread_rolled_back":
                pieces.append([_RollBack(event.get("num_turns"))])
            elif event:
                pieces.append([*self._read_event(event, line)])
            elif not _header(line) and line.get("type") not in _ENVELOPES:
                pieces.append([*unread_in_record(line, "in a line that is no message")])
        self._scripts.report_lost_calls(self._has_every_event)
        return chain.from_iterable(pieces)

    def _read_item(self, item: Json) -> list[Entry]:
        kind, id = item.get("type"), str(item.get("call_id"))
        if kind in ("function_call", "custom_tool_call"):
            turn: list[Entry] = [ran_in(folder_of(item, self._cwd), item)]
            if item.get("name") == "write_stdin":
                self._polled[id] = str(arguments_of(item).get("session_id"))
            self._tools[id] = str(tool_of(item))
            self._failed.discard(id)
            self._scripts.note_call(item, turn)
            return turn
        if kind in ("function_call_output", "custom_tool_call_output"):
            return self._read_output(item, id)
        if kind in ("local_shell_call", "shell_call"):
            return [ran_in(folder_of(item, self._cwd), item)]
        return _message(item)

    def _read_output(self, item: Json, id: str) -> list[Entry]:
        content, marked = item.get("output"), object_at(item, "output")
        output = read_output(marked.get("content") if "success" in marked else content)
        tool = self._tools.get(id, "")
        if output.running_as and tool == SHELL:
            self._running[output.running_as] = item.get("call_id"), [output.body]
            return [Step("gap", STILL_RUNNING, tool)]
        was_run = output.header or id in self._with_event or not self._has_every_event
        was_refused = not was_run and (tool == SHELL or tool.startswith(MCP_PREFIX))
        text = output.header + output.body if output.has_exit_code else output.body
        if output.failed or was_refused or id in self._failed or marked.get("success") is False:
            own = result_message(text, item.get("call_id"), failed=True)
        else:
            own = item | {"output": text}
        return [own, *self._ended_by_poll(output, id), *self._scripts.results_in(output, id)]

    def _ended_by_poll(self, output: Output, id: str) -> list[Entry]:
        """The whole result of the command that this call polled, if it has ended."""
        if (session := self._polled.pop(id, "")) not in self._running:
            return []
        command, printed = self._running[session]
        printed.append(output.body)
        if not output.has_exit_code:
            return []
        del self._running[session]
        return [result_message(output.header + "".join(printed), command, output.failed)]

    def _read_event(self, event: Json, line: Json) -> Iterator[Entry]:
        kind, call = event.get("type"), read_event(event, self._cwd)
        if event_id(event) in self._recorded:
            self._failed.update([call.id] if call and call.failed else [])
        elif kind in ("user_message", "agent_message"):
            role = "user" if kind == "user_message" else "assistant"
            if role not in self._speakers:
                yield {"role": role, "content": event.get("message", event.get("text"))}
        elif kind == "collab_tool_call":
            yield from [] if event_id(event) in self._begun else [_SUB_AGENT]
            self._begun.add(event_id(event))
        elif not call:
            if kind not in ("dynamic_tool_call_response", "guardian_assessment"):
                yield from unread_in_record(event, "in an event that no item records")
        elif event.get("source") != "user_shell":
            made = [] if call.id in self._begun else [placed_as(line, call.as_call())]
            (self._begun.discard if call.is_over else self._begun.add)(call.id)
            if not self._scripts.take(call, made):
                self.has_turns = False
                yield from made
                if call.is_over:
                    yield call.as_result()


def _header(line: Json) -> Json:
    if line.get("type") == "session_meta":
        return object_at(line, "payload")
    is_old = "instructions" in line and line.keys() - {"git", "instructions", PLACE} == {
        "id",
        "timestamp",
    }
    return line if is_old or line.get("type") == "thread.started" else {}


def _item(line: Json) -> Json:
    if line.get("type") == "response_item":
        return object_at(line, "payload")
    return line if is_message(line) else {}


def _event(line: Json) -> Json:
    if line.get("type") not in ("event_msg", *_EXEC_EVENTS):
        return {}
    payload = object_at(line, "payload")
    return object_at(payload, "item") or object_at(line, "item") or payload


def _message(item: Json) -> list[Entry]:
    kind, id, output = item.get("type"), item.get("call_id"), object_at(item, "output")
    if item.get("role") == "user":
        words = result_text(item.get("content"))
        return [Step("system", words) if words.lstrip().startswith(_NOT_TYPED) else item]
    if kind == "tool_search_output":
        return [result_message(item.get("tools"), id)]
    if "success" in output:
        return [result_message(output.get("content"), id, output["success"] is False)]
    if kind == "tool_call":
        tool = object_at(item, "function").get("name", item.get("name"))
        return [placed_as(item, call_message(tool, item.get("arguments"), id))]
    if kind == "tool_result":
        return [result_message(item.get("result"), id)]
    if is_message(item):
        return [item]
    return [*unread_in_record(item, "in an item of an unknown type")]
