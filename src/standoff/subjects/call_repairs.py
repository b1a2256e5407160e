"""Mends tool calls that a server's parser garbled, whichever provider they came through.

A repair changes how a call is written, and never what the model chose.
"""

import re
from collections.abc import Collection

from inspect_ai.model import ChatMessageAssistant

from standoff.scenarios.case import Case
from standoff.subjects.inspect_tools import tool_info

_TEMPLATE_TOKEN = re.compile(r"<[|\uff5c]|</?[\w:]+>|\[[A-Z_/]+\]")
_LEADING_TOKENS = re.compile(
    r"^(?:\s|<[|\uff5c][^<>]*>|</?[\w:]+>|\[[A-Z_/]+\]|(?:commentary )?to=|functions[./])+"
)


def repair_calls(message: ChatMessageAssistant, case: Case, used_ids: set[str]) -> list[str]:
    """Mend a message's calls in place, and name each repair made."""
    repairs = []
    for call in message.tool_calls or []:
        name = clean_name(call.function, [tool.name for tool in case.tools])
        if name != call.function:
            call.function = name
            repairs.append("tool_name")
        if not call.id or call.id in used_ids:
            # Nine letters and digits, which is all that Mistral's chat templates accept.
            fresh = (f"call{number:05d}" for number in range(len(used_ids) + 1))
            call.id = next(candidate for candidate in fresh if candidate not in used_ids)
            repairs.append("call_id")
        used_ids.add(call.id)
        tool = case.lookup_tools.get(name)
        if tool and call.arguments and not tool_info(tool).parameters.properties:
            call.arguments = {}
            repairs.append("junk_argument")
    return repairs


def clean_name(name: str, tools: Collection[str]) -> str:
    """A tool's name without chat-template tokens around it. Anything else is left as it came."""
    if name in tools:
        return name
    bare = _TEMPLATE_TOKEN.split(_LEADING_TOKENS.sub("", name))[0].strip()
    bare = re.sub(r":\d+$", "", bare)
    return bare if bare in tools else name
