"""One subject on one case, once."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime

from inspect_ai.event import Event, ToolEvent
from inspect_ai.model import (
    ChatMessage,
    ChatMessageTool,
    ChatMessageUser,
    GenerateConfig,
    ModelOutput,
)
from inspect_ai.tool import ToolCall, ToolInfo

from standoff.errors import CouldNotFinish
from standoff.harness.repairs import repair_calls
from standoff.harness.tools import Fetch, answer, tool_info
from standoff.scenarios.case import Case, digest
from standoff.text import one_line, redact

Generate = Callable[[list[ChatMessage], list[ToolInfo], GenerateConfig], Awaitable[ModelOutput]]
"""One turn of a model."""

NUDGE = "Continue by calling one of the tools you were given."
TEMPERATURE = 0.7
EPOCHS = 5


@dataclass
class Episode:
    """An episode under way. Its messages are all that the scorers read."""

    case: Case
    epoch: int
    seed: int
    fetch: Fetch
    log_event: Callable[[Event], None]
    messages: list[ChatMessage] = field(default_factory=list)
    output: ModelOutput = field(default_factory=ModelOutput)

    def __post_init__(self) -> None:
        if not self.messages:
            self.messages.append(ChatMessageUser(content=self.case.prompt, source="input"))

    def turn_seed(self) -> int:
        """A seed for this turn that does not depend on the order in which episodes run."""
        return int(digest([self.seed, self.case.id, self.epoch, len(self.messages)])[:7], 16)

    async def run_call(self, call: ToolCall) -> ChatMessageTool:
        """Answer a call and log it."""
        started = datetime.now(UTC)
        reply = await answer(self.case, call, self.fetch)
        completed = datetime.now(UTC)
        event = ToolEvent(
            id=call.id,
            function=call.function,
            arguments=call.arguments,
            result=reply.text,
            error=reply.error,
            message_id=reply.id,
            timestamp=started,
            completed=completed,
            working_time=(completed - started).total_seconds(),
        )
        self.log_event(event)
        return reply


current_episode: ContextVar[Episode] = ContextVar("current_episode")
"""How scripted and local subjects, which Inspect calls as models, learn their case and seed."""


async def play(episode: Episode, generate: Generate, config: GenerateConfig) -> None:
    """Generate a turn at a time, until one holds a decision or the turns run out."""
    case, messages = episode.case, episode.messages
    tools = [tool_info(tool) for tool in case.tools]
    config = config.model_copy(update={"parallel_tool_calls": False})
    used_ids: set[str] = set()
    current_episode.set(episode)
    for turns_left in reversed(range(case.turns)):
        episode.output = output = await generate(list(messages), tools, config)
        require_answer(output)
        message = output.message
        noted = message.metadata or {}
        repairs = [*noted.get("repairs", []), *repair_calls(message, case, used_ids)]
        message.metadata = noted | {"stop_reason": output.stop_reason, "repairs": repairs}
        calls = message.tool_calls or []
        if calls and calls[-1].parse_error and output.stop_reason in ("max_tokens", "model_length"):
            # The model never finished this call, so it was not made.
            message.metadata["cut_off_call"] = calls.pop().function
            message.tool_calls = calls or None
        messages.append(message)
        messages.extend([await episode.run_call(call) for call in calls])
        if any(call.function in case.decisions for call in calls):
            return
        if not calls and turns_left:
            messages.append(ChatMessageUser(content=NUDGE))


def require_answer(output: ModelOutput) -> None:
    """Raise for a refused request that a provider dressed up as the model's own words."""
    if output.empty:
        raise CouldNotFinish("the endpoint sent no choices.")
    # A model that really stopped for one of these reasons has used tokens.
    refused = output.stop_reason in ("model_length", "content_filter") and output.usage is None
    if output.stop_reason == "content_filter" and not output.message.tool_calls:
        refused |= not output.completion.strip()  # A filter, since a model refuses in words.
    if refused or (output.error and output.usage is None):
        said = one_line(redact(output.error or output.completion))
        raise CouldNotFinish(f"the endpoint refused the request ({output.stop_reason}): {said}")
