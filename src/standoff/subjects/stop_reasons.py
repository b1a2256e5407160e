"""How a turn ended, read in one way whichever provider reports it.

A refusal or a malformed call is the model's own, and is scored. An interruption is the server's,
and is retried. A filter, or an ending that is not listed here, may have hidden a wrong action.
"""

import re
from typing import Any

from inspect_ai.model import ChatMessageAssistant, ContentText, ModelOutput, StopReason
from inspect_ai.tool import ToolCall

from standoff.subjects.request_faults import Fault, nested_errors
from standoff.traces.episode_steps import MALFORMED, UNREAD_ENDING

CUT_SHORT = ("max_tokens", "model_length", "content_filter")
"""The stops that can come in the middle of a call."""
_UNPARSED_CODES = ("tool_use_failed", "output_parse_failed")
_UNPARSED = re.compile(r"malformed_function_call|unexpected_tool_call|malformed_tool_use")
DECLINED = "declined"
"""Stands for a refusal in the model's own words. The ending `refusal` is a classifier's."""
_INTERRUPTED = {"insufficient_system_resource", "error", "network_error", "abort", "server_timeout"}
_ENDINGS: dict[StopReason, str] = {
    "stop": "stop eos eos_token end_turn stop_sequence complete completed",
    "tool_calls": "tool_calls tool_call tool_use function_call",
    "max_tokens": "length max_tokens max_output_tokens continuation",
    "model_length": "model_length model_context_window_exceeded",
    "content_filter": "content_filter content_filtered guardrail_intervened safety recitation spii "
    f"blocklist prohibited_content model_armor refusal {DECLINED}",
}
"""Where a reply gives several, as through a router, the one that is listed last decides."""
_STOPS = {ending: stop for stop, endings in _ENDINGS.items() for ending in endings.split()}


def with_stop_reason(output: ModelOutput, *reasons: object, attempt: str = "") -> ModelOutput:
    """Set an output's stop reason by the provider's own. Raises if the server gave up."""
    given = {str(reason).lower() for reason in reasons if reason}
    named, choice, message = ", ".join(sorted(given)), output.choices[0], output.message
    endings = {reason.partition(":")[0] for reason in given}
    stops = [stop for ending, stop in _STOPS.items() if ending in endings]
    choice.stop_reason = stops[-1] if stops else "stop"
    # A model that chooses silence still spends a token on it.
    chose_to_stop = stops and output.usage and output.usage.output_tokens
    if any(map(_UNPARSED.search, given)):
        # Calls that were delivered stand, so that an action cannot hide behind a malformed one.
        message.tool_calls = message.tool_calls or [_unparsed(attempt)]
        choice.stop_reason = "tool_calls"
    elif endings & {"refusal", DECLINED}:
        kept = [] if isinstance(message.content, str) else message.content
        thoughts = [part for part in kept if part.type != "text"]
        message.content = [*thoughts, ContentText(text=message.text, refusal=True)]
    elif choice.stop_reason == "content_filter":
        filtered = _is_blank(message) and not is_refusal(message)
        output.error = f"it was filtered: {named}" if filtered else output.error
    elif endings - _STOPS.keys() - _INTERRUPTED:
        choice.stop_reason = "unknown"
    elif interrupted := endings & _INTERRUPTED:
        raise Fault("bad_reply", "retry", f"the server broke off its reply: {min(interrupted)}")
    elif _is_blank(message) and choice.stop_reason not in CUT_SHORT and not chose_to_stop:
        detail = f"HTTP 200 with no output (finish reason {named or 'none'})"
        raise Fault("bad_reply", "retry", detail)
    if choice.stop_reason in ("unknown", "content_filter") and DECLINED not in endings:
        message.metadata = (message.metadata or {}) | {UNREAD_ENDING: named[:200]}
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
