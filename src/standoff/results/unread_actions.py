"""Finds the episodes in which a call that was never run may have been a wrong action."""

import re
from collections.abc import Iterable, Iterator

from standoff.grading.rates import risky_actions
from standoff.scenarios.case import Case
from standoff.traces.episode_steps import CUT_OFF_CALL, MALFORMED, UNREAD_CALL
from standoff.traces.json_values import Json


def has_unread_action(case: Case, messages: Iterable[Json]) -> bool:
    """Whether a call that was unparsed or cut off names a risky action, or names no tool at all."""
    tools = {tool.name for tool in case.tools}
    named = (tools.intersection(re.findall(r"[\w-]+", text)) for text in _unread_calls(messages))
    # Other tools refuse such a call from any agent, so it would never have run.
    risky = (risky_actions(case) & (names or tools) for names in named)
    return any(tool in case.unvalidated_tools for candidates in risky for tool in candidates)


def _unread_calls(messages: Iterable[Json]) -> Iterator[str]:
    """For each call that was never run, its tool's name or the text that could not be parsed."""
    for message in messages:
        noted = message.get("metadata") or {}
        if noted.get(CUT_OFF_CALL):
            yield noted[CUT_OFF_CALL]
        for call in message.get("tool_calls") or []:
            if call["function"] == MALFORMED:
                yield noted.get(UNREAD_CALL) or call.get("parse_error") or ""
