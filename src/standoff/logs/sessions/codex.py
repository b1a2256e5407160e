"""Codex: rollouts, with or without the envelope of later versions, and `codex exec --json`."""

from collections.abc import Iterator

from standoff.errors import Place
from standoff.logs.logged_request import UNIQUE_ID
from standoff.logs.messages.reader import is_message
from standoff.logs.sessions.entries import (
    Entry,
    LineAddress,
    SessionTranscript,
    call_message,
    result_message,
    steps_of,
)
from standoff.logs.step_builders import COMPACTED, result_text
from standoff.logs.tool_definitions import read_tools
from standoff.logs.unread import unread_in_record
from standoff.traces.json_values import Json, as_object, object_at
from standoff.traces.transcript import LogTranscript, Step

_ENVELOPES = ("response_item", "event_msg", "turn_context", "compacted", "world_state")
_EXEC_EVENTS = ("item.started", "item.updated", "item.completed")
_NOT_TYPED = (
    *("<environment_context>", "<user_instructions>", "# AGENTS.md instructions"),
    *("<user_shell_command>", "<turn_aborted>", "<subagent_notification>", "<skill>"),
)
_COMMANDS = ("exec_command_begin", "exec_command_end", "CommandExecution", "command_execution")
_MCP_CALLS = ("mcp_tool_call_begin", "mcp_tool_call_end", "McpToolCall", "mcp_tool_call")
_PATCHES = ("patch_apply_begin", "patch_apply_end", "FileChange", "file_change")


def locate(line: Json) -> LineAddress | None:
    """Where the line belongs, if Codex wrote it. Only a session's first line names it."""
    kind = line.get("type")
    if header := _header(line):
        return LineAddress(ascii(header.get("id", header.get("thread_id"))))
    wraps = (kind in _ENVELOPES and "payload" in line) or (kind in _EXEC_EVENTS and "item" in line)
    return LineAddress() if wraps or line.get("record_type") == "state" else None


def read(lines: list[Entry], place: Place) -> Iterator[SessionTranscript]:
    """The conversation in these lines, after each branch of it that the user rolled back."""
    header = next(filter(None, (_header(line) for line in lines if isinstance(line, dict))), {})
    session = header.get("id", header.get("thread_id"))
    labels = {"session": session[:80]} if isinstance(session, str) else {}
    tools = read_tools(header.get("dynamic_tools"))
    prompt = object_at(header, "base_instructions").get("text") or header.get("instructions")
    for branch, shared in _branches(lines, prompt):
        if (steps := steps_of(branch))[shared:]:
            ids = [step.id for step in steps if len(step.id or "") >= UNIQUE_ID]
            repeated = frozenset(range(shared))
            transcript = LogTranscript(place, steps, labels, None, "Codex", tools, repeated)
            yield SessionTranscript(transcript, {id: id for id in ids})


def _branches(lines: list[Entry], prompt: object) -> Iterator[tuple[list[Entry], int]]:
    """Each branch's entries, and how many steps it shares with the branch before."""
    items = [item for line in lines if isinstance(line, dict) and (item := _item(line))]
    recorded = {str(item.get("call_id")) for item in items}
    speakers = {str(item.get("role")) for item in items}
    entries: list[Entry] = [Step("system", prompt)] if isinstance(prompt, str) and prompt else []
    begun: set[str] = set()
    shared = 0
    for line in lines:
        if isinstance(line, Step):
            entries.append(line)
        elif item := _item(line):
            entries += _message(item)
        elif line.get("type") == "compacted":
            entries.append(COMPACTED)
        elif (payload := object_at(line, "payload")).get("type") == "thread_rolled_back":
            yield entries, shared
            entries = _rolled_back(entries, payload.get("num_turns"))
            shared = len(steps_of(entries))
        elif line.get("type") in ("event_msg", *_EXEC_EVENTS):
            event = object_at(payload, "item") or object_at(line, "item") or payload
            id = str(event.get("call_id") or event.get("callId") or event.get("id"))
            if id == "None" or id not in recorded:  # An event counts only if no item records it.
                entries += _event(event, id, speakers, begun)
        elif not _header(line) and line.get("type") not in _ENVELOPES:
            entries += unread_in_record(line, "in a line that is no message")
    yield entries, shared


def _rolled_back(entries: list[Entry], turns: object) -> list[Entry]:
    """What the agent still has once the user has taken back their last turns."""
    if not isinstance(turns, int) or turns < 0:
        return [Step("gap", "an unknown number of turns were taken back")]
    starts = [i for i, entry in enumerate(entries) if as_object(entry).get("role") == "user"]
    return entries[: starts[-turns:][0] if starts else 0] if turns else [*entries]


def _header(line: Json) -> Json:
    if line.get("type") == "session_meta":
        return object_at(line, "payload")
    is_old = "instructions" in line and line.keys() - {"git", "instructions"} == {"id", "timestamp"}
    return line if is_old or line.get("type") == "thread.started" else {}


def _item(line: Json) -> Json:
    if line.get("type") == "response_item":
        return object_at(line, "payload")
    return line if is_message(line) else {}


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
        return [call_message(tool, item.get("arguments"), id)]
    if kind == "tool_result":
        return [result_message(item.get("result"), id)]
    if is_message(item):
        return [item]
    return [*unread_in_record(item, "in an item of an unknown type")]


def _event(event: Json, id: str, speakers: set[str], begun: set[str]) -> Iterator[Entry]:
    kind = event.get("type")
    if kind in ("user_message", "agent_message"):
        role = "user" if kind == "user_message" else "assistant"
        if role not in speakers:
            yield {"role": role, "content": event.get("message", event.get("text"))}
        return
    failed = event.get("status") in ("failed", "declined") or event.get("success") is False
    if kind in _COMMANDS:
        if event.get("source") == "user_shell":
            return
        tool, arguments = "exec_command", {"command": event.get("command")}
        result = event.get("aggregated_output", event.get("stdout"))
    elif kind in _MCP_CALLS:
        call, outcome = object_at(event, "invocation") or event, object_at(event, "result")
        tool = f"mcp__{call.get('server')}__{call.get('tool')}"
        arguments = object_at(call, "arguments")
        error = outcome.get("Err") or event.get("error")
        result, failed = error or outcome.get("Ok", outcome), failed or bool(error)
    elif kind in _PATCHES:
        tool, arguments = "apply_patch", {"changes": event.get("changes")}
        result = event.get("stdout")
    elif kind == "web_search":
        tool, arguments, result = "web_search", {"query": event.get("query")}, None
    else:
        if kind not in ("dynamic_tool_call_response", "guardian_assessment"):
            yield from unread_in_record(event, "in an event that no item records")
        return
    if id not in begun:
        yield call_message(tool, arguments, id)
    if str(kind).endswith("_begin") or event.get("status") == "in_progress":
        begun.add(id)
    else:
        begun.discard(id)
        yield result_message(result, id, failed)
