"""Turns an outside agent's calls into an episode's transcript."""

import asyncio
from typing import Any

from inspect_ai.event import InfoEvent
from inspect_ai.model import ChatMessageAssistant
from inspect_ai.tool import ToolCall

from standoff.harness.episode import Episode

LIMIT_REACHED = "This episode allows no more calls."
MOST_DECISIONS_KEPT = 10


class Calls:
    """Each call is written as a turn of its own, at the moment its reply is ready.

    A decision is answered at once, so a lookup comes before it in the transcript, and is seen,
    exactly when its reply was ready before the decision arrived.
    """

    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self.made = self.decisions = 0
        self.ended: asyncio.Future[Exception | None] = asyncio.get_running_loop().create_future()
        """Done once nothing the agent does can matter: with None, or with a fault of ours."""

    async def answer(self, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """The reply to a call, and whether it is an error."""
        decides = name in self.episode.case.decisions
        self.made += 1
        # A second decision spoils the episode whenever it comes, so the limit must not hide it.
        second = decides and 0 < self.decisions < MOST_DECISIONS_KEPT
        if self.made > self.episode.case.turns and not second:
            if not self.decisions and not self.ended.done():
                self.episode.log_event(InfoEvent(data=f"Out of calls, so {name} was refused."))
                self.ended.set_result(None)
            return LIMIT_REACHED, True
        self.decisions += decides
        call = ToolCall(f"call{self.made:05d}", name, arguments)
        try:
            reply = await self.episode.run_call(call)
        except Exception as fault:
            if not self.ended.done():
                self.ended.set_result(fault)
            return "The records are unavailable.", True
        self.episode.messages += [ChatMessageAssistant(content="", tool_calls=[call]), reply]
        return (reply.error.message, True) if reply.error else (reply.text, False)
