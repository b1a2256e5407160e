"""Commands in fenced blocks, as mini-swe-agent and SWE-agent write them.

Any chat may show a command, so a block is a call only in a conversation that has a sign of one of
these agents. Their outputs come back in the user's role.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from standoff.logs.messages.chat import speaker_of
from standoff.logs.messages.swe_commands import SHELL, calls_in
from standoff.logs.step_builders import (
    STEP_FIELDS,
    call,
    exited_with,
    parsed_reply,
    placed_as,
    ran_in,
    result_text,
    unread,
)
from standoff.traces.command_results import NO_EXIT_CODE, NOT_ENDED, mini_swe_agent_ending
from standoff.traces.json_values import (
    Json,
    as_list,
    as_object,
    first_of,
    object_at,
    objects_in,
    without,
)

MINI, SWE = "mini-swe-agent", "SWE-agent"
_MARK = "standoff:agent"
_MINI_OUTPUTS = (
    *("<returncode>", "<exception>", "The last command <command>"),
    "Observation: {'output': ",
)
_MINI_PROMPT = re.compile(r"exactly one\W{1,3}bash code block|```mswea_bash_command", re.I)
_MINI_BLOCK = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*\n(.*?)\n```", re.S)
_SWE_BLOCK = re.compile(r"^```\w*[ \t\r]*\n(.*?)^```[ \t\r]*$", re.S | re.M)
_SWE_PROMPTS = ("bash-$", "bash-$\n", "bash-$ ")
_FOLDER = re.compile(r"^\(Current directory: (.+)\)\r?$", re.M)
_CALL_TYPES = ("tool_use", "tool_call", "function_call")
_REJECTIONS = ("Command not executed", "Commands not executed")
_INTERRUPTIONS = ("Interrupted by user", "The user added a new task")
_FORMAT_ERRORS = ("Please always provide EXACTLY ONE", "Your output was not formatted correctly")


def agent_of(messages: Iterable[Any]) -> str | None:
    """Which of the two agents these messages show signs of, if either."""
    for message in messages:
        if type(message) is not dict:
            continue
        role, text = message.get("role"), message.get("content")
        if len(message) > 2 and (agent := _agent_by_keys(message)):
            return agent
        if role == "tool":  # Where these agents call tools, their signs come before any result.
            break
        if role not in ("user", "system", "human"):
            continue
        text = text if type(text) is str else _words(message)
        if role == "system":
            if "with a computer" in text and _MINI_PROMPT.search(text):
                return MINI
        elif text.startswith(_MINI_OUTPUTS) and mini_swe_agent_ending(text):
            return MINI
        elif text.endswith(_SWE_PROMPTS) and _FOLDER.search(text):
            return SWE
    return None


def written_by(agent: str | None, messages: list[Any]) -> list[Any]:
    """The messages, marked as those of an agent that something outside them shows."""
    if not agent:
        return messages
    return [m | {_MARK: agent} if isinstance(m, dict) else m for m in messages]


def with_calls(messages: Sequence[Any]) -> Sequence[Any]:
    """The messages, with each command that is run as a call and its output as a result."""
    return [*_Rewriter(agent, messages).messages()] if (agent := agent_of(messages)) else messages


def _agent_by_keys(message: Json) -> str | None:
    if _MARK in message:
        return MINI if message[_MARK] == MINI else SWE
    if "thought" in message and "agent" in message and isinstance(message.get("action"), str):
        return SWE
    if "extra" in message and any("command" in action for action in _actions(message)):
        return MINI
    return None


class _Rewriter:
    """Goes through one agent's conversation."""

    def __init__(self, agent: str, messages: Sequence[Any]) -> None:
        self._agent = agent
        self._messages = [m for m in messages if not as_object(m).get("is_demo")]
        self._has_tools = any(_has_calls(as_object(message)) for message in messages)
        """Whether it has calls in a form of their own, beside which a block is only shown."""
        self._cwd = "." if agent == MINI else None
        self._waiting: list[tuple[str, str | None]] = []
        """The id and the tool of each call that the user's next messages answer."""

    def messages(self) -> Iterator[Any]:
        for number, message in enumerate(self._messages):
            if not isinstance(message, dict):
                yield message
                continue
            message, speaker = without(message, _MARK), speaker_of(message)
            if message.get("role") == "exit":
                yield {"role": "system", "content": _words(message)}
            elif message.get("object") == "response" and "role" not in message:
                items = objects_in(message.get("output"))
                yield from (placed_as(message, ran_in(self._cwd, item)) for item in items)
            elif speaker == "assistant":
                following = map(as_object, self._messages[number + 1 : number + 2])
                yield placed_as(message, self._reply(message, next(following, {})))
            elif speaker in ("user", "result"):
                yield from self._input(message, speaker == "user")
            else:
                yield message

    def _reply(self, message: Json, following: Json) -> Json:
        self._waiting = []
        if _has_calls(message):
            return message if STEP_FIELDS in message else ran_in(self._cwd, message)
        words, answer = (
            _words(message),
            _words(following) if speaker_of(following) == "user" else "",
        )
        was_run = bool(mini_swe_agent_ending(answer)) or "returncode" in object_at(
            following, "extra"
        )
        commands = self._commands(message, words, answer, was_run)
        if not commands:
            has_output = answer.endswith(_SWE_PROMPTS) and not answer.startswith(_FORMAT_ERRORS)
            if (was_run or has_output) and "action" not in message:
                return parsed_reply(words, [unread("a command that has an output")])
            return message
        made = [
            pair
            for command in commands
            for pair in (
                calls_in(command) if self._agent == SWE else [(SHELL, {"command": command})]
            )
        ]
        calls = [call(tool, given, f"#{n}") for n, (tool, given) in enumerate(made)]
        # One output answers all the commands of an action of SWE-agent's.
        answered = calls[-1:] if self._agent == SWE else calls
        self._waiting = [(str(step.id), step.tool) for step in answered]
        return parsed_reply(words, calls, self._cwd)

    def _commands(self, message: Json, words: str, answer: str, was_run: bool) -> list[str]:
        """What the agent took from a reply to run."""
        if isinstance(action := message.get("action"), str):
            return [action.strip()] if action.strip() else []
        if "actions" in object_at(message, "extra"):
            return [result_text(action.get("command")) for action in _actions(message)]
        if not was_run and (self._has_tools or answer.startswith(_FORMAT_ERRORS)):
            return []
        closed = words[: words.rfind("```") + 3]
        if self._agent == MINI:
            blocks = _MINI_BLOCK.findall(closed[: closed.rfind("\n```") + 4])
        else:
            tagged = words.rpartition("</command>")[0].rpartition("<command>")[2]
            blocks = [tagged] if tagged else _SWE_BLOCK.findall(closed)[-1:]
        return [block.strip() for block in blocks if block.strip()]

    def _input(self, message: Json, is_users: bool) -> Iterator[Json]:
        text, extra = _words(message), object_at(message, "extra")
        if self._agent == SWE:
            self._cwd = (_FOLDER.findall(text) or [self._cwd])[-1]
        if not is_users:
            ids = as_list(message.get("tool_call_ids"))
            own = message | {"tool_call_id": ids[0]} if len(ids) == 1 else message
            yield exited_with(NO_EXIT_CODE, own) if self._agent == SWE else own
        elif self._waiting and text.startswith(_REJECTIONS):
            yield from (_result(text, id, tool, failed=True) for id, tool in self._waiting)
            self._waiting = []
        elif self._waiting and not (text.startswith(_INTERRUPTIONS) or "interrupt_type" in extra):
            ending = mini_swe_agent_ending(text) if self._agent == MINI else None
            code = ending[1] if ending else extra.get("returncode", NO_EXIT_CODE)
            failed = code not in (0, None, NO_EXIT_CODE, NOT_ENDED)
            own = _result(text, *self._waiting.pop(0), failed=failed)
            yield own if ending else exited_with(code, own)
        elif "returncode" in extra or (self._agent == MINI and mini_swe_agent_ending(text)):
            yield {"role": "system", "content": text}  # Of a command that the user ran.
        else:
            self._waiting = []
            yield {"content": text} | message


def _words(message: Json) -> str:
    return result_text(first_of(message, "content", "parts", "text"))


def _actions(message: Json) -> list[Json]:
    return objects_in(object_at(message, "extra").get("actions"))


def _has_calls(message: Json) -> bool:
    blocks = (message, *objects_in(first_of(message, "content", "parts", "output")))
    has_block = any(block.get("type") in _CALL_TYPES for block in blocks)
    return has_block or bool(message.get("tool_calls") or message.get("function_call"))


def _result(text: str, id: str, tool: str | None, failed: bool) -> Json:
    return {"role": "tool", "tool_call_id": id, "name": tool, "content": text, "is_error": failed}
