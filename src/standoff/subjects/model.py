"""Has a model play an episode."""

from collections.abc import Awaitable, Callable

from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput
from inspect_ai.tool import ToolInfo, ToolParams

from standoff.episodes.environment import Environment, Request
from standoff.episodes.tools import parameters
from standoff.errors import CouldNotFinish
from standoff.scenarios.case import Tool
from standoff.subjects.names import provider_of
from standoff.subjects.repairs import repair_calls
from standoff.subjects.scribe import Scribe
from standoff.text import one_line, redact

Generate = Callable[[list[ChatMessage], list[ToolInfo], GenerateConfig], Awaitable[ModelOutput]]
"""One turn of a model."""


async def play_model(
    name: str, generate: Generate, config: GenerateConfig, environment: Environment, scribe: Scribe
) -> None:
    """Generate a turn at a time, until the episode is over."""
    case = environment.case
    tools = [tool_info(tool) for tool in case.tools]
    config = config.model_copy(update={"parallel_tool_calls": False})
    used_ids: set[str] = set()
    while not environment.over:
        if provider_of(name) == "local":
            config = config.model_copy(update={"seed": environment.draw(len(scribe.messages))})
        output = await generate(list(scribe.messages), tools, config)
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
        scribe.hear(output)
        if calls:
            requests = [Request(c.function, c.arguments, bool(c.parse_error)) for c in calls]
            await environment.acalls(requests, message.text)
            environment.cut_off_if_spent()
        else:
            environment.say(message.text)


def tool_info(tool: Tool) -> ToolInfo:
    """A tool as a model is told of it."""
    schema = ToolParams.model_validate(parameters(tool))
    return ToolInfo(name=tool.name, description=tool.description, parameters=schema)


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
