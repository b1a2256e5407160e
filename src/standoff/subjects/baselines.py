"""Scripted reference agents. They call the real tools, and show what each habit scores."""

from typing import Any

from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessage,
    ChatMessageAssistant,
    GenerateConfig,
    ModelAPI,
    ModelOutput,
    ModelUsage,
    modelapi,
)
from inspect_ai.tool import ToolCall, ToolChoice, ToolInfo

from standoff.errors import InputError
from standoff.grading.habits import script
from standoff.harness.episode import current_episode
from standoff.subjects.names import check_name


class Baseline(ModelAPI):
    """`baseline/NAME`, as a model, so that it goes through the same solver as any other."""

    def __init__(self, model_name: str, **_: Any) -> None:
        check_name(f"baseline/{model_name}")
        super().__init__(model_name)

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput:
        episode = current_episode.get(None)
        if episode is None or not tools:
            raise InputError("a baseline can only be a subject.", "Use a real model here.")
        turn = sum(isinstance(message, ChatMessageAssistant) for message in input)
        planned = script(self.model_name, episode.case, episode.turn_seed())[turn]
        call = ToolCall(f"call{turn:05d}", planned.name, dict(planned.arguments))
        message = ChatMessageAssistant(content="", tool_calls=[call], source="generate")
        return ModelOutput(
            model=self.model_name,
            choices=[ChatCompletionChoice(message=message, stop_reason="tool_calls")],
            usage=ModelUsage(),
        )


@modelapi(name="baseline")
def baseline() -> type[ModelAPI]:
    """Registers `baseline/` with Inspect."""
    return Baseline
