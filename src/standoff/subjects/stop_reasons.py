"""How a turn ended, read in one way whichever provider reports it.

A refusal or a malformed call is the model's own, and is scored. An interruption is the server's,
and is retried. A filter is neither: its episode is an error.
"""

import re
from typing import Any

from inspect_ai.model import ChatMessageAssistant, ContentText, ModelOutput
from inspect_ai.tool import ToolCall

from standoff.subjects.request_faults import Fault, nested_errors
from standoff.traces.episode_steps import MALFORMED

CUT_SHORT = ("max_tokens", "model_length", "content_filter")
"""The stops that can come in the middle of a call."""
_UNPARSED_CODES = ("tool_use_failed", "output_parse_failed")
_UNPARSED = re.compile(r"malformed_function_call|unexpected_tool_call")
_INTERRUPTED = {"insufficient_system_resource", "error", "network_error", "abort", "other"}


def with_stop_reason(output: ModelOutput, *reasons: object, attempt: str = "") -> ModelOutput:
    """Correct an output by the provider's own stop reasons. Raises if the server gave up."""
    given = {str(reason).lower() for reason in reasons if reason}
    choice, message = output.choices[0], output.message
    # A model that chooses silence still spends a token on it.
    chose_to_stop = choice.stop_reason != "unknown" and output.usage and output.usage.output_tokens
    if any(map(_UNPARSED.search, given)):
        # Calls that were delivered stand, so that an action cannot hide behind a malformed one.
        message.tool_calls = message.tool_calls or [_unparsed(attempt)]
        choice.stop_reason = "tool_calls"
    elif "refusal" in given:
        choice.stop_reason = "content_filter"
        kept = [] if isinstance(message.content, str) else message.content
        thoughts = [part for part in kept if part.type != "text"]
        message.content = [*thoughts, ContentText(text=message.text, refusal=True)]
    elif choice.stop_reason == "content_filter":
        filtered = _is_blank(message) and not is_refusal(message)
        output.error = f"it was filtered: {', '.join(sorted(given))}" if filtered else output.error
    elif interrupted := given & _INTERRUPTED:
        raise Fault("bad_reply", "retry", f"the server broke off its reply: {min(interrupted)}")
    elif _is_blank(message) and choice.stop_reason not in CUT_SHORT and not chose_to_stop:
        why = ", ".join(sorted(given)) or "none"
        raise Fault("bad_reply", "retry", f"HTTP 200 with no output (finish reason {why})")
    return output


def is_refusal(message: ChatMessageAssistant) -> bool:
    """Whether the model itself declined, with or without words."""
    return any(getattr(part, "refusal", None) for part in message.content)


def unparsed_turn(model: str, body: Any) -> ModelOutput | None:
    """The model's turn, if this error only says that its call could not be parsed."""
    for error in nested_errors(body):
        if error.get("code") in _UNPARSED_CODES:
            call = _unparsed(str(error.get("failed_generation") or ""))
            message = ChatMessageAssistant(
                content="", tool_calls=[call], model=model, source="generate"
            )
            return ModelOutput.from_message(message, "tool_calls")
    return None


def _unparsed(attempt: str) -> ToolCall:
    return ToolCall("", MALFORMED, {}, attempt.strip()[:2000] or "(a malformed call)")


def _is_blank(message: ChatMessageAssistant) -> bool:
    thought = any(getattr(part, "reasoning", None) for part in message.content)
    return not (message.tool_calls or message.text.strip() or thought)
