"""OpenHands' events: the agent's actions, and the observations that they caused."""

import re
from collections.abc import Iterator
from typing import Any

from standoff.logs.step_builders import (
    COMPACTED,
    call,
    exited_with,
    parsed_reply,
    placed_as,
    result_text,
    unread,
)
from standoff.traces.command_results import (
    CHANGES_FOLDER,
    NO_EXIT_CODE,
    NOT_ENDED,
    OPENHANDS_SHELL,
    is_refused_by_openhands,
)
from standoff.traces.json_values import Json, as_name, as_text, object_at, objects_in, without

NAME = "OpenHands"
_ENTERS_A_SUBFOLDER = re.compile(r"\bcd +(\w[\w-]*(?:/\w[\w-]*)*)/?(?=[\s;]|$)")
_METADATA = "tool_call_metadata"
_TOOLS = {
    "run": OPENHANDS_SHELL,
    "run_ipython": "execute_ipython_cell",
    **dict.fromkeys(("read", "write", "edit"), "str_replace_editor"),
    "browse": "web_read",
    "browse_interactive": "browser",
}
"""By action, the tool of an event that does not name its own."""
_IDLE = ("recall", "null", "change_agent_state", "condensation_request")
_REFUSALS = ("error", "user_rejected")


def claims(message: Json) -> bool:
    if message.get("source") not in ("agent", "user", "environment") or "role" in message:
        return False
    if isinstance(message.get("action"), str):
        return isinstance(message.get("args"), dict)
    return isinstance(message.get("observation"), str) and "content" in message


def translate(messages: list[Json]) -> Iterator[Json]:
    reader = _EventReader(messages)
    for event in messages:
        is_action = isinstance(event.get("action"), str)
        yield from reader.action(event) if is_action else reader.observation(event)


def response_of(event: Any) -> Json:
    """The model's response that an event came from."""
    return object_at(event, _METADATA, "model_response")


