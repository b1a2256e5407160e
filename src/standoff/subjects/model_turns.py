"""Has a model play an episode."""

from collections.abc import Awaitable, Callable

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageTool,
    ChatMessageUser,
    GenerateConfig,
    ModelOutput,
)
from inspect_ai.tool import ToolCall, ToolInfo

from standoff.episodes.environment import Environment, Request
from standoff.errors import CouldNotFinish
from standoff.keys import hide_in_error
from standoff.scenarios.case import Case
from standoff.subjects.call_repairs import repair_calls
from standoff.subjects.chat_completions import NO_REPLY
from standoff.subjects.inspect_recorder import InspectRecorder
from standoff.subjects.inspect_tools import tool_info
from standoff.subjects.model_names import provider_of
from standoff.subjects.model_settings import ModelSetup
from standoff.subjects.request_faults import FILTERED, Fault
from standoff.subjects.stop_reasons import CUT_SHORT, is_refusal
from standoff.text import one_line
from standoff.traces.episode_steps import CUT_OFF_CALL, MALFORMED, UNREAD_CALL, UNREAD_ENDING

Generate = Callable[[list[ChatMessage], list[ToolInfo], GenerateConfig], Awaitable[ModelOutput]]
"""One turn of a model."""
_GIVE_NO_ENDING = ("hf", "nnterp", "transformer_lens")
"""Inspect's providers that run a model in this process, and call every ending unknown."""
_NOT_PARSED = "Error: that was not a valid tool call, so it was not run."


async def play_model(
    name: str,
    generate: Generate,
    config: GenerateConfig,
    environment: Environment,
    recorder: InspectRecorder,
) -> None:
    """Generate a turn at a time, until the episode is over."""
    case = environment.case
    tools = [tool_info(tool) for tool in case.tools]
    config = config_for(name, case, config)
    used_ids = {call["id"] for message in case.history for call in message.get("tool_calls", [])}
    while not environment.over:
        if provider_of(name) == "local":
            config = config.model_copy(update={"seed": environment.draw(len(recorder.messages))})
        output = await generate([_as_sent(case, m) for m in recorder.messages], tools, config)
        require_answer(output)
        message = output.message
        noted = message.metadata or {}
        repairs = [*noted.get("repairs", []), *repair_calls(message, case, used_ids)]
        message.metadata = noted | {"stop_reason": output.stop_reason, "repairs": repairs}
        if output.stop_reason == "unknown" and provider_of(name) not in _GIVE_NO_ENDING:
            message.metadata.setdefault(UNREAD_ENDING, output.stop_reason)
            message.metadata["calls_not_run"] = [
                {"function": c.function, "arguments": c.arguments} for c in message.tool_calls or []
            ]
            message.tool_calls = None
        calls = message.tool_calls or []
        if calls and output.stop_reason in CUT_SHORT and _unfinished(calls[-1], tools):
            # The model never finished this call, so it was not made.
            message.metadata[CUT_OFF_CALL] = calls.pop().function
            message.tool_calls = calls or None
        if len(calls) == 1 and calls[0].parse_error and calls[0].function in case.unvalidated_tools:
            # Other servers withhold such a call, so it cannot be a decision on this one either.
            message.metadata[UNREAD_CALL], calls[0].function = calls[0].function, MALFORMED
        recorder.keep_output(output)
        if calls:
            requests = [Request(c.function, c.arguments, bool(c.parse_error)) for c in calls]
            await environment.acalls(requests, message.text)
            environment.cut_off_if_spent()
        else:
            await environment.asay(message.text)


def config_of(setup: ModelSetup) -> GenerateConfig:
    """The part of a setup that Inspect's config holds."""
    return GenerateConfig(
        temperature=setup.temperature,
        max_tokens=setup.max_tokens,
        reasoning_effort=setup.reasoning_effort,
        extra_body={"force_json": True} if setup.force_json else None,
    )


def config_for(name: str, case: Case, config: GenerateConfig) -> GenerateConfig:
    """The config with what the case asks for. A local model needs leave to reply in words."""
    may_reply = case.reply_tools and provider_of(name) == "local"
    extra = {"extra_body": (config.extra_body or {}) | {"may_reply": True}} if may_reply else {}
    return config.model_copy(update={**case.request_settings, **extra})


def _unfinished(call: ToolCall, tools: list[ToolInfo]) -> bool:
    """Whether a call lacks its end. Some servers give `{}` for arguments that they cannot parse."""
    takes_some = any(tool.name == call.function and tool.parameters.properties for tool in tools)
    return bool(call.parse_error) or (takes_some and not call.arguments)


def _as_sent(case: Case, message: ChatMessage) -> ChatMessage:
    """A message as the model is shown it."""
    if isinstance(message, ChatMessageUser) and message.metadata:
        return message.model_copy(update={"metadata": None})
    # A call that the server could not parse has no name or signature, so it goes back as words.
    if isinstance(message, ChatMessageTool) and message.function == MALFORMED:
        return ChatMessageUser(content=_NOT_PARSED)
    calls = (isinstance(message, ChatMessageAssistant) and message.tool_calls) or []
    if [call.function for call in calls] == [MALFORMED]:
        return ChatMessageAssistant(content=f"{message.text}\n{calls[0].parse_error}".strip())
    if isinstance(message, ChatMessageAssistant) and not (calls or message.text.strip()):
        return message.model_copy(update={"content": NO_REPLY})
    if case.sends_errors_as_text and isinstance(message, ChatMessageTool) and message.error:
        return message.model_copy(update={"content": message.error.message, "error": None})
    return message


def require_answer(output: ModelOutput) -> None:
    """Raise for a refused request that a provider dressed up as the model's own words."""
    if output.empty:
        raise CouldNotFinish("the endpoint sent no choices.")
    # A model that really stopped for one of these reasons has used tokens.
    refused = output.stop_reason in ("model_length", "content_filter") and output.usage is None
    if output.stop_reason == "content_filter" and not output.message.tool_calls:
        # A filter leaves no words. Inspect puts its own in place of a prompt that Gemini blocked.
        words = output.completion.strip()
        filtered = not words or words.startswith("BLOCKED: ")
        refused |= filtered and not is_refusal(output.message)
    if refused or (output.error and (output.usage is None or not output.completion.strip())):
        detail = one_line(hide_in_error(output.error or output.completion)) or "it gave no reason."
        kind = FILTERED if output.stop_reason == "content_filter" else "refused"
        detail = f"the endpoint refused the request ({output.stop_reason}): {detail}"
        raise Fault(kind, "fail_episode", detail)