class _EventReader:
    """Pairs observations with actions, and follows the one shell that they share."""

    def __init__(self, events: list[Json]) -> None:
        self._calls: dict[str, tuple[str, str, Json]] = {}
        """By each key that an observation may give: a call's id, its tool and its event."""
        self._ids: set[str] = set()
        self._users_actions: set[str] = set()
        self._observations = {key: e for e in events if "content" in e for key in _keys(e, "cause")}
        self._reply = ""
        self._response: Json = {}
        self._calls_left = 0
        """Of those that the latest response made."""
        self._cwd: Any = None
        self._running: tuple[str, list[str]] | None = None
        """The id of a command that has not ended, and its output so far."""

    def action(self, event: Json) -> Iterator[Json]:
        kind, args = event["action"], object_at(event, "args")
        if kind == "message" and event["source"] == "agent":
            yield parsed_reply(result_text(args.get("content")), [])
        elif kind in ("message", "system"):
            is_users = kind == "message" and event["source"] == "user"
            yield {"role": "user" if is_users else "system", "content": args.get("content")}
        elif kind == "condensation":
            yield {"role": "system", "content": [COMPACTED]}
        elif event["source"] == "user" and not response_of(event):
            self._users_actions.update(_keys(event, "id"))
        elif kind not in _IDLE:
            yield placed_as(event, self._call(event, args))
            if kind == "delegate":
                yield {"role": "system", "content": [unread("the calls of a sub-agent")]}

    def observation(self, event: Json) -> Iterator[Json]:
        keys, text = _keys(event, "cause"), result_text(event.get("content"))
        self._cwd = _shell_state(event).get("working_dir") or self._cwd
        if found := next(filter(None, map(self._calls.get, keys)), None):
            id, tool, action = found
            if event["observation"] == "run":
                yield from self._command_results(event, id, object_at(action, "args"))
            else:
                yield _result(text, id, tool, _has_failed(event, text))
        elif event["observation"] in _TOOLS and self._users_actions.isdisjoint(keys):
            yield _result(text, keys[0] if keys else "no cause", _tool(event, "observation"), False)
        elif text:
            yield {"role": "system", "content": text}

    def _call(self, event: Json, args: Json) -> Json:
        keys, tool, response = _keys(event, "id"), _tool(event, "action"), response_of(event)
        id = keys[-1] if keys and keys[-1] not in self._ids else f"call {len(self._ids)}"
        self._ids.add(id)
        self._calls |= dict.fromkeys(keys, (id, tool, event))
        listed = _listed_calls(response)
        # Calls that the model made together are logged one by one, each with its observation.
        if not self._calls_left or response.get("id") != self._response.get("id"):
            total = object_at(event, _METADATA).get("total_calls_in_response")
            self._reply, self._response = f"reply to {id}", response
            self._calls_left = total if isinstance(total, int) and total > 0 else len(listed) or 1
        self._calls_left -= 1
        if event["action"] == "run":
            arguments, cwd = _shell_arguments(args), self._folder(keys, args)
        else:
            own = (object_at(c, "function") for c in listed if as_name(c.get("id")) in keys)
            arguments, cwd = next(own, {}).get("arguments", without(args, "thought")), None
        words = result_text(args.get("thought"))
        return parsed_reply(words, [call(tool, arguments, id)], cwd, self._reply)

    def _folder(self, keys: list[str], args: Json) -> Any:
        """An observation gives the folder in which its command ended."""
        if known := args.get("cwd") or self._cwd:
            return known
        line = as_text(args.get("command"))
        end = keys and _shell_state(self._observations.get(keys[0], {})).get("working_dir")
        entered = _ENTERS_A_SUBFOLDER.search(line)
        if not end or len(CHANGES_FOLDER.findall(line)) > bool(entered):
            return None
        return (as_text(end).removesuffix(f"/{entered[1]}") or "/") if entered else end

    def _command_results(self, event: Json, id: str, args: Json) -> Iterator[Json]:
        state, text = _shell_state(event), result_text(event.get("content"))
        if is_refused_by_openhands(suffix := as_text(state.get("suffix"))):
            yield _result(suffix.strip(), id, OPENHANDS_SHELL, True)
            return
        code = given if type(given := state.get("exit_code")) is int else NO_EXIT_CODE
        yield _command_result(text, id, code)
        if _shell_arguments(args)["command"]:
            self._running = (id, [text]) if code == NO_EXIT_CODE else None
        elif self._running:
            command, printed = self._running
            printed.append(text)
            if code != NO_EXIT_CODE:
                self._running = None
                code = NO_EXIT_CODE if args.get("command") in ("C-c", "C-z") else code
                yield _command_result("\n".join(filter(None, printed)), command, code)


def _keys(event: Json, own: str) -> list[str]:
    """What ties an observation to its action, the surest first."""
    number, id = as_name(event.get(own)), object_at(event, _METADATA).get("tool_call_id")
    return [key for key in (number and f"event {number}", as_name(id)) if key]


def _tool(event: Json, kind: str) -> str:
    named = as_name(object_at(event, _METADATA).get("function_name"))
    return named or _TOOLS.get(event[kind]) or str(event[kind])


def _listed_calls(response: Json) -> list[Json]:
    messages = (object_at(choice, "message") for choice in objects_in(response.get("choices")))
    return objects_in(next(messages, {}).get("tool_calls"))


def _shell_arguments(args: Json) -> Json:
    """What is typed into a running process is no command line."""
    if args.get("is_input") in (True, "true"):
        return {"command": "", "input": args.get("command")}
    return {"command": args.get("command")}


def _shell_state(observation: Json) -> Json:
    return object_at(observation, "extras", "metadata") or object_at(observation, "extras")


def _has_failed(event: Json, text: str) -> bool:
    if event["observation"] in ("read", "write", "edit"):
        return text.startswith("ERROR:")
    return event["observation"] in _REFUSALS or object_at(event, "extras").get("error") is True


def _result(text: str, id: str, tool: str, failed: bool) -> Json:
    return {"role": "tool", "tool_call_id": id, "name": tool, "content": text, "is_error": failed}


def _command_result(text: str, id: str, code: int) -> Json:
    result = _result(text, id, OPENHANDS_SHELL, code not in (0, NO_EXIT_CODE))
    return exited_with(NOT_ENDED if code == NO_EXIT_CODE else code, result)
